"""Gives each participant their conditions.

Only those who hold a seat are counted, so the next newcomer takes the place of someone who dropped out.
"""

import random
from collections import Counter

from studies.design.conditions import condition_orders
from studies.design.task import TaskType
from studies.models import Allocation, Participant
from studies.participation import seats


def allocate(participant: Participant, task: TaskType) -> None:
    """At random among the least used that have a trial left. Needs the study's lock.

    The allocation stands once they have been dealt a trial. Until then it is made again if its prompts have run out.
    """
    if not task.protocol.conditions:
        return
    own = Allocation.objects.filter(participant=participant).first()
    if own and (
        participant.trials.filter(practice=False).exists() or task.has_first_trial(participant, own.conditions)
    ):
        return
    others = seats.seated(participant.study, participant) if participant.study else []
    used = Counter(map(tuple, Allocation.objects.filter(participant__in=others).values_list("conditions", flat=True)))
    orders = sorted(condition_orders(task.protocol), key=lambda names: (used[tuple(names)], random.random()))
    chosen = next((names for names in orders if task.has_first_trial(participant, names)), orders[0])
    Allocation.objects.update_or_create(participant=participant, defaults={"conditions": chosen})
