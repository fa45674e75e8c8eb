import pytest
from django.contrib.auth.models import User

from studies.design.presets import PRESETS
from studies.importing import import_scenes
from studies.models import Study
from tests import shapes
from tests.lab import small_study


def filled(response):
    """What a browser would send for the form as it was shown."""
    setup = response.context["form"]
    rows = [form for part in setup.rows.values() for form in (part.management_form, *part)]
    values = {field.html_name: field.value() for form in (setup.study, setup.protocol, *rows) for field in form}
    return {
        name: str(value).replace("\r\n", "\n").replace("\n", "\r\n")
        for name, value in values.items()
        if value is not None and value is not False
    }


def send(client, url, **changes):
    return client.post(url, filled(client.get(url)) | {name.replace("__", "-"): v for name, v in changes.items()})


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_needs_only_a_name_and_saving_it_unchanged_makes_no_version(researcher, preset):
    assert send(researcher, f"/studies/new/?preset={preset}", name="Pilot").url == "/studies/pilot/links/"
    assert send(researcher, "/studies/pilot/edit/", cap="12").status_code == 302
    study = Study.objects.get(cap=12)
    protocol = study.protocols.get()
    assert {name: getattr(protocol, name) for name in PRESETS[preset]} == PRESETS[preset]
    assert protocol.live_labels == protocol.classroom


def test_an_edit_adds_removes_and_tidies_rows(researcher, study):
    added = {"groups__2__name": "Zoo", "groups__2__fewest": 1, "groups__2__most": 1, "groups__TOTAL_FORMS": 4}
    blank = {"groups__3__fewest": 3, "groups__3__most": 4}
    question = {"questions__TOTAL_FORMS": 1, "questions__0__text": "Hand", "questions__0__choices": "Left;Right ;"}
    changes = {"groups__0__DELETE": "on", "groups__2__categories": " Zebra,\r\nTEDDY_bear; zebra", "live_labels": "on"}
    send(researcher, "/studies/small/edit/", **added, **blank, **question, **changes)
    protocol = study.protocol()
    assert [(group["name"], group["categories"]) for group in protocol.groups][1:] == [("Zoo", ["zebra", "teddy-bear"])]
    assert (protocol.version, protocol.live_labels) == (2, True)
    assert protocol.questions == [{"text": "Hand", "choices": ["Left", "Right"]}]


def test_an_unknown_category_gets_the_nearest_names_and_can_then_be_kept(researcher, study):
    refused = send(researcher, "/studies/small/edit/", groups__0__categories="elefant, wombat")
    assert "did you mean &quot;elephant&quot;" in refused.text and study.protocols.count() == 1
    assert "“Keep the categories" in refused.text
    send(researcher, "/studies/small/edit/", groups__0__categories="wombat", keep_unknown="on")
    assert study.protocol().groups[0]["categories"] == ["wombat"]
    assert send(researcher, "/studies/small/edit/").status_code == 302


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups__0__fewest": 5}, "less than the fewest"),
        ({"groups__1__name": "OUTSIDE"}, "called the same"),
        ({"groups__0__DELETE": "on", "groups__1__DELETE": "on"}, "Keep at least one"),
        ({"groups__TOTAL_FORMS": 10**9}, "Keep at most 50"),
        ({"groups__0__categories": "a" * 101}, "the limit is 100"),
        ({"completed_url": "javascript://example.org/%0aalert(1)"}, "valid URL"),
        ({"min_objects": 0}, "greater than or equal to 1"),
        ({"based_on": 7}, "changed while this page was open"),
    ],
)
def test_a_fault_is_named_and_nothing_is_saved(researcher, study, changes, message):
    assert message in send(researcher, "/studies/small/edit/", name="Renamed", **changes).text
    assert (Study.objects.get().name, study.protocols.count()) == ("Small", 1)


def test_a_stale_save_is_refused_and_comes_back_with_what_was_typed_and_what_changed(researcher, study):
    url = "/studies/small/edit/"
    old_tab = filled(researcher.get(url)) | {"instructions": "Typed\r\nslowly", "idle_minutes": "5"}
    send(researcher, url, cap="12", completion_code="NEW", idle_minutes="9")
    refused = researcher.post(url, old_tab)
    assert "“Most participants” (now 12)" in refused.text
    assert "replace the newer “Idle after (minutes)” (now 9)" in refused.text
    assert (Study.objects.get().idle_minutes, study.protocols.count()) == (9, 1)
    assert researcher.post(url, filled(refused)).status_code == 302
    assert Study.objects.values_list("cap", "completion_code", "idle_minutes").get() == (12, "NEW", 5)
    assert study.protocol().instructions == "Typed\nslowly"


def test_a_stale_tab_gets_the_rows_and_switches_that_were_changed_meanwhile(researcher, study):
    url = "/studies/small/edit/"
    old_tab = filled(researcher.get(url)) | {"name": "Renamed"}
    condition = {"conditions__TOTAL_FORMS": 2, "conditions__0__name": "Bare", "conditions__0__live_labels": "False"}
    send(researcher, url, groups__1__DELETE="on", live_labels="on", conditions__0__tools="pen", **condition)
    assert researcher.post(url, filled(researcher.post(url, old_tab))).status_code == 302
    protocol = study.protocol()
    assert (Study.objects.get().name, protocol.version, len(protocol.groups)) == ("Renamed", 2, 1)
    assert protocol.conditions == [{"name": "Bare", "draw_seconds": None, "live_labels": False, "tools": []}]


