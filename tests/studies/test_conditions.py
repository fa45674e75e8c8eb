import io
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone

from ink.reading import read_upload
from scenes.models import Scene
from studies import dashboard
from studies.design import prompt_lists
from studies.design.task_types import task_of
from studies.export.contents import Export
from studies.export.packing import as_zip, write_folder
from studies.jobs import catch_up
from studies.participation import enrolment, flow
from studies.participation.progress import Step, progress_of
from studies.review import decisions
from studies.review.selection import Selection
from tests import lab
from tests.lab import complete, files_of, listed_study, scene_of, table

LIVE = [{"name": "live", "live_labels": True}, {"name": "bare", "tools": []}]
FOUR = "id,text\na,A\nb,B\nc,C\nd,D"


def dealt(person):
    return list(person.trials.order_by("position").values_list("prompt_key", "condition"))


@pytest.mark.parametrize("order", ["fixed", "random", "balanced"])
def test_each_prompt_gets_its_quota_in_each_condition_and_nobody_gets_one_twice(owner, order):
    random.seed(0)
    study = listed_study(owner, "id,text\na,A\nb,B", each=2, order=order, conditions=LIVE, assignment="within")
    people = [dealt(complete(study)) for _ in range(2)]
    assert sorted(people[0] + people[1]) == [("a", "bare"), ("a", "live"), ("b", "bare"), ("b", "live")]
    assert all(len(dict(trials)) == 2 for trials in people)
    task = task_of(study.protocol())
    assert task.is_filled(study) and dashboard.by_prompt(study, task)["filled"] == 2
    decisions.discard(freed := study.trials.first(), owner, "Not real")
    assert dealt(complete(study)) == [(freed.prompt_key, freed.condition)]
    decisions.undo(freed.decisions.get(), owner)
    assert task.surplus(study) == {study.trials.latest("pk").pk}


def test_a_fixed_order_follows_the_table_and_a_row_overrides_its_condition(owner):
    rows = "id,text,condition,draw_seconds\na,A,SLOW,\nb,B,slow,9\nc,C,quick,"
    study = listed_study(
        owner, rows, each=3, order="fixed", assignment="within", conditions=[{"name": "slow", "draw_seconds": 60}]
    )
    person = complete(study)
    assert dealt(person) == [("a", "slow"), ("b", "slow"), ("c", "quick")]
    assert [trial.scene.rules.seconds for trial in person.trials.order_by("pk")] == [60, 9, None]


@pytest.mark.parametrize("kind", ["scenes", "objects", "prompts"])
def test_whoever_drops_out_is_replaced_in_their_condition(owner, kind):
    study = {
        "scenes": lambda: lab.small_study(owner, conditions=LIVE),
        "objects": lambda: lab.prompted_study(owner, ["sun"], quota=9, each=1, conditions=LIVE),
        "prompts": lambda: listed_study(owner, FOUR, conditions=LIVE),
    }[kind]()
    people = [enrolment.join(study) for _ in range(4)]
    rules = Counter((p.trials.get().condition, scene_of(p).rules.live_labels, scene_of(p).rules.tools) for p in people)
    assert rules == {("live", True, ("undo", "eraser", "move")): 2, ("bare", False, ()): 2}
    for person, leave in zip(people, (lab.go_quiet, enrolment.withdraw), strict=False):
        condition = person.trials.get().condition
        leave(person)
        assert enrolment.join(study).trials.get().condition == condition


def test_nobody_is_allocated_a_condition_whose_prompts_have_run_out(owner):
    study = listed_study(owner, "id,text,condition\na,A,few\nb,B,many\nc,C,many\nd,D,many")
    assert sorted(dealt(enrolment.join(study))[0][0] for _ in range(4)) == ["a", "b", "c", "d"]


def test_the_practice_is_in_the_persons_condition_but_has_no_clock(owner):
    study = lab.small_study(owner, practice=True, draw_seconds=4, conditions=LIVE[:1])
    rules = scene_of(enrolment.join(study)).rules
    assert (rules.live_labels, rules.seconds) == (True, None)


