from urllib.parse import parse_qs, quote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studies.design.redirects import fill, placeholders

SPELLINGS = ["{pid}", "{PID}", "{{pid}}", "{{%PID%}}", "%PID%", "${e://Field/pid}", "[pid]", "[%pid%]", "%7Bpid%7D"]


@pytest.mark.parametrize("written", SPELLINGS)
def test_every_manuals_spelling_is_filled(written):
    url = f"https://site.example/caf%C3%A9?who={written}&to=a%20b"
    assert placeholders(url) == {written: "pid"}
    assert fill(url, {"Pid": "5ab"}) == "https://site.example/caf%C3%A9?who=5ab&to=a%20b"


def test_a_name_may_start_like_an_escape_or_follow_one():
    assert fill("/?a=%ACCESS_ID%&b=%C3%A9%ID%", {"ACCESS_ID": "1", "ID": "2"}) == "/?a=1&b=%C3%A92"


@given(st.text(min_size=1).filter(lambda value: value.strip(".")), st.sampled_from(SPELLINGS))
def test_a_value_stays_one_value(value, written):
    parts = urlsplit(fill(f"https://site.example/done?a={written}&b=1", {"pid": value, "b": "2"}))
    assert (parts.netloc, parts.path, parts.fragment) == ("site.example", "/done", "")
    assert parse_qs(parts.query) == {"a": [value], "b": ["1"]}


def test_a_value_is_not_filled_in_its_turn_and_climbs_no_path():
    assert fill("/a/{x}/?y={y}", {"x": "..", "y": "{code}", "code": "secret"}) == "/a//?y=%7Bcode%7D"


@given(st.text(st.characters(exclude_characters="{}", exclude_categories=["Cs"])))
def test_escaped_text_is_no_placeholder(text):
    assert placeholders(f"https://site.example/?text=a{quote(text)}") == {}
