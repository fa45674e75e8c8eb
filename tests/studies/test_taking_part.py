from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise
from threading import Event

import pytest
from django.contrib.auth.models import User
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from scenes.live import worker
from scenes.live.worker import rank_labels
from scenes.models import Label, Scene, Stroke
from studies import dashboard
from studies.design import protocols
from studies.design.task import TaskType, TrialPlan
from studies.design.task_types import TASK_TYPES, task_of
from studies.export.contents import Export
from studies.jobs import catch_up
from studies.models import Participant, Protocol
from studies.participation import enrolment, flow
from studies.participation.progress import Step
from studies.participation.splits import split_of
from studies.review import decisions
from tests.lab import (
    GROUPS,
    complete,
    do_scene,
    drawing,
    edit,
    fresh,
    go_quiet,
    prompted_study,
    scene_of,
    small_study,
    step_of,
    submit,
)


def test_the_default_preset_is_the_papers_protocol(owner):
    protocol = protocols.create_study(owner, "Paper").protocol()
    assert [len(group["categories"]) for group in protocol.groups] == [74, 17, 16, 12, 18, 24, 15]
    assert {(group["fewest"], group["most"]) for group in protocol.groups} == {(3, 4)}
    assert (protocol.min_objects, protocol.live_labels, protocol.grouping) == (3, False, False)
    assert task_of(protocol).duration() == "45 to 59 minutes"


def test_studies_of_one_name_get_addresses_of_their_own(owner):
    names = ["Pilot", "pilot!", "New", "???", "研究"]
    assert [small_study(owner, name).slug for name in names] == ["pilot", "pilot-2", "new-2", "study", "研究"]


def test_a_participant_goes_through_the_groups_and_may_add_a_scene(study):
    person = do_scene(enrolment.join(study))
    assert scene_of(person) is None
    person = do_scene(flow.choose(person, 0, another=True))
    assert scene_of(person).rules.vocabulary == ("chair", "cup", "table")
    assert do_scene(person).status == "completed"
    assert list(study.trials.order_by("pk").values_list("group", flat=True)) == ["outside", "outside", "inside"]


def test_repeating_a_step_skips_nothing(study):
    person = enrolment.join(study)
    assert scene_of(person) == scene_of(flow.advance(person)) == scene_of(flow.choose(person, 0, another=False))
    person = do_scene(person)
    first, second = (scene_of(flow.choose(person, 0, another=False)) for _ in range(2))
    assert (second, fresh(person).position, study.trials.count()) == (first, 1, 2)


def test_the_server_enforces_the_studys_rules(study):
    scene = scene_of(enrolment.join(study))
    assert "not one of" in edit(scene, *drawing("cup")).reason
    assert "at least 2" in edit(scene, *drawing("house"), {"op": "submit"}).reason
    assert "must belong" in edit(scene, drawing("house")[0] | {"object": None}).reason


def test_a_study_can_choose_automatic_grouping_but_stores_only_what_was_confirmed(owner):
    scene = scene_of(enrolment.join(small_study(owner, grouping=True)))
    loose = drawing("sun")[0] | {"id": "loose", "object": None}
    assert edit(scene, *drawing("house", "tree"), loose).type == "ack"
    assert edit(scene, {"op": "submit"}).type == "refused"


def test_editing_a_running_study_leaves_its_participants_under_their_version(study):
    early = enrolment.join(study)
    assert protocols.revise(study, min_objects=2).version == 1
    assert protocols.revise(study, groups=GROUPS[:1], min_objects=3, live_labels=True, consent="New").version == 2
    early = flow.choose(do_scene(early), 0, another=False)
    late = enrolment.join(study)
    assert [(scene_of(p).trial.protocol.version, scene_of(p).rules.live_labels) for p in (early, late)] == [
        (1, False),
        (2, True),
    ]
    assert "voluntary" in early.protocol.consent
    assert do_scene(early).status == "completed"


def test_practice_and_preview_leave_no_data(owner):
    study = small_study(owner, practice=True)
    person = do_scene(enrolment.join(study))
    assert (person.stage, list(Scene.objects.all())) == ("trials", [scene_of(person)])
    visitor = do_scene(do_scene(enrolment.preview(study)))
    assert (visitor.trials.count(), study.trials.count(), study.participants.count()) == (1, 1, 1)
    visitor.delete()
    assert list(Scene.objects.all()) == [scene_of(person)]


@given(st.integers(1, 9))
def test_balanced_orders_give_each_group_each_position_and_predecessor_equally_often(count):
    orders = protocols.group_orders(Protocol(groups=[{}] * count, order="balanced"))
    positions = Counter(pair for order in orders for pair in enumerate(order))
    successions = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(positions), len(set(positions.values()))) == (count**2, 1)
    assert len(successions) == count * (count - 1) and len(set(successions.values())) <= 1


def test_an_order_that_was_given_up_is_dealt_again(owner):
    study = small_study(owner, order="balanced")
    first, second = enrolment.join(study), enrolment.join(study)
    go_quiet(second)
    assert [first.order, second.order, enrolment.join(study).order] == [[0, 1], [1, 0], [1, 0]]


