"""What moves a participant on: dealing trials, finishing them, and completing the study.

Each action names what it is about, and does nothing unless that is still the participant's next step. So a second
click or an old tab is harmless. Each returns the participant as they now are.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

import msgspec
from django.core.exceptions import ObjectDoesNotExist
from django.urls import reverse
from django.utils import timezone

from scenes.models import Scene
from studies.design.questions import wrongly_answered
from studies.design.task import TrialPlan
from studies.design.task_types import task_of
from studies.locking import locked
from studies.models import Participant, Protocol, Trial, new_token
from studies.participation import seats, timing
from studies.participation.allocation import allocate
from studies.participation.progress import (
    Progress,
    Step,
    came_too_late,
    is_asked,
    next_step,
    open_trial,
    owes_answers,
    progress_of,
)
from studies.participation.splits import split_of
from studies.review import quality

Stage, Status = Participant.Stage, Participant.Status
CANVAS = {"width": 1200, "height": 800}


def advance(participant: Participant) -> Participant:
    """Goes on after a submitted scene or a pause, up to the next thing that the participant has to do."""
    with _acting(participant) as participant:
        _advance(participant)
    return participant


def answer(participant: Participant, answers: dict[str, str], *, after: bool = False) -> Participant:
    """Takes the answers before the drawing, or those `after` it, once.

    They are kept even if the study has become full meanwhile.
    """
    from studies.participation import enrolment  # which starts people through this module

    with _acting(participant) as participant:
        if is_asked(participant, after=after):
            participant.answers = answers | participant.answers
            participant.stage = Stage.ANSWERED if after else Stage.PRACTICE
            if any(question.screens_out for question in wrongly_answered(participant.protocol, participant.answers)):
                enrolment.screen_out(participant)
        _advance(participant)
    return participant


def start_trial(participant: Participant, trial_id: int) -> Participant:
    """Starts the viewing or the drawing of a trial that waits for it. Starting again changes nothing."""
    with _acting(participant) as participant:
        upcoming = next_step(participant)
        if upcoming.step == Step.TRIAL:
            participant.trials.filter(pk=trial_id, started_at=None).update(started_at=timezone.now())
    return participant


def finish_trial(participant: Participant, trial_id: int) -> Participant:
    """Ends the practice, or a trial with no scene. Any other ends only when its scene is submitted."""
    with _acting(participant) as participant:
        trial = open_trial(participant)
        if trial and trial.pk == trial_id and (trial.practice or trial.scene is None):
            Trial.objects.filter(pk=trial.pk).update(finished_at=timezone.now())
        _advance(participant)
    return participant


def choose(participant: Participant, position: int, *, another: bool) -> Participant:
    """Answers the offer in the group at `position`: one more trial, or on to the next group."""
    with _acting(participant) as participant:
        progress = progress_of(participant)
        offered = progress.position == position and progress.enough_in_group and not open_trial(participant)
        if offered and not another:
            participant.position = position + 1
        _advance(participant, another=offered and another)
    return participant


def skip_extra(participant: Participant, trial_id: int) -> Participant:
    """Deletes an optional trial that was begun, at the participant's own wish, and goes on to the next group."""
    with _acting(participant) as participant:
        progress, trial = progress_of(participant), open_trial(participant)
        if trial and trial.pk == trial_id and progress.enough_in_group:
            trial.delete()
            participant.position = progress.position + 1
        _advance(participant)
    return participant


def record_submission(scene_id: UUID) -> None:
    """Finishes and measures the scene's trial, if it has one. The participant need not be there any more."""
    with suppress(ObjectDoesNotExist), locked(Participant.objects.get(trials__scene=scene_id)) as participant:
        _finish_submitted(participant)
        if participant.study:  # ink that was drawn in time may arrive after the server has submitted
            quality.measure_again(participant.study, participant.trials.filter(scene=scene_id, scene__timed_out=True))
        _complete_if_done(participant)


