from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection

from studies import dashboard
from studies.design import protocols
from studies.design.task_types import task_of
from studies.export.contents import Export
from studies.importing import import_scenes
from studies.participation import enrolment, flow, seats
from studies.participation.progress import Step
from studies.review import decisions
from tests import shapes
from tests.lab import (
    GROUPS,
    complete,
    do_scene,
    drawing,
    edit,
    files_of,
    fresh,
    go_quiet,
    prompted_study,
    scene_of,
    set_cap,
    small_study,
    step_of,
    submit,
    table,
)


def bars(study):
    return {bar.name: (bar.value, bar.surplus) for bar in dashboard.by_category(study, task_of(study.protocol()))}


def surplus(study):
    scenes = table(files_of(Export(study)), "scenes.csv")
    return dict(zip(scenes.participant, scenes.surplus, strict=True))


def prompt_of(person):
    return scene_of(person).rules.prompt


@pytest.fixture
def one_seat(owner):
    """One scene is required, and a second is optional."""
    return set_cap(small_study(owner, groups=GROUPS[:1]), 1)


def test_an_idle_participant_gets_their_seat_back_only_if_there_is_room(one_seat):
    first = enrolment.join(one_seat)
    scene = scene_of(first)
    with pytest.raises(enrolment.Full):
        enrolment.join(one_seat)
    go_quiet(first)
    second = enrolment.join(one_seat)
    assert step_of(flow.advance(first)) == Step.FULL
    enrolment.withdraw(second)
    assert step_of(first) == Step.CONTINUE
    assert (flow.advance(first).status, scene_of(first)) == ("active", scene)


def test_someone_who_keeps_drawing_is_not_idle(study):
    person = enrolment.join(study)
    go_quiet(person)
    edit(scene_of(person), *drawing("house"))
    assert list(seats.seated(study)) == [person]


@pytest.mark.parametrize("idle_one_is_first", [True, False])
def test_submitting_after_losing_the_seat_keeps_the_work_and_the_cap(one_seat, idle_one_is_first):
    idle = enrolment.join(one_seat)
    go_quiet(idle)
    seated = enrolment.join(one_seat)
    for person in (idle, seated) if idle_one_is_first else (seated, idle):
        flow.choose(do_scene(person), 0, another=False)
    assert (step_of(idle), step_of(seated)) == (Step.FULL, Step.COMPLETED)
    assert (dashboard.people(one_seat)["completed"], set(surplus(one_seat))) == (1, {idle.pseudonym, seated.pseudonym})
    decisions.exclude(seated, one_seat.owner, "Careless")
    assert step_of(flow.advance(idle)) == Step.COMPLETED


def test_someone_who_has_done_all_that_is_required_never_loses_their_seat(one_seat):
    person = enrolment.join(one_seat)
    submit(scene_of(person))
    go_quiet(person)
    with pytest.raises(enrolment.Full):
        enrolment.join(one_seat)
    assert (fresh(person).status, step_of(person)) == ("completed", Step.OFFER)
    assert step_of(do_scene(flow.choose(person, 0, another=True))) == Step.COMPLETED


def test_the_dashboard_counts_completions_as_the_cap_does(one_seat, owner):
    exclusion = decisions.exclude(complete(one_seat), owner, "Careless")
    complete(one_seat)
    assert dashboard.people(one_seat).items() >= {"completed": 1, "discarded": 1, "over_cap": 0}.items()
    decisions.undo(exclusion, owner)
    assert dashboard.people(one_seat).items() >= {"completed": 1, "discarded": 0, "over_cap": 1}.items()


@pytest.mark.parametrize("each", [1, 2])
def test_someone_discarded_in_mid_study_gets_no_further_trial_and_does_not_complete(owner, each):
    study = prompted_study(owner, ["sun", "tree"], quota=1, each=each)
    person = enrolment.join(study)
    exclusion = decisions.exclude(person, owner, "Not eligible")
    assert (do_scene(person).completed_at, step_of(person), study.trials.count()) == (None, Step.DISCARDED, 1)
    decisions.undo(exclusion, owner)
    assert step_of(flow.advance(person)) == (Step.COMPLETED if each == 1 else Step.TRIAL)


