"""The kinds of task that a study can set. All that differs between them is in their classes and templates."""

import random
from collections import Counter
from dataclasses import replace
from functools import cached_property

from studies.design.listed_prompts import ListedPrompts
from studies.design.task import DRAWING_SETTINGS, RECOGNITION_SETTINGS, SCENE_SETTINGS, Group, TaskType, TrialPlan
from studies.models import Participant, Protocol
from studies.participation import quotas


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