def test_the_owner_adds_and_removes_members_and_deletes_by_name(researcher, study):
    User.objects.create_user("mia")
    researcher.post("/studies/small/team/", {"username": "Mia"})
    assert study.members.get().username == "mia"
    researcher.post("/studies/small/team/", {"username": "mia", "remove": "1"})
    researcher.post("/studies/small/delete/", {"name": "Large"})
    assert not Study.objects.get().members.exists()
    researcher.post("/studies/small/delete/", {"name": "Small"})
    assert not Study.objects.exists()


def test_a_loopback_link_comes_with_how_to_open_the_server(researcher, study, settings, monkeypatch):
    def links():
        return researcher.get("/studies/small/links/", headers={"host": "localhost:80"}).text

    assert f"http://localhost:80/join/{study.code}/" in links() and "--host 0.0.0.0" in links()
    monkeypatch.setattr("frontend.studies.addresses._own_address", lambda: "192.0.2.7")
    settings.LISTEN_HOST = "0.0.0.0"
    assert f"http://192.0.2.7:80/join/{study.code}/" in links() and "--host" not in links()
    settings.PUBLIC_URL = "https://lab.example"
    assert f"https://lab.example/join/{study.code}/" in links() and "--host" not in links()


def test_what_people_type_stays_text(researcher, owner):
    tag = "<b onclick=x>"
    group = {"name": tag, "categories": [tag], "fewest": 1, "most": 1}
    study = small_study(
        owner, tag, groups=[group], consent=tag, instructions=tag, questions=[{"text": tag, "choices": [tag]}]
    )
    pages = [researcher.get(f"/studies/{study.slug}/{page}") for page in ("", "edit/", "review/", "preview/")]
    pages.append(researcher.post(f"/join/{study.code}/?PROLIFIC_PID=5ab&STUDY_ID={tag}", {"agree": ""}, follow=True))
    pages.append(researcher.post(f"/take/{study.code}/{study.participants.get()}/answers/", {"q0": tag}, follow=True))
    pages.append(researcher.get(f"/studies/{study.slug}/participants/{study.participants.get().pk}/"))
    assert all(tag not in page.text and "&lt;b onclick=x&gt;" in page.text for page in pages)


@pytest.mark.parametrize(
    ("preset", "changes", "estimate"),
    [
        ("scenes", {}, "21 to 28 scenes a person: about 45 to 59 minutes."),
        ("blank", {"min_objects": 5}, "1 scene a person: about 6 minutes."),
        ("blank", {"min_objects": ""}, ""),
        ("blank", {"groups-0-most": "many"}, ""),
        (
            "objects",
            {"groups-0-categories": "sun, Sun, tree", "quota": 5},
            "2 drawings a person: about 5 minutes. Filling every category takes about 5 people.",
        ),
    ],
)
def test_the_estimate_follows_the_form_before_it_has_a_name(researcher, preset, changes, estimate):
    form = filled(researcher.get(f"/studies/new/?preset={preset}")) | changes
    assert researcher.post(f"/studies/new/estimate/{PRESETS[preset]['kind']}/", form).text == estimate


def test_an_imported_study_takes_nobody_until_it_is_given_a_protocol_and_opened(researcher, client, owner):
    study = import_scenes([shapes.scene("cup", scene_id="1")], "Old", owner).study
    link = f"/join/{study.code}/"
    for page in ("", "links/", "edit/", "preview/", "review/", "learn/"):
        assert researcher.get(f"/studies/old/{page}", follow=True).status_code == 200
    send(researcher, "/studies/old/edit/", name="Renamed")
    assert (Study.objects.get().name, Study.objects.get().is_open, study.protocols.count()) == ("Renamed", False, 1)
    researcher.post("/studies/old/admission/", {"is_open": "on", "shared_link": "on"})
    assert "not open" in client.post(link, {"agree": ""}).text

    send(researcher, "/studies/old/edit/?preset=objects")
    assert "Taking part is voluntary" in client.get(link).text
    assert send(researcher, "/studies/old/edit/?preset=scenes").status_code == 302
    assert (study.protocol().kind, study.protocol().version) == ("objects", 2)


@pytest.mark.parametrize(
    ("changes", "grouping"),
    [
        ({}, False),
        ({"live_labels": "on"}, True),
        ({"live_labels": "on", "grouping": "off"}, False),
        ({"grouping": "on"}, True),
    ],
)
def test_live_labels_bring_automatic_grouping_unless_told_otherwise_and_the_choice_stays(researcher, changes, grouping):
    send(researcher, "/studies/new/", name="Pilot", **changes)
    send(researcher, "/studies/pilot/edit/")
    assert Study.objects.get().protocols.get().grouping == grouping
