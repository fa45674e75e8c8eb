"""Where a participant is, and what they do next. Nothing here writes, so any page may ask."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from studies.design.task import Group
from studies.design.task_types import task_of
from studies.models import Participant, Trial
from studies.participation import seats

Stage, Status = Participant.Stage, Participant.Status


class Step(Enum):
    QUESTIONS = auto()
    CLOSING_QUESTIONS = auto()
    """Those after the drawing."""
    TRIAL = auto()
    """Work on the trial that is open."""
    OFFER = auto()
    """They have done enough in this group, and choose between one more trial and going on."""
    CONTINUE = auto()
    """A trial must be dealt or a seat taken first, which only `flow.advance` does."""
    FULL = auto()
    """The study has no seat or no trial for them, for now."""
    COMPLETED = auto()
    DISCARDED = auto()
    WITHDRAWN = auto()
    SCREENED_OUT = auto()


@dataclass(frozen=True)
class Progress:
    groups: list[Group]
    """In the order that this person gets them."""
    finished: Counter[str]
    """Their finished trials, by the group's name. The practice is not among them."""
    position: int
    """How many groups are behind them."""

    @property
    def group(self) -> Group | None:
        return self.groups[self.position] if self.position < len(self.groups) else None

    @property
    def finished_in_group(self) -> int:
        return self.finished[self.group.name] if self.group else 0

    @property
    def enough_in_group(self) -> bool:
        return self.group is not None and self.finished_in_group >= self.group.fewest

    @property
    def required(self) -> int:
        return sum(group.fewest for group in self.groups)

    @property
    def required_done(self) -> int:
        """A group that is behind them counts in full, even if it ran out of trials."""
        left = sum(max(0, group.fewest - self.finished[group.name]) for group in self.groups[self.position :])
        return self.required - left


@dataclass(frozen=True)
class NextStep:
    step: Step
    progress: Progress
    trial: Trial | None
    """The one that is open, if any."""


def progress_of(participant: Participant) -> Progress:
    all_groups = task_of(participant.consented_protocol).groups_of(participant)
    groups = [all_groups[index] for index in participant.order]
    finished = Counter(
        participant.trials.filter(practice=False).exclude(finished_at=None).values_list("group", flat=True)
    )
    position = participant.position
    while position < len(groups) and finished[groups[position].name] >= groups[position].most:
        position += 1
    return Progress(groups, finished, position)


def open_trial(participant: Participant) -> Trial | None:
    return participant.trials.filter(finished_at=None).select_related("scene").first()


def next_step(participant: Participant) -> NextStep:
    """What this person does next. Every page shows it and every action checks it."""
    progress, trial = progress_of(participant), open_trial(participant)
    if participant.status == Status.WITHDRAWN:
        step = Step.WITHDRAWN
    elif participant.status == Status.SCREENED_OUT:
        step = Step.SCREENED_OUT
    elif participant.discarded and participant.status != Status.COMPLETED:
        step = Step.DISCARDED
    elif participant.status == Status.IDLE:
        step = Step.CONTINUE if seats.has_seat_for(participant) and not came_too_late(participant) else Step.FULL
    elif participant.stage == Stage.QUESTIONS:
        step = Step.QUESTIONS
    elif trial:
        step = Step.CONTINUE if trial.scene and trial.scene.submitted_at else Step.TRIAL
    elif progress.enough_in_group:
        step = Step.OFFER
    elif progress.group is None and owes_answers(participant):
        step = Step.CLOSING_QUESTIONS
    elif participant.status == Status.COMPLETED and progress.group is None:
        step = Step.COMPLETED
    else:
        step = Step.CONTINUE
    return NextStep(step, progress, trial)


def owes_answers(participant: Participant) -> bool:
    """Whether questions after the drawing still stand between them and completing."""
    return participant.stage != Stage.ANSWERED and participant.consented_protocol.asks_after


def is_asked(participant: Participant, *, after: bool) -> bool:
    """Whether it is the turn of the questions before the drawing, or of those `after` it, with a seat or without."""
    if participant.status not in (Status.ACTIVE, Status.IDLE):
        return False
    if after:
        return owes_answers(participant) and progress_of(participant).group is None
    return participant.stage == Stage.QUESTIONS


def came_too_late(participant: Participant) -> bool:
    """Whether they have not been dealt one trial, and none is left. Such a person cannot complete."""
    if participant.trials.filter(practice=False).exists():
        return False
    task = task_of(participant.consented_protocol)
    return not task.has_first_trial(participant, list(task.conditions))