def test_time_runs_out_with_the_browser_gone_and_late_ink_is_then_measured_and_exported(owner):
    rows = "id,label,weight\n007,house,-0.5\n2,sun,=1"
    study = listed_study(owner, rows, each=2, order="fixed", view_seconds=5, draw_seconds=60)
    person = enrolment.join(study)
    catch_up.submit_overdue()
    assert lab.step_of(person) == Step.TRIAL

    def abandon():
        trial = person.trials.latest("pk")
        flow.start_trial(person, trial.pk)
        person.trials.filter(pk=trial.pk).update(started_at=F("started_at") - timedelta(seconds=90))
        Scene.objects.filter(pk=trial.scene_id).update(created_at=timezone.now() - timedelta(seconds=90))
        flow.start_trial(person, trial.pk)
        catch_up.submit_overdue()
        flow.advance(person)
        return trial.scene

    first, _ = abandon(), abandon()
    assert lab.step_of(person) == Step.COMPLETED and not task_of(study.protocol()).is_filled(study)
    stroke = lab.drawing("house")[0]
    assert lab.edit(first, stroke | {"t": [t + 10_000 for t in stroke["t"]]}).type == "ack"
    flow.record_submission(first.pk)
    flow.record_submission(first.pk)
    assert Selection(flag="timed_out", category="house").trials(study).get().copy_of is None

    files = files_of(Export(study, pictures=["svg"]))
    columns = ["prompt_id", "position", "timed_out", "blank", "late_strokes", "draw_seconds", "prompt_weight"]
    assert table(files, "trials.csv")[columns].values.tolist() == [
        ["'007", 1, 1, 0, 1, 60, "-0.5"],
        ["2", 2, 1, 1, 0, 60, "'=1"],
    ]
    assert table(files, "strokes.csv").late.tolist() == [1]
    assert len(list(read_upload("x.zip", io.BytesIO(b"".join(as_zip(Export(study))))))) == 1


@pytest.mark.parametrize(
    ("more", "chosen", "counts", "words"),
    [
        ("", {}, [3, 3], ("3 drawings a person", "about 18 people")),
        ("\ne,E,y", {}, [3, 4], ("3 to 4 drawings a person", "about 18 people")),
        ("\nd,D,x", {"assignment": "within"}, [4, 4], ("4 drawings a person", "about 18 people")),
    ],
)
def test_a_person_is_counted_only_the_prompts_of_their_conditions(owner, more, chosen, counts, words):
    study = listed_study(owner, f"id,text,condition\na,A,\nb,B,\nc,C,x\nd,D,y{more}", each=5, quota=9, **chosen)
    assert all(part in task_of(study.protocol()).estimate() for part in words)
    people = [complete(study) for _ in counts]
    assert sorted((progress_of(p).required, p.trials.count()) for p in people) == [(n, n) for n in counts]


def test_classify_gives_the_rankings_that_an_export_lacks_for_unlabelled_objects(owner, tmp_path):
    study = listed_study(owner, "text\nA house", labelling="off")
    assert lab.send(scene_of(enrolment.join(study)), *lab.drawing("house")[:-1], {"op": "submit"}).type == "ack"
    write_folder(Export(study), folder := tmp_path / "export")
    assert table(files_of(Export(study)), "objects.csv").ranking.isna().tolist() == [True]
    call_command("classify", str(folder), "--output", str(tmp_path / "guesses.csv"))
    assert "house" in (tmp_path / "guesses.csv").read_text()


def test_the_export_has_no_column_from_a_list_that_nobody_drew(owner):
    study = listed_study(owner, "text,source\nA,sample")
    prompt_lists.upload(study, [("own.csv", b"text,weight\nB,1")])
    prompt_lists.use(study, prompt_lists.draft_of(study).pk)
    complete(study)
    assert {"prompt_source", "prompt_weight"} & {*table(files_of(Export(study)), "trials.csv")} == {"prompt_weight"}
