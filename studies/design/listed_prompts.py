"""The task type that deals the rows of a prompt list."""

import math
import random
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from threading import Lock

from cachetools import LRUCache, cached
from django.db.models import QuerySet

from studies.design.conditions import Condition, condition_orders
from studies.design.task import DRAWING_SETTINGS, SCENE_SETTINGS, Group, TaskType, TrialPlan
from studies.models import Participant, Prompt, Protocol, Study
from studies.participation import quotas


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