@given(st.integers(0, 2**31), st.text(max_size=5))
def test_one_of_every_three_scenes_is_for_validation(seed, participant):
    splits = [split_of(ordinal, seed, participant, "home") for ordinal in range(9)]
    assert [splits[start : start + 3].count("validation") for start in (0, 3, 6)] == [1, 1, 1]


def test_a_group_of_categories_that_the_model_lacks_can_be_drawn(owner):
    trial = complete(prompted_study(owner, ["wombat"], quota=1, each=1)).trials.get()
    rank_labels([trial.scene_id])
    assert (trial.labels, trial.scene.labels.get().ranking) == (["wombat"], [])


def test_a_recruitment_id_joins_once_even_after_withdrawing(study):
    enrolment.withdraw(enrolment.join(study, {"PROLIFIC_PID": "5AB"}))
    with pytest.raises(enrolment.AlreadyJoined):
        enrolment.join(study, {"PROLIFIC_PID": "5ab"})


def test_withdrawing_deletes_drawings_and_answers_and_keeps_what_paying_needs(owner):
    study = small_study(owner, questions=[{"text": "Hand", "choices": []}])
    person = do_scene(flow.answer(enrolment.join(study, {"PROLIFIC_PID": "5ab"}), {"Hand": "left"}))
    person = flow.choose(person, 0, another=True)
    edit(scene_of(person), *drawing("sun"))
    decisions.discard(study.trials.first(), owner, "Looks like their own house")
    study.jobs.create(kind="evaluate", model=person.protocol.model, graph=person.protocol.graph, files=b"drawings")
    enrolment.withdraw(person)
    enrolment.withdraw(person)
    person = fresh(person)
    assert not any(
        rows.exists() for rows in (Scene.objects, Stroke.objects, Label.objects, person.decisions, study.jobs)
    )
    assert (person.answers, person.recruitment, person.withdrawn_scenes) == ({}, {"PROLIFIC_PID": "5ab"}, 1)
    assert flow.advance(person).status == "withdrawn"


def test_deleting_a_study_deletes_its_ink(study):
    submit(scene_of(enrolment.join(study)))
    enrolment.preview(study)
    protocols.delete_study(study)
    assert not (Scene.objects.exists() or Participant.objects.exists())


@pytest.mark.parametrize("doomed", ["study", "participant", "scene"])
def test_deleting_works_while_strokes_arrive_and_labels_are_stored(committing_db, doomed):
    owner = User.objects.create_user("olga")

    def keep_drawing(scene, started):
        try:
            for number in range(2000):
                result = edit(scene, drawing("house")[0] | {"id": f"s{number}"})
                started.set()
                if result.type != "ack":
                    return result.type
                worker.label_waiting()
        finally:
            connection.close()

    for _ in range(4):
        study, started = small_study(owner), Event()
        person = enrolment.join(study)
        scene = scene_of(person)
        with ThreadPoolExecutor(1) as pool:
            pen = pool.submit(keep_drawing, scene_of(person), started)
            assert started.wait(30)
            delete = {"study": protocols.delete_study, "participant": enrolment.withdraw, "scene": Scene.delete}
            delete[doomed]({"study": study, "participant": person, "scene": scene}[doomed])
        assert pen.result() == "gone"
        assert not (Scene.objects.exists() or Stroke.objects.exists())


class Questions(TaskType):
    """A task with nothing to draw."""

    settings = ()

    def next_trial(self, participant, group):
        return TrialPlan(None, "How alike are they?", "timed", seconds=60)

    def seconds_a_trial(self):
        return 5


def test_a_task_type_needs_no_scenes_and_its_trials_carry_a_condition_and_a_deadline(owner, monkeypatch):
    monkeypatch.setitem(TASK_TYPES, "questions", Questions)
    study = small_study(owner, kind="questions", groups=[{"name": "all", "categories": [], "fewest": 2, "most": 2}])
    person = enrolment.join(study)
    first = study.trials.get()
    assert (first.scene, first.prompt, first.condition) == (None, "How alike are they?", "timed")
    assert first.deadline - person.consented_at >= timedelta(seconds=60)
    for _ in range(2):
        assert flow.finish_trial(person, first.pk).status == "active"
    assert flow.finish_trial(person, study.trials.latest("pk").pk).status == "completed"
    assert (dashboard.people(study)["completed"], set(Export(study).counts.values())) == (1, {0})


def test_a_drawing_is_finished_only_by_submitting_it(study):
    person = enrolment.join(study)
    trial = study.trials.get()
    assert scene_of(flow.skip_extra(flow.finish_trial(person, trial.pk), trial.pk)) == trial.scene


def test_a_submission_counts_even_if_the_server_stopped_before_it_could_record_it(owner):
    study = prompted_study(owner, ["house"], quota=1, each=1)
    person = enrolment.join(study)
    edit(scene_of(person), *drawing("house"), {"op": "submit"})
    assert (step_of(person), dashboard.scenes(study)["kept"]) == (Step.CONTINUE, 0)
    catch_up.record_submissions()
    assert (step_of(person), dashboard.scenes(study)["kept"]) == (Step.COMPLETED, 1)
