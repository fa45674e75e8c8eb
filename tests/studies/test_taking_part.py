from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from django.contrib.auth.models import User
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from scenes.live.worker import label_scenes
from scenes.models import Label, Scene, Stroke
from studies.design import protocols
from studies.models import Participant, Protocol
from studies.participation import enrolment, flow, seats
from studies.participation.splits import split_of
from studies.review import decisions, quality
from tests.lab import GROUPS, complete, do_scene, drawing, edit, fresh, go_quiet, prompted_study, small_study, submit


def test_the_default_preset_is_the_papers_protocol(owner):
    protocol = protocols.create_study(owner, "Paper").protocol()
    assert [len(group["categories"]) for group in protocol.groups] == [74, 17, 16, 12, 18, 24, 15]
    assert {(group["fewest"], group["most"]) for group in protocol.groups} == {(3, 4)}
    assert (protocol.min_objects, protocol.live_labels, protocol.grouping) == (3, False, False)
    assert protocols.minutes(protocol) == (45, 59)


def test_studies_of_one_name_get_addresses_of_their_own(owner):
    names = ["Pilot", "pilot!", "New", "???", "研究"]
    assert [small_study(owner, name).slug for name in names] == ["pilot", "pilot-2", "new-2", "study", "研究"]


def test_a_participant_goes_through_the_groups_and_may_add_a_scene(study):
    person = do_scene(enrolment.join(study))
    assert person.scene is None
    person = do_scene(flow.choose(person, 0, another=True))
    assert person.scene.vocabulary == ["chair", "cup", "table"]
    assert do_scene(person).status == "completed"
    assert list(study.entries.order_by("pk").values_list("group", flat=True)) == ["outside", "outside", "inside"]


def test_repeating_a_step_skips_nothing(study):
    person = enrolment.join(study)
    assert flow.carry_on(person).scene == flow.choose(person, 0, another=False).scene == person.scene
    person = do_scene(person)
    first, second = (flow.choose(person, 0, another=False) for _ in range(2))
    assert (second.scene, second.position, study.entries.count()) == (first.scene, 1, 2)


def test_the_server_enforces_the_studys_rules(study):
    scene = enrolment.join(study).scene
    assert "not one of" in edit(scene, *drawing("cup")).reason
    assert "at least 2" in edit(scene, *drawing("house"), {"op": "submit"}).reason
    assert "must belong" in edit(scene, drawing("house")[0] | {"object": None}).reason


def test_a_study_can_choose_automatic_grouping_but_stores_only_what_was_confirmed(owner):
    scene = enrolment.join(small_study(owner, grouping=True)).scene
    loose = drawing("sun")[0] | {"id": "loose", "object": None}
    assert edit(scene, *drawing("house", "tree"), loose).type == "ack"
    assert edit(scene, {"op": "submit"}).type == "refused"


def test_editing_a_running_study_leaves_its_participants_under_their_version(study):
    early = enrolment.join(study)
    assert protocols.revise(study, min_objects=2).version == 1
    assert protocols.revise(study, groups=GROUPS[:1], min_objects=3, live_labels=True, consent="New").version == 2
    early = flow.choose(do_scene(early), 0, another=False)
    late = enrolment.join(study)
    assert [(p.scene.entry.protocol.version, p.scene.live_labels) for p in (early, late)] == [(1, False), (2, True)]
    assert "voluntary" in early.protocol.consent
    assert do_scene(early).status == "completed"


def test_practice_and_preview_leave_no_data(owner):
    study = small_study(owner, practice=True)
    person = do_scene(enrolment.join(study))
    assert (person.stage, list(Scene.objects.all())) == ("tasks", [person.scene])
    visitor = do_scene(do_scene(enrolment.preview(study)))
    assert (visitor.entries.count(), study.entries.count(), study.participants.count()) == (1, 1, 1)
    visitor.delete()
    assert list(Scene.objects.all()) == [person.scene]


@given(st.integers(1, 9))
def test_balanced_orders_give_each_group_each_place_and_predecessor_equally_often(count):
    orders = protocols.group_orders(Protocol(groups=[{}] * count, order="balanced"))
    places_taken = Counter(pair for order in orders for pair in enumerate(order))
    successions = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places_taken), len(set(places_taken.values()))) == (count**2, 1)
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