def media_address(participant: Participant, media_id: int) -> str:
    """Where this person's page gets an image or a sound of their open trial."""
    page = reverse("take-media", args=[participant.consented_protocol.study.code, participant.pseudonym])
    return f"{page}?file={media_id}"


@contextmanager
def _acting(participant: Participant) -> Iterator[Participant]:
    with locked(participant) as participant:
        participant.seen_at = timezone.now()
        participant.save(update_fields=["seen_at"])  # or their own long pause would cost them their seat
        if participant.study:
            seats.release_idle(participant.study)
        _finish_submitted(participant)
        yield participant


def _finish_submitted(participant: Participant) -> None:
    trial = open_trial(participant)
    if trial and trial.scene and (submitted_at := trial.scene.submitted_at):
        Trial.objects.filter(pk=trial.pk).update(finished_at=submitted_at)
        participant.seen_at = max(submitted_at, participant.seen_at or submitted_at)
        participant.save(update_fields=["seen_at"])
    if participant.study:
        quality.measure_finished(participant.study, participant.trials.all())


def _complete_if_done(participant: Participant) -> None:
    """Completing waits for questions after the drawing, but not for optional trials or a last click."""
    if participant.status in (Status.ACTIVE, Status.IDLE) and not owes_answers(participant):
        progress = progress_of(participant)
        if progress.required_done == progress.required and seats.claim(participant):
            participant.status, participant.completed_at = Status.COMPLETED, timezone.now()


def _advance(participant: Participant, *, another: bool = False) -> None:
    if not seats.claim(participant):
        return
    task = task_of(participant.consented_protocol)
    if participant.stage == Stage.QUESTIONS and not task.protocol.asks_before:
        participant.stage = Stage.PRACTICE
    if participant.stage != Stage.QUESTIONS:
        if came_too_late(participant):
            participant.status = Status.IDLE
            return
        allocate(participant, task)
    while True:
        _complete_if_done(participant)
        upcoming = next_step(participant)
        group = upcoming.progress.group
        due = upcoming.step == Step.CONTINUE or (upcoming.step == Step.OFFER and another)
        if not due or upcoming.trial or group is None:
            return
        if participant.stage == Stage.PRACTICE:
            practised, _ = participant.trials.filter(practice=True).delete()
            if not practised and task.protocol.practice and (plan := task.practice_trial(participant, group)):
                _deal(participant, upcoming.progress, plan, practice=True)
            else:
                participant.stage = Stage.TRIALS
        elif plan := task.next_trial(participant, group):
            _deal(participant, upcoming.progress, plan)
        else:
            participant.position, another = upcoming.progress.position + 1, False


def _deal(participant: Participant, progress: Progress, plan: TrialPlan, *, practice: bool = False) -> None:
    protocol, group = participant.consented_protocol, progress.groups[progress.position].name
    scene, row = None, plan.row
    if rules := plan.rules:
        if row and row.image_id and protocol.image_place == Protocol.ImagePlace.UNDER:
            rules = msgspec.structs.replace(rules, underlay=media_address(participant, row.image_id))
        scene = Scene.objects.create(access_key=participant.access_key, rules=rules, **protocol.recognition, **CANVAS)
    study = None if practice else participant.study
    participant.trials.create(
        study=study,
        protocol=protocol,
        scene=scene,
        practice=practice,
        name=f"{participant.pseudonym}-{new_token()[:8]}",
        group=group,
        position=None if practice else progress.finished.total() + 1,
        prompt=plan.prompt,
        prompt_row=row,
        prompt_key=row.key if row else "",
        condition=plan.condition,
        view_seconds=plan.view_seconds,
        started_at=None if timing.waits_for_start(plan, protocol) else timezone.now(),
        deadline=None if plan.seconds is None else timezone.now() + timedelta(seconds=plan.seconds),
        split=split_of(progress.finished_in_group, study.seed if study else 0, participant.pseudonym, group),
    )
