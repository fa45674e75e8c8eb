"""Whole visits from recruiting sites. Each is a stand-in on this machine that acts as the site's manual says."""

import html
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import drawing
from tests.browser.studies import click
from tests.lab import unzipped


class Site(BaseHTTPRequestHandler):
    """Shows the server's `page` at its root, and notes what is sent to any other address."""

    def do_GET(self):
        url = urlsplit(self.path)
        self.answer(url.path, url.query)

    def do_POST(self):
        self.answer(self.path, self.rfile.read(int(self.headers["Content-Length"])).decode())

    def answer(self, path, fields):
        if fields:
            self.server.received.append((self.command, path, dict(parse_qsl(fields))))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((self.server.page if path == "/" else "<h1>Received</h1>").encode())

    def log_message(self, *_):
        """Keeps the test's output clean."""


@pytest.fixture
def site(stack):
    """Under another host name than Sketchweb's, so that the browser treats it as another site."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        host = "localhost" if "127.0.0.1" in stack.url else "127.0.0.1"
        server.url, server.received = f"http://{host}:{server.server_port}", []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def study_for(page, recruiter, redirect=""):
    """Returns the study's address, and its link as the researcher copies it."""
    page.goto("/studies/new/?preset=blank")
    page.locator("#id_name").fill(f"From {recruiter}")
    page.get_by_label("Start with a short practice").uncheck()
    page.get_by_label("Recruiter", exact=True).select_option(recruiter)
    page.get_by_label("Redirect after completing").fill(redirect)
    page.get_by_label("Completion code").fill("C0DE")
    click(page, "Create study")
    link = page.get_by_role("textbox", name="Link for").input_value()
    return page.url.removesuffix("links/"), link


def take_part(guest):
    click(guest, "I agree")
    drawing.draw_labelled(guest, "house")
    drawing.submit(guest)


@pytest.mark.parametrize(
    ("recruiter", "tokens", "path", "query", "received"),
    [
        (
            "prolific",
            {"{{%PROLIFIC_PID%}}": "5f3a9c", "{{%STUDY_ID%}}": "60b1", "{{%SESSION_ID%}}": "61c2"},
            "/submissions/complete",
            "cc={completion_code}",
            {"cc": "C0DE"},
        ),
        (
            "sona",
            {"%SURVEY_CODE%": "40712"},
            "/webstudy_credit.aspx",
            "experiment_id=9&credit_token=4e48&survey_code=XXXX",
            {"experiment_id": "9", "credit_token": "4e48", "survey_code": "40712"},
        ),
        (
            "qualtrics",
            {"${e://Field/ResponseID}": "R_3kTq9"},
            "/jfe/form/SV_2",
            "first=${e://Field/ResponseID}",
            {"first": "R_3kTq9"},
        ),
    ],
)
def test_a_site_sends_someone_and_gets_them_back(page, new_page, site, recruiter, tokens, path, query, received):
    home, link = study_for(page, recruiter, f"{site.url}{path}?{query}")
    for token, value in tokens.items():
        link = link.replace(token, value)
    site.page = f'<a href="{html.escape(link)}">Start</a>'
    guest, their_id = new_page(), next(iter(tokens.values()))
    guest.goto(site.url)
    click(guest, "Start", "link")
    take_part(guest)
    expect(guest.get_by_role("heading")).to_have_text("Received")
    assert site.received == [("GET", path, received)]
    page.goto(f"{home}participants/")
    expect(page.get_by_label("IDs of those who completed")).to_have_value(their_id)
    files = unzipped(page.request.get(f"{home}export.zip").body())
    assert their_id.encode() not in files["participants.csv"]


def test_a_hit_is_previewed_in_its_frame_done_in_a_tab_and_submitted(page, new_page, site, axe):
    _, link = study_for(page, "mturk")
    worker = new_page()

    def open_hit(**query):
        site.page = f'<iframe width="900" height="600" src="{html.escape(link + "?" + urlencode(query))}"></iframe>'
        worker.goto(site.url)
        return worker.frame_locator("iframe")

    hit = open_hit(assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE", hitId="3H")
    expect(hit.get_by_text("Accept the HIT to take part")).to_be_visible()
    hit = open_hit(assignmentId="3A", hitId="3H", turkSubmitTo=site.url, workerId="AZ34")
    with worker.context.expect_page() as opened:
        click(hit, "Open the study", "link")
    assert axe(worker.frames[1]) == []
    take_part(opened.value)
    hit.get_by_label("Completion code").fill(opened.value.locator("#completion-code").inner_text())
    click(hit, "Submit the HIT")
    expect(hit.get_by_role("heading")).to_have_text("Received")
    assert site.received == [("POST", "/mturk/externalSubmit", {"assignmentId": "3A", "completion_code": "C0DE"})]