def test_an_idle_participant_gives_up_their_place_and_gets_it_back_only_if_there_is_room(study):
    study.cap = 1
    study.save()
    first = enrolment.join(study)
    with pytest.raises(flow.Full):
        enrolment.join(study)
    go_quiet(first)
    second = enrolment.join(study)
    with pytest.raises(flow.Full):
        flow.carry_on(fresh(first))
    enrolment.withdraw(second)
    back = flow.carry_on(fresh(first))
    assert (back.status, back.scene) == ("active", first.scene)


def test_someone_who_has_drawn_enough_can_finish_after_losing_their_place(owner):
    study = small_study(owner, groups=GROUPS[:1])
    study.cap = 1
    study.save()
    person = enrolment.join(study)
    go_quiet(person)
    enrolment.join(study)
    assert flow.choose(do_scene(person), 0, another=False).status == "completed"


def test_a_group_of_categories_that_the_model_lacks_can_be_drawn(owner):
    entry = complete(prompted_study(owner, ["wombat"], quota=1, each=1)).entries.get()
    label_scenes([entry.scene_id])
    assert (entry.labels, entry.scene.labels.get().ranking) == (["wombat"], [])


def test_someone_who_keeps_drawing_is_not_idle(study):
    person = enrolment.join(study)
    go_quiet(person)
    edit(person.scene, *drawing("house"))
    assert list(seats.holders(study)) == [person]


def test_prompts_fill_every_category_evenly_to_its_quota(owner):
    study = prompted_study(owner, ["cup", "house", "sun", "tree", "wombat"], quota=3, each=2)
    while not seats.is_full(study):
        drawn = list(complete(study).entries.values_list("prompt", flat=True))
        assert len(drawn) == len(set(drawn))
        counts = [study.entries.filter(prompt=name).count() for name in study.protocol().groups[0]["categories"]]
        assert max(counts) - min(counts) <= 1
    assert counts == [3] * 5
    discarded = study.entries.first()
    decisions.discard(discarded, owner, "A scribble")
    assert enrolment.join(study).scene.prompt == discarded.prompt


def test_an_idle_participants_prompt_goes_to_someone_else(owner):
    study = prompted_study(owner, ["cup", "sun"], quota=1, each=1)
    first, second = enrolment.join(study), enrolment.join(study)
    assert seats.is_full(study)
    go_quiet(first)
    third = enrolment.join(study)
    assert third.scene.prompt == first.scene.prompt
    enrolment.withdraw(second)
    assert flow.carry_on(fresh(first)).scene.prompt == second.scene.prompt


def test_a_recruitment_id_joins_once_even_after_withdrawing(study):
    enrolment.withdraw(enrolment.join(study, {"PROLIFIC_PID": "5AB"}))
    with pytest.raises(enrolment.AlreadyJoined):
        enrolment.join(study, {"PROLIFIC_PID": "5ab"})


def test_withdrawing_deletes_drawings_and_answers_and_keeps_what_paying_needs(owner):
    study = small_study(owner, questions=[{"text": "Hand", "choices": []}])
    person = do_scene(flow.answer(enrolment.join(study, {"PROLIFIC_PID": "5ab"}), {"Hand": "left"}))
    person = flow.choose(person, 0, another=True)
    edit(person.scene, *drawing("sun"))
    quality.settle(study)
    decisions.discard(study.entries.first(), owner, "Looks like their own house")
    study.jobs.create(kind="evaluate", model=person.protocol.model, graph=person.protocol.graph, files=b"drawings")
    enrolment.withdraw(person)
    enrolment.withdraw(person)
    person = fresh(person)
    assert not any(
        rows.exists() for rows in (Scene.objects, Stroke.objects, Label.objects, person.decisions, study.jobs)
    )
    assert (person.answers, person.recruitment, person.withdrawn_scenes) == ({}, {"PROLIFIC_PID": "5ab"}, 1)
    assert flow.carry_on(person).status == "withdrawn"


def test_deleting_a_study_deletes_its_ink(study):
    submit(enrolment.join(study).scene)
    enrolment.preview(study)
    protocols.delete_study(study)
    assert not (Scene.objects.exists() or Participant.objects.exists())


def test_people_who_arrive_together_never_pass_the_cap_or_share_a_prompt(committing_db):
    study = prompted_study(User.objects.create_user("olga"), list("abcdefgh"), quota=1, each=1)
    study.cap = 5
    study.save()

    def arrive(_):
        try:
            return enrolment.join(study).scene.prompt
        except flow.Full:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        prompts = [prompt for prompt in pool.map(arrive, range(8)) if prompt]
    assert len(prompts) == len(set(prompts)) == 5
