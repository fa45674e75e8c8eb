"""The kinds of task that a study can set. All that differs between them is here, or in a template of their name."""

import math
import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any, ClassVar

from cachetools import LRUCache, cached
from django.db.models import QuerySet
from django.utils.translation import gettext, ngettext
from msgspec import structs

from scenes.rules import Rules
from studies.design.conditions import Condition, condition_orders, conditions_of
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


class Scenes(TaskType):
    """Scenes of several labelled objects, in groups such as "home" and "street view" (Zhang et al.)."""

    settings = (*DRAWING_SETTINGS, *SCENE_SETTINGS, "order")
    trial_noun = "scene"

    def next_trial(self, participant: Participant, group: Group) -> TrialPlan:
        condition = self.turns(participant)[0].settled(self.protocol)
        return TrialPlan(self._rules(condition, vocabulary=group.vocabulary()), condition=condition.name)

    def practice_trial(self, participant: Participant, group: Group) -> TrialPlan:
        return TrialPlan(self._practice_rules(participant, vocabulary=group.vocabulary()))

    def seconds_a_trial(self) -> int:
        """Two minutes for three objects. Zhang et al. saw most scenes finished within three."""
        return 30 + 30 * self.protocol.min_objects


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
        """One of the emptiest categories, in its condition and then in all, that this person has not drawn.

        As with the cap, the newest quota holds.
        """
        condition = self.turns(participant)[0].settled(self.protocol)
        filled, in_condition = dict.fromkeys(group.categories, 0), Counter[str]()
        if study := participant.study:
            filled = quotas.unfilled(study, self.quota() | task_of(study.protocol()).quota())
            if condition.name:
                in_condition.update(dict(quotas.drawings(study, condition.name, by="prompt")))
        drawn = set(participant.trials.filter(practice=False).values_list("prompt", flat=True))
        if not (left := [name for name in group.categories if name in filled and name not in drawn]):
            return None
        prompt = min(left, key=lambda name: (in_condition[name], filled[name], random.random()))
        rules = self._rules(condition, prompt=prompt, vocabulary=group.vocabulary(prompt))
        return TrialPlan(rules, prompt, condition.name)

    def practice_trial(self, participant: Participant, group: Group) -> TrialPlan:
        """Where possible something that the study does not ask for, so that no category gets a rehearsal."""
        unasked = (name for name in ("star", "sun", "moon") if name not in group.categories)
        prompt = next(unasked, group.categories[0])
        return TrialPlan(self._practice_rules(participant, prompt=prompt, vocabulary=group.vocabulary(prompt)), prompt)

    def quota(self) -> dict[str, int]:
        return dict.fromkeys(self.groups[0].categories, self.protocol.quota or 0)

    def seconds_a_trial(self) -> int:
        return 45


