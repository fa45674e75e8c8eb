"""The kinds of task that a study can set. All that differs between them is here, or in a template of their name."""

import math
import random
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from scenes.rules import Rules
from studies.models import Participant, Protocol
from studies.participation import quotas

SECONDS_TO_START = 180
RECOGNITION_SETTINGS = ("method", "model", "graph")
DRAWING_SETTINGS = ("instructions", "consent", "practice", "live_labels", *RECOGNITION_SETTINGS)


@dataclass(frozen=True)
class Group:
    """A run of trials of one sort. A participant does at least `fewest` of them, and may go on to `most`."""

    name: str
    categories: list[str]
    fewest: int
    most: int

    @property
    def title(self) -> str:
        return self.name.replace("-", " ")


@dataclass(frozen=True)
class TrialPlan:
    """A trial before it is dealt."""

    rules: Rules | None
    """Those of its scene. None: nothing is drawn, and the trial gets no scene."""
    prompt: str = ""
    condition: str = ""
    seconds: float | None = None
    """The time from dealing it to its deadline."""


class TaskType(ABC):
    """One version of a protocol, read as a task. No method here writes anything."""

    settings: ClassVar[tuple[str, ...]]
    """The protocol's fields that the study's form offers, besides groups and questions."""
    takes_participants: ClassVar[bool] = True
    trial_noun: ClassVar[str] = "trial"

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    @cached_property
    def groups(self) -> list[Group]:
        return [Group(**group) for group in self.protocol.groups]

    @abstractmethod
    def next_trial(self, participant: Participant, group: Group) -> TrialPlan | None:
        """None if the group has nothing left for this person."""

    def practice_trial(self, group: Group) -> TrialPlan | None:
        return None

    def quota(self) -> dict[str, int]:
        """How many drawings of each category the study wants. Empty if it takes any number."""
        return {}

    @abstractmethod
    def seconds_a_trial(self) -> int:
        """A rule of thumb."""

    def trial_counts(self) -> tuple[int, int]:
        """The fewest and the most trials of one participant."""
        return sum(group.fewest for group in self.groups), sum(group.most for group in self.groups)

    def duration(self) -> str:
        """How long taking part takes, such as "45 to 59 minutes"."""
        minutes = (math.ceil((SECONDS_TO_START + n * self.seconds_a_trial()) / 60) for n in self.trial_counts())
        return f"{_span(*minutes)} minutes"

    def estimate(self) -> str:
        """What the study's form says about the work that it asks for."""
        fewest, most = self.trial_counts()
        words = f"{_span(fewest, most)} {self.trial_noun}{'s' * (most != 1)} a person: about {self.duration()}."
        if wanted := sum(self.quota().values()):
            people = math.ceil(wanted / most)
            words += f" Filling every category takes about {people:,} {'person' if people == 1 else 'people'}."
        return words


def _span(low: int, high: int) -> str:
    return f"{low} to {high}" if high > low else str(low)


class Scenes(TaskType):
    """Scenes of several labelled objects, in groups such as "home" and "street view" (Zhang et al.)."""

    settings = (*DRAWING_SETTINGS, "order", "min_objects", "grouping")
    trial_noun = "scene"

    def next_trial(self, participant: Participant, group: Group) -> TrialPlan:
        return self._plan(group, self.protocol.min_objects)

    def practice_trial(self, group: Group) -> TrialPlan:
        return self._plan(group, 1)

    def seconds_a_trial(self) -> int:
        """Two minutes for three objects. Zhang et al. saw most scenes finished within three."""
        return 30 + 30 * self.protocol.min_objects

    def _plan(self, group: Group, min_objects: int) -> TrialPlan:
        vocabulary, protocol = tuple(sorted(group.categories)) or None, self.protocol
        return TrialPlan(Rules(vocabulary, protocol.live_labels, protocol.grouping, min_objects=min_objects))


class SingleObjects(TaskType):
    """One named object at a time, until each category has its quota (Eitz and Hays). It has one group."""

    settings = (*DRAWING_SETTINGS, "quota")
    trial_noun = "drawing"

    @cached_property
    def groups(self) -> list[Group]:
        """Nobody gets a category twice, so there are no more trials than categories."""
        [group] = super().groups
        count = min(group.most, len(group.categories))
        return [replace(group, fewest=count, most=count)]

    def next_trial(self, participant: Participant, group: Group) -> TrialPlan | None:
        """One of the emptiest categories that this person has not drawn. As with the cap, the newest quota holds."""
        filled = dict.fromkeys(group.categories, 0)
        if study := participant.study:
            filled = quotas.unfilled(study, self.quota() | task_of(study.protocol()).quota())
        drawn = set(participant.trials.filter(practice=False).values_list("prompt", flat=True))
        left = [name for name in group.categories if name in filled and name not in drawn]
        return self._plan(group, min(left, key=lambda name: (filled[name], random.random()))) if left else None

    def practice_trial(self, group: Group) -> TrialPlan:
        """Where possible something that the study does not ask for, so that no category gets a rehearsal."""
        unasked = (name for name in ("star", "sun", "moon") if name not in group.categories)
        return self._plan(group, next(unasked, group.categories[0]))

    def quota(self) -> dict[str, int]:
        return dict.fromkeys(self.groups[0].categories, self.protocol.quota)

    def seconds_a_trial(self) -> int:
        return 45

    def _plan(self, group: Group, prompt: str) -> TrialPlan:
        vocabulary = tuple(sorted({*group.categories, prompt}))
        return TrialPlan(Rules(vocabulary, self.protocol.live_labels, False, prompt, max_objects=1), prompt)


class NoTask(TaskType):
    """What a study has when it only holds imported scenes: a model and a graph, and nothing to ask of anyone."""

    settings = RECOGNITION_SETTINGS
    takes_participants = False

    def next_trial(self, participant: Participant, group: Group) -> None:
        return None

    def seconds_a_trial(self) -> int:
        return 0

    def estimate(self) -> str:
        return ""


TASK_TYPES: dict[str, type[TaskType]] = {"scenes": Scenes, "objects": SingleObjects, "none": NoTask}
"""By the protocol's `kind`."""


def task_of(protocol: Protocol) -> TaskType:
    return TASK_TYPES[protocol.kind](protocol)
