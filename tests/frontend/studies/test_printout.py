import re

from studies.design import protocols
from studies.models import Study
from tests.lab import listed_study, picture

CHANGES = {
    "groups": [{"name": "prompts", "categories": ["cup"], "fewest": 1, "most": 1}],
    "questions": [{"text": "Age", "choices": [], "kind": "number", "right": ["18+"], "screens_out": True}],
    "conditions": [{"name": "quick", "draw_seconds": 4}, {"name": "slow"}],
    "assignment": "within",
    "order": "random",
    "min_objects": 2,
    "quota": 7,
    "instructions": "Go",
    "consent": "Agree",
    "practice": True,
    "live_labels": True,
    "grouping": True,
    "own_labels": False,
    "labelling": "optional",
    "image_place": "under",
    "view_seconds": 0.25,
    "draw_seconds": 9,
    "tools": [],
    "min_ink": 400,
    "language": "de",
    "wording": {"Continue": "Los"},
    "display_names": {"cup": "Tasse"},
    "children": True,
    "classroom": True,
    "method": "cnn",
    "prompts": None,
    "kind": "scenes",
}


def test_every_setting_shows_in_the_printout_of_its_version(owner, researcher):
    study = listed_study(owner, "text,image\n<b>A room,room.png", ("room.png", picture()))
    first = study.protocol().version
    assert set(protocols.SETTINGS) - set(CHANGES) == {"model", "graph"}
    for name, value in CHANGES.items():
        protocols.revise(study, **{name: value})
    pages = [researcher.get(f"/studies/listed/protocol/?version={first + n}").text for n in range(len(CHANGES) + 1)]
    assert "&lt;b&gt;A room" in pages[0] and f"/media/{study.media.get().pk}/" in pages[0]
    bodies = [re.split("<h2>", page, maxsplit=1)[1] for page in pages]
    assert [name for name, old, new in zip(CHANGES, bodies, bodies[1:], strict=False) if old == new] == []
    assert researcher.get("/studies/listed/protocol/?version=99").status_code == 404


def test_it_names_the_sites_that_people_are_sent_to_but_no_code(researcher, study):
    Study.objects.update(recruiter="sona", completed_url="https://uni.example/credit?token=secret")
    page = researcher.get("/studies/small/protocol/").text
    assert "uni.example" in page and "SONA_ID" in page
    assert [code for code in ("secret", study.code, study.completion_code) if code in page] == []


def test_it_names_the_language(researcher, study):
    for code, name in {"en": "English", "de": "German", "de-AT": "German (de-AT)", "xx": "xx"}.items():
        protocols.revise(study, language=code)
        assert f"<h2>Language</h2>\n  <p>{name}." in researcher.get("/studies/small/protocol/").text


def test_a_condition_has_the_times_of_its_rows(owner, researcher):
    listed_study(owner, "text,condition,view_seconds,draw_seconds\nA,x,2,4\nB,y,,8\nC,y,1,9\nD,z,,")
    rows = researcher.get("/studies/listed/protocol/").context["conditions"]
    assert [(row["viewing"], row["drawing"]) for row in rows] == [
        ("2 s", "4 s, then submitted as it is"),
        ("1 s or none, by prompt", "8 to 9 s, by prompt, then submitted as it is"),
        ("None", "No limit"),
    ]