class ListedPrompts(TaskType):
    """One row of a prompt list at a time, until each has its quota in each of its conditions. It has one group."""

    settings = (*DRAWING_SETTINGS, *SCENE_SETTINGS, "order", "quota", "image_place", "view_seconds")
    takes_prompt_list = True
    trial_noun = "drawing"
    quota_noun = "prompt"

    @cached_property
    def groups(self) -> list[Group]:
        """Nobody gets a prompt twice, so there are no more trials than prompts in a person's conditions."""
        [group] = super().groups
        counts = [count for names in self._allocations if (count := self._count(names))] or [self._count([]) or 1]
        return [replace(group, fewest=min(counts), most=max(counts))]

    def groups_of(self, participant: Participant) -> list[Group]:
        [group] = self.groups
        if group.fewest == group.most:
            return self.groups
        count = min(self._count([each.name for each in self.turns(participant)]) or group.most, group.most)
        return [replace(group, fewest=count, most=count)]

    @cached_property
    def _allocations(self) -> set[frozenset[str]]:
        """The sets of conditions that one person can have."""
        return set(map(frozenset, condition_orders(self.protocol)))

    def _count(self, conditions: Collection[str]) -> int:
        """How many trials someone with these conditions gets."""
        most, listed = self.protocol.groups[0]["most"], self.protocol.prompts
        if not (listed and listed.conditions):
            return min(most, listed.size) if listed else most
        return min(most, self._prompt_count(frozenset(conditions)))

    @cached(
        LRUCache(1024), lambda self, names: (self.protocol.prompts.pk, self.protocol.prompts.created_at, names), Lock()
    )
    def _prompt_count(self, conditions: frozenset[str]) -> int:
        """Every step of every participant asks, and a list never changes."""
        return self._prompts_in(conditions).values("key").distinct().count()

    def _prompts_in(self, conditions: Collection[str]) -> QuerySet[Prompt]:
        names, listed = {name.lower() for name in conditions}, self.protocol.prompts
        spellings = [name for name in listed.conditions if name.lower() in names] if listed else []
        return self._prompts().filter(condition__in=["", *spellings]).order_by()

    def trials_in(self, condition: Condition) -> list[Condition]:
        rows = self._prompts().filter(pk__in=self.rows_for(condition.name).values()).order_by()
        times = rows.values("view_seconds", "draw_seconds").distinct()
        return [condition.settled(self.protocol, Prompt(**own)) for own in times] or super().trials_in(condition)

    def _prompts(self) -> QuerySet[Prompt]:
        return Prompt.objects.filter(prompt_list=self.protocol.prompts_id or 0).order_by("row")

    @cached_property
    def _rows(self) -> list[tuple[int, str, str]]:
        return list(self._prompts().values_list("pk", "key", "condition"))

    def rows_for(self, condition: str) -> dict[str, int]:
        """Each row's key and its primary key, in the table's order. A row that names no condition is for all."""
        name, found = condition.lower(), {}
        for pk, key, own in self._rows:
            if (own and own.lower() == name) or not (own or key in found):
                found[key] = pk
        return found

    def _wants_any(self, study: Study | None, condition: str, without: Participant | None = None) -> bool:
        """Whether `_wanted` has anything, asked without fetching the list."""
        rows = self._prompts_in([condition])
        if study and (quota := study.protocol().quota):
            if study.trials.filter(condition=condition).count() < quota * rows.values("key").distinct().count():
                return True  # too few trials to fill it, however they are spread
            counts = quotas.drawings(study, condition, by="prompt_key", without=without)
            rows = rows.exclude(key__in=counts.filter(count__gte=quota).values("prompt_key"))
        return rows.exists()

    def _wanted(self, study: Study | None, condition: str) -> dict[str, int]:
        """The prompts below the newest quota in this condition, each with its count of drawings."""
        counts = dict(quotas.drawings(study, condition, by="prompt_key")) if study else {}
        quota = (study and study.protocol().quota) or math.inf
        return {key: count for key in self.rows_for(condition) if (count := counts.get(key, 0)) < quota}

    def next_trial(self, participant: Participant, group: Group) -> TrialPlan | None:
        """In the condition whose turn it is, except that a fixed order follows the table wherever that leads."""
        drawn = set(participant.trials.values_list("prompt_key", flat=True))
        order, choices = self.protocol.order, []
        for turn, condition in enumerate(self.turns(participant)):
            left = {key: n for key, n in self._wanted(participant.study, condition.name).items() if key not in drawn}
            rows = self.rows_for(condition.name)
            if left and order == Protocol.Order.FIXED:
                choices.append((min(rows[key] for key in left), turn, condition))
            elif left:
                most = min(left.values()) if order == Protocol.Order.BALANCED else math.inf
                return self._plan(group, rows[random.choice([key for key in left if left[key] <= most])], condition)
        return self._plan(group, *min(choices)[::2]) if choices else None

    def _plan(self, group: Group, key: int, condition: Condition) -> TrialPlan:
        row = Prompt.objects.get(pk=key)
        condition = condition.settled(self.protocol, row)
        rules = self._rules(condition, prompt=row.label, vocabulary=group.vocabulary(row.label))
        return TrialPlan(rules, str(row), condition.name, row=row, view_seconds=condition.view_seconds)

    def has_first_trial(self, participant: Participant, conditions: list[str]) -> bool:
        return any(self._wants_any(participant.study, name) for name in conditions)

    def practice_trial(self, participant: Participant, group: Group) -> TrialPlan:
        """Anything they like, so that no prompt is used up. They label it only if some prompt asks them to."""
        rows = self._prompts()
        alone = {} if rows.filter(label="").exists() else {"one_object": True, "grouping": False, "labelling": "off"}
        return TrialPlan(self._practice_rules(participant, vocabulary=group.vocabulary(), **alone))

    def drawings_wanted(self) -> int:
        return (self.protocol.quota or 0) * sum(len(self.rows_for(name)) for name in self.conditions)

    def people_wanted(self) -> int:
        """Each allocation needs its own people, and one for every drawing of its most wanted prompt."""
        quota, people = self.protocol.quota or 0, 0
        for names in self._allocations:
            if quota and (cells := Counter(key for name in names for key in self.rows_for(name))):
                people += max(math.ceil(quota * cells.total() / (self._count(names) or 1)), quota * max(cells.values()))
        return people

    def is_filled(self, study: Study, without: Participant | None = None) -> bool:
        return not any(self._wants_any(study, name, without) for name in self.conditions)

    def surplus(self, study: Study) -> set[int]:
        return quotas.surplus_of_prompts(study, self.protocol.quota) if self.protocol.quota else set()

    def seconds_a_trial(self) -> int:
        return 30 + 30 * self.protocol.min_objects

    def _sample_trials(self) -> list[Condition]:
        rows = self._prompts()[:100]
        return [
            condition.settled(self.protocol, row)
            for row in rows
            for condition in self.conditions.values()
            if row.condition.lower() in ("", condition.name.lower())
        ] or super()._sample_trials()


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


TASK_TYPES: dict[str, type[TaskType]] = {
    "scenes": Scenes,
    "objects": SingleObjects,
    "prompts": ListedPrompts,
    "none": NoTask,
}
"""By the protocol's `kind`."""


def task_of(protocol: Protocol) -> TaskType:
    return TASK_TYPES[protocol.kind](protocol)
