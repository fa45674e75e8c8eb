"""A participant's way through the questions, the practice and the tasks.

Each step returns the participant as they now are, and does nothing if it was already taken, so that a second click or
an old tab is harmless.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from ink import limits
from scenes.models import Scene
from studies.design.protocols import lock
from studies.models import Entry, Participant
from studies.participation import seats
from studies.participation.splits import split_of

Stage, Status = Participant.Stage, Participant.Status
UNDER_WAY = (Status.ACTIVE, Status.IDLE)
CANVAS = {"width": 1200, "height": 800}


class Full(Exception):
    """The study has no place left."""


@contextmanager
def locked(participant: Participant) -> Iterator[Participant]:
    """A fresh copy, which is saved at the end. The study is locked first, as it is for joining."""
    with transaction.atomic():
        study = lock(participant.study) if participant.study else None
        fresh = Participant.objects.select_for_update(no_key=True).get(pk=participant.pk)
        fresh.study, fresh.seen_at = study, timezone.now()
        yield fresh
        fresh.save()


def group_of(participant: Participant) -> dict[str, Any]:
    return participant.rules.groups[participant.order[participant.position]]


def done_in_group(participant: Participant) -> int:
    return participant.entries.filter(group=group_of(participant)["name"], scene__submitted_at__isnull=False).count()


@dataclass(frozen=True)
class Whereabouts:
    group: dict[str, Any]
    done: int
    """Scenes submitted in that group."""
    steps: int
    steps_in_all: int
    """Only the scenes that are required count as steps."""

    @property
    def title(self) -> str:
        return self.group["name"].replace("-", " ")


def whereabouts(participant: Participant) -> Whereabouts:
    protocol, group, done = participant.rules, group_of(participant), done_in_group(participant)
    required = [protocol.groups[index]["fewest"] for index in participant.order]
    in_all = min(group["most"], len(group["categories"])) if protocol.prompted else sum(required)
    return Whereabouts(group, done, sum(required[: participant.position]) + min(done, group["fewest"]), in_all)


def answer(participant: Participant, answers: dict[str, str]) -> Participant:
    with locked(participant) as participant:
        if participant.status in UNDER_WAY and participant.stage == Stage.QUESTIONS:
            _reclaim(participant)
            participant.answers = answers
            if participant.rules.practice:
                participant.stage = Stage.PRACTICE
                participant.scene = _new_scene(participant, _practice_prompt(participant), min_objects=1)
            else:
                participant.stage = Stage.TASKS
                _move_on(participant)
    return participant


def end_practice(participant: Participant) -> Participant:
    with locked(participant) as participant:
        if participant.status in UNDER_WAY and participant.stage == Stage.PRACTICE:
            if participant.scene:
                participant.scene.delete()
            participant.scene, participant.stage = None, Stage.TASKS
            _move_on(participant)
    return participant


def carry_on(participant: Participant) -> Participant:
    """Goes past a scene that was submitted, or back to work after being idle."""
    if participant.stage == Stage.PRACTICE and (participant.scene is None or participant.scene.submitted_at):
        return end_practice(participant)
    with locked(participant) as participant:
        if participant.status not in UNDER_WAY:
            return participant
        if participant.scene and participant.scene.submitted_at:
            participant.scene = None
        if participant.stage == Stage.TASKS and participant.scene is None:
            _move_on(participant)
        choosing = participant.stage == Stage.TASKS and participant.scene is None  # finishing needs no place
        if participant.status == Status.IDLE and not choosing:
            _come_back(participant)
    return participant


def choose(participant: Participant, position: int, *, another: bool) -> Participant:
    """With enough scenes in the group at `position`: one more, or on to the next group."""
    with locked(participant) as participant:
        between = participant.stage == Stage.TASKS and participant.scene is None and participant.position == position
        if participant.status in UNDER_WAY and between:
            done, group = done_in_group(participant), group_of(participant)
            if done >= group["fewest"] and not another:
                participant.position += 1
            _move_on(participant, another=another)
    return participant


def drop_extra(participant: Participant, position: int) -> Participant:
    """Gives up an unfinished scene beyond the fewest, so that they can `choose` again."""
    with locked(participant) as participant:
        scene = participant.scene if participant.stage == Stage.TASKS and participant.position == position else None
        if scene and not scene.submitted_at and done_in_group(participant) >= group_of(participant)["fewest"]:
            scene.delete()
            participant.scene = None
    return participant


def _move_on(participant: Participant, *, another: bool = False) -> None:
    """Opens the next scene, or stops where the participant has a choice, or completes the study."""
    while participant.position < len(participant.order):
        done, group = done_in_group(participant), group_of(participant)
        if group["fewest"] <= done < group["most"] and not another:
            return
        if done < group["most"] and _open_task(participant, done):
            return
        participant.position += 1
        another = False
    participant.status, participant.completed_at = Status.COMPLETED, timezone.now()


def _open_task(participant: Participant, ordinal: int) -> bool:
    """False if no prompt is left for this person."""
    _reclaim(participant)
    protocol, group, study = participant.rules, group_of(participant)["name"], participant.study
    if study and protocol.prompted:
        participant.save()  # or their own long pause would count against them
        seats.release_idle(study)
    prompt = seats.deal(participant) if protocol.prompted else ""
    if prompt is None:
        return False
    participant.scene = _new_scene(participant, prompt, protocol.min_objects)
    Entry.objects.create(
        study=study,
        participant=participant,
        scene=participant.scene,
        protocol=protocol,
        name=f"{participant.pseudonym}-{participant.scene.pk.hex[:8]}",
        group=group,
        prompt=prompt,
        labels_shown=protocol.live_labels,
        split=split_of(ordinal, study.seed if study else 0, participant.pseudonym, group),
    )
    return True


def _practice_prompt(participant: Participant) -> str:
    """Where possible something that the study does not ask for, so that no category gets a rehearsal."""
    if not participant.rules.prompted:
        return ""
    asked = group_of(participant)["categories"]
    return next((name for name in ("star", "sun", "moon") if name not in asked), asked[0])


def _new_scene(participant: Participant, prompt: str, min_objects: int) -> Scene:
    protocol, categories = participant.rules, group_of(participant)["categories"]
    return Scene.objects.create(
        holder=participant.holder,
        vocabulary=sorted({*categories, prompt} - {""}) or None,
        method=protocol.method,
        model_id=protocol.model_id,
        graph_id=protocol.graph_id,
        live_labels=protocol.live_labels,
        grouping=protocol.grouping and not prompt,
        prompt=prompt,
        min_objects=1 if prompt else min_objects,
        max_objects=1 if prompt else limits.OBJECTS_PER_SCENE,
        **CANVAS,
    )


def _reclaim(participant: Participant) -> None:
    if participant.status == Status.IDLE and participant.study:
        seats.release_idle(participant.study)
        if not seats.has_place(participant.study):
            raise Full
    participant.status = Status.ACTIVE


def _come_back(participant: Participant) -> None:
    """An idle participant's prompt may have been dealt to someone else, and its category filled."""
    _reclaim(participant)
    scene, study = participant.scene, participant.study
    prompt = scene.prompt if scene and participant.stage == Stage.TASKS else ""
    if scene and study and prompt and prompt not in seats.wanted(study, participant.rules):
        scene.delete()
        participant.scene = None
        _move_on(participant)