def test_someone_taken_back_in_mid_study_does_not_share_a_seat(one_seat, owner):
    first = enrolment.join(one_seat)
    exclusion = decisions.exclude(first, owner, "A slip")
    second = enrolment.join(one_seat)
    decisions.undo(exclusion, owner)
    assert (list(seats.seated(one_seat)), step_of(first)) == ([second], Step.FULL)


def test_prompts_fill_every_category_evenly_to_its_quota(owner):
    study = prompted_study(owner, ["cup", "house", "sun", "tree", "wombat"], quota=3, each=2)
    while not enrolment.is_full(study):
        drawn = list(complete(study).trials.values_list("prompt", flat=True))
        assert len(drawn) == len(set(drawn))
        counts = [count for count, _ in bars(study).values()]
        assert max(counts) - min(counts) <= 1
    assert set(bars(study).values()) == {(3, 0)}
    discarded = study.trials.first()
    decisions.discard(discarded, owner, "A scribble")
    assert prompt_of(enrolment.join(study)) == discarded.prompt


@pytest.mark.parametrize("reloads", [True, False])
def test_a_drawing_past_its_quota_is_kept_as_surplus_and_completes_its_participant(owner, reloads):
    study = prompted_study(owner, ["tree"], quota=1, each=1)
    idle = enrolment.join(study)
    scene = scene_of(idle)
    edit(scene, drawing("tree")[0] | {"id": "early"})
    assert enrolment.is_full(study)
    go_quiet(idle)
    other = complete(study)
    if reloads:
        assert scene_of(flow.advance(idle)) == scene
    assert step_of(do_scene(idle)) == Step.COMPLETED
    assert scene.strokes.filter(key="early").exists()
    assert (bars(study), surplus(study)) == ({"tree": (1, 1)}, {other.pseudonym: 0, idle.pseudonym: 1})
    decisions.discard(other.trials.get(), owner, "A scribble")
    assert (bars(study), surplus(study), enrolment.is_full(study)) == ({"tree": (1, 0)}, {idle.pseudonym: 0}, True)


def test_quotas_count_labels_after_review(owner):
    study = prompted_study(owner, ["house", "tree"], quota=1, each=1)
    people = {person.trials.get().prompt: person for person in (complete(study), complete(study))}
    decision = decisions.relabel(people["house"].trials.get(), owner, "o0", "tree")
    assert (bars(study), enrolment.is_full(study)) == ({"house": (0, 0), "tree": (1, 1)}, False)
    assert surplus(study) == {people["house"].pseudonym: 1, people["tree"].pseudonym: 0}
    assert complete(study).trials.get().prompt == "house"
    decisions.undo(decision, owner)
    assert bars(study) == {"house": (1, 1), "tree": (1, 0)}


def test_imported_drawings_and_a_changed_quota_count_for_everyone(owner):
    study = prompted_study(owner, ["house", "sun", "tree"], quota=2, each=3)
    early = enrolment.join(study)
    import_scenes([shapes.scene(name, scene_id=name) for name in ("house", "sun", "tree")], study.slug, owner)
    protocols.revise(study, quota=1)
    assert (step_of(do_scene(early)), early.trials.count()) == (Step.COMPLETED, 1)
    assert sorted(bars(study).values()) == [(1, 0), (1, 0), (1, 1)]


def test_people_who_arrive_together_never_pass_the_cap_or_share_a_prompt(committing_db):
    study = set_cap(prompted_study(User.objects.create_user("olga"), list("abcdefgh"), quota=1, each=1), 5)

    def arrive(_):
        try:
            return prompt_of(enrolment.join(study))
        except enrolment.Full:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        prompts = [prompt for prompt in pool.map(arrive, range(8)) if prompt]
    assert len(prompts) == len(set(prompts)) == 5
