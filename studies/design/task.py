"""What every task type supplies, and what they share."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from django.utils.translation import gettext, ngettext
from msgspec import structs

from scenes.rules import Rules
from studies.design.conditions import Condition, conditions_of
from studies.languages.active import Language
from studies.models import Allocation, Participant, Prompt, Protocol, Study
from studies.participation import quotas

SECONDS_TO_START = 180
RECOGNITION_SETTINGS = ("method", "model", "graph")
DRAWING_SETTINGS = (
    *("instructions", "consent", "practice", "live_labels"),
    *("draw_seconds", "tools", "assignment", *RECOGNITION_SETTINGS),
    *("min_ink", "classroom", "language", "children"),
)
SCENE_SETTINGS = ("min_objects", "grouping", "labelling", "own_labels")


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

    def vocabulary(self, label: str = "") -> tuple[str, ...] | None:
        """With the label that a prompt asks for. None: all that the model knows."""
        return tuple(sorted({*self.categories, label} - {""})) if self.categories else None


@dataclass(frozen=True)
class TrialPlan:
    """A trial before it is dealt."""

    rules: Rules | None
    """Those of its scene. None: nothing is drawn, and the trial gets no scene."""
    prompt: str = ""
    condition: str = ""
    seconds: float | None = None
    """For a trial with no scene, the time from dealing it to its deadline. A scene's time is in its rules."""
    row: Prompt | None = None
    view_seconds: float | None = None


class TaskType(ABC):
    """One version of a protocol, read as a task. No method here writes anything."""

    settings: ClassVar[tuple[str, ...]]
    """The protocol's fields that the study's form offers, besides groups, conditions and questions."""
    takes_participants: ClassVar[bool] = True
    takes_prompt_list: ClassVar[bool] = False
    trial_noun: ClassVar[str] = "trial"
    quota_noun: ClassVar[str] = "category"

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    @cached_property
    def groups(self) -> list[Group]:
        return [Group(**group) for group in self.protocol.groups]

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        return {condition.name: condition for condition in conditions_of(self.protocol)}

    def groups_of(self, participant: Participant) -> list[Group]:
        """With the counts that hold for this person."""
        return self.groups

    def trials_in(self, condition: Condition) -> list[Condition]:
        """The settled forms that a condition takes."""
        return [condition.settled(self.protocol)]

    def turns(self, participant: Participant) -> list[Condition]:
        """This person's conditions, the one whose turn it is first. All of them, until they are allocated some."""
        own = self.protocol.conditions and Allocation.objects.filter(participant=participant).first()
        if not own:
            return list(self.conditions.values())
        had = Counter(participant.trials.filter(practice=False).values_list("condition", flat=True))
        return [self.conditions[name] for name in sorted(own.conditions, key=had.__getitem__)]

    @abstractmethod
    def next_trial(self, participant: Participant, group: Group) -> TrialPlan | None:
        """None if the group has nothing left for this person."""

    def has_first_trial(self, participant: Participant, conditions: list[str]) -> bool:
        """Whether someone who is allocated these conditions would get anything to do."""
        return any(self.next_trial(participant, group) for group in self.groups)

    def practice_trial(self, participant: Participant, group: Group) -> TrialPlan | None:
        return None

    def quota(self) -> dict[str, int]:
        """How many drawings of each category the study wants. Empty if it takes any number."""
        return {}

    def drawings_wanted(self) -> int:
        return sum(self.quota().values())

    def people_wanted(self) -> int:
        """About how many it takes to fill every quota."""
        return math.ceil(self.drawings_wanted() / (self.trial_counts()[1] or 1))

    def is_filled(self, study: Study, without: Participant | None = None) -> bool:
        """Whether the drawings that are kept or being made meet every quota. `without` is giving up their seat."""
        return bool(self.quota()) and not quotas.unfilled(study, self.quota(), without)

    def surplus(self, study: Study) -> set[int]:
        """The kept trials that add nothing to any quota."""
        return quotas.surplus(study, self.quota())

    @abstractmethod
    def seconds_a_trial(self) -> int:
        """A rule of thumb."""

    def trial_counts(self) -> tuple[int, int]:
        """The fewest and the most trials of one participant."""
        return sum(group.fewest for group in self.groups), sum(group.most for group in self.groups)

    def duration(self) -> str:
        """How long taking part takes, such as "45 to 59 minutes"."""
        seconds = self._mean_seconds()
        fewest, most = (math.ceil((SECONDS_TO_START + count * seconds) / 60) for count in self.trial_counts())
        if most > fewest:
            return gettext("%(fewest)d to %(most)d minutes") % {"fewest": fewest, "most": most}
        return ngettext("%(count)d minute", "%(count)d minutes", most) % {"count": most}

    def _mean_seconds(self) -> float:
        """A time limit takes the place of the rule of thumb, unless it is generous."""
        usual, trials = self.seconds_a_trial(), self._sample_trials()
        return sum((t.view_seconds or 0) + min(t.draw_seconds or usual, 3 * usual) for t in trials) / len(trials)

    def _sample_trials(self) -> list[Condition]:
        return [condition.settled(self.protocol) for condition in self.conditions.values()]

    def estimate(self) -> str:
        """What the study's form says about the work that it asks for."""
        if self.protocol.classroom:
            return "For a class: no consent is asked."
        fewest, most = self.trial_counts()
        words = f"{_span(fewest, most)} {self.trial_noun}{'s' * (most != 1)} a person: about {self.duration()}."
        if people := self.people_wanted():
            words += f" Filling every {self.quota_noun} takes about {people:,} {'person' if people == 1 else 'people'}."
        return words

    def _rules(self, condition: Condition, **particular: Any) -> Rules:
        """Those that follow from the protocol and a settled condition, with what is particular to the trial."""
        protocol = self.protocol
        common: dict[str, Any] = {
            "live_labels": condition.live_labels,
            "tools": tuple(condition.tools or ()),
            "seconds": condition.draw_seconds,
            "grouping": protocol.grouping,
            "min_objects": protocol.min_objects,
            "labelling": protocol.labelling,
            "own_labels": protocol.own_labels,
            "min_ink": protocol.min_ink,
            "children": protocol.children,
            "one_object": protocol.labelling == Protocol.Labelling.OFF and not protocol.grouping,
        }
        if particular.get("prompt"):
            common |= {"grouping": False, "min_objects": 1, "max_objects": 1, "own_labels": False}
        rules = Rules(**common | particular)
        return structs.replace(rules, display_names=self._display_names(rules))

    def _display_names(self, rules: Rules) -> dict[str, str]:
        """Only those that the scene can show, since every scene stores its own."""
        names = Language.of(self.protocol).names
        if not (rules.can_label or rules.live_labels):
            shown: tuple[str, ...] | None = (rules.prompt,)
        else:
            shown = None if rules.own_labels else rules.vocabulary
        return names if shown is None else {name: names[name] for name in shown if name in names}

    def _practice_rules(self, participant: Participant, **particular: Any) -> Rules:
        """Those of the person's first trial, with one object and no clock."""
        condition = self.turns(participant)[0].settled(self.protocol)
        return self._rules(condition, **particular, min_objects=1, seconds=None)


def _span(low: int, high: int) -> str:
    return f"{low} to {high}" if high > low else str(low)
