from subprocess import CalledProcessError

import pytest
from asgiref.sync import async_to_sync

from scenes.models import Label
from studies.design import protocols
from studies.participation import enrolment
from tests.lab import complete, drawing, edit, scene_of, table, unzipped

HOME = "/studies/small/"


@async_to_sync
async def downloaded(response):
    return unzipped(b"".join([chunk async for chunk in response.streaming_content]))


@pytest.fixture
def people(study):
    return [complete(study, wobble=number) for number in range(3)]


@pytest.mark.parametrize(
    ("query", "count"),
    [("", 5), ("group=inside", 3), ("category=HOUSE", 2), ("status=discarded", 1), ("status=all&group=outside", 3)],
)
def test_the_export_holds_what_the_filter_showed(shared_db, researcher, study, people, query, count):
    trial = study.trials.earliest("pk")
    researcher.post(f"{HOME}review/{trial.pk}/decide/", {"action": "discard", "text": "Not real"})
    sheet = researcher.get(f"{HOME}review/?{query}")
    response = researcher.get(f"{HOME}export.zip{sheet.context['filter'].query}")
    exported = sorted(table(downloaded(response), "scenes.csv").scene_id)
    assert exported == sorted(trial.name for trial, _ in sheet.context["tiles"]) and len(exported) == count


def test_the_web_server_leaves_the_zip_to_another_process(shared_db, researcher, study, people, monkeypatch):
    monkeypatch.delattr("studies.export.contents.Export.__iter__")
    assert len([name for name in downloaded(researcher.get(f"{HOME}export.zip?pictures=svg")) if "/" in name]) == 6


def test_a_zip_that_cannot_be_made_fails_rather_than_ends(shared_db, researcher, study):
    response = researcher.get(f"{HOME}export.zip")
    protocols.delete_study(study)
    with pytest.raises(CalledProcessError):
        downloaded(response)


def test_the_export_pages_command_has_the_pages_filter(researcher, study):
    page = researcher.get(f"{HOME}export/?status=accepted&category=Cell_phone&order=doubt").text
    assert "export small --output DIR --status=accepted &#x27;--category=cell phone&#x27;</code>" in page


@pytest.mark.parametrize("query", ["status=acepted", "group=%00"])
def test_a_filter_that_cannot_be_read_is_refused_rather_than_ignored(researcher, study, query):
    assert researcher.get(f"{HOME}export.zip?{query}").status_code == 400


def test_the_queue_visits_each_filtered_scene_once(researcher, study, people):
    url, seen = researcher.get(f"{HOME}review/queue/?group=inside").url, []
    while url != f"{HOME}review/?group=inside":
        seen.append(researcher.get(url).context["trial"].group)
        url = researcher.post(url.replace("?", "decide/?"), {"action": "accept"}).url
    assert (seen, study.trials.filter(status="accepted").count()) == (["inside"] * 3, 3)


def test_the_models_opinion_is_hidden_until_sorting_by_doubt_is_asked_for(researcher, study, people):
    Label.objects.update(ranking=[{"label": "numbat", "probability": 0.9}])
    url = f"{HOME}review/{study.trials.first().pk}/"
    assert "numbat" not in researcher.get(url).text + researcher.get(f"{HOME}review/").text
    assert "The model says numbat (90%)" in researcher.get(f"{url}?order=doubt").text


def test_discarding_needs_a_reason_and_a_misspelt_label_gets_the_nearest_names(researcher, study, people):
    url = f"{HOME}review/{study.trials.earliest('pk').pk}/decide/"
    assert "Give a reason" in researcher.post(url, {"action": "discard", "text": " "}, follow=True).text
    fixed = researcher.post(url, {"action": "relabel", "object": "o0", "text": "Elefant"}, follow=True).text
    assert "elephant&quot;" in fixed and "The participant said house" in fixed
    assert not study.trials.filter(status="discarded").exists()


def test_undo_returns_only_to_a_page_of_this_site(researcher, study, people):
    researcher.post(f"{HOME}participants/{people[0].pk}/discard/", {"reason": "Careless"})
    url = f"{HOME}decisions/{people[0].decisions.get().pk}/undo/"
    assert researcher.post(url, {"back": "//site.example/"}).status_code == 400
    assert "Undone by olga" in researcher.post(url, {"back": f"{HOME}decisions/"}, follow=True).text
    assert not study.participants.filter(discarded=True).exists()


def test_accepting_all_leaves_out_what_arrived_after_the_page(researcher, study, people):
    newest = researcher.get(f"{HOME}review/?group=inside").context["waiting"]["newest"]
    complete(study)
    researcher.post(f"{HOME}review/accept/?group=inside", {"newest": newest.isoformat()})
    assert list(study.trials.filter(status="accepted").order_by("pk")) == [p.trials.latest("pk") for p in people]


def test_the_dashboard_shows_who_is_drawing_and_what_is_covered(researcher, study, people):
    busy = enrolment.join(study)
    edit(scene_of(busy), *drawing("house"))
    shown = researcher.get(f"{HOME}live/").context
    assert [(row["pseudonym"], row["group"], row["strokes"]) for row in shown["drawing"]] == [
        (busy.pseudonym, "outside", 3)
    ]
    assert [bar[:2] for bar in shown["groups"]] == [("outside", 3), ("inside", 3)]
    assert [bar[:2] for bar in shown["categories"]][:3] == [("table", 0), ("tree", 0), ("chair", 3)]
