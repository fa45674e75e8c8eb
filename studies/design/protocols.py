"""Create a study, and change its protocol by adding versions."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError, Q
from django.utils.text import slugify

from scenes import assets
from scenes.models import Asset, Scene
from studies.design.presets import PRESETS
from studies.models import Participant, Protocol, Study

RULES = (
    *("kind", "groups", "order", "min_objects", "quota", "instructions", "consent", "questions", "practice"),
    *("live_labels", "grouping", "method", "model", "graph"),
)

# Seconds. With three objects a scene comes to two minutes; Zhang et al. saw most finished within three.
PACE = {"start": 180, "scene": 30, "object": 30, "prompt": 45}


def lock(study: Study) -> Study:
    """Holds off whoever else would hand out the study's places, prompts or versions, until the transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


@transaction.atomic
def create_study(owner: User, name: str, preset: str = "scenes", **rules: Any) -> Study:
    """`rules` are fields of `Protocol` that differ from the preset, such as `live_labels=True`."""
    study = Study.objects.create(owner=owner, name=name, slug=free_slug(name))
    pinned = {"model": assets.default(Asset.Kind.MODEL), "graph": assets.default(Asset.Kind.GRAPH)}
    Protocol.objects.create(study=study, version=1, **(pinned | PRESETS[preset] | rules))
    return study


def free_slug(name: str) -> str:
    stem = slug = slugify(name, allow_unicode=True)[:60].strip("-") or "study"
    taken = {"new", *Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True)}
    number = 1
    while slug in taken:
        number += 1
        slug = f"{stem}-{number}"
    return slug


@transaction.atomic
def revise(study: Study, **changes: Any) -> Protocol:
    """Adds a version if anything differs. People who have started finish under the version they consented to."""
    current = lock(study).protocol()
    rules = rules_of(current)
    if rules | changes == rules:
        return current
    return Protocol.objects.create(study=study, version=current.version + 1, **(rules | changes))


@transaction.atomic
def delete_study(study: Study) -> None:
    """With its drawings, its previews, and the models and graphs that it learned unless something else uses them."""
    learned = Asset.objects.filter(Q(pk__in=study.jobs.values("new_model")) | Q(pk__in=study.jobs.values("new_graph")))
    spare = list(learned.filter(bundled=False, activated_at=None))
    Scene.objects.filter(entry__study=study).delete()
    Participant.objects.filter(study=None, protocol__study=study).delete()
    study.delete()
    for asset in spare:
        with suppress(ProtectedError):
            asset.delete()


def rules_of(protocol: Protocol) -> dict[str, Any]:
    return {name: getattr(protocol, name) for name in RULES}


def minutes(protocol: Protocol) -> tuple[int, int]:
    """How long taking part takes, for the fewest scenes and for the most."""
    each = PACE["prompt"] if protocol.prompted else PACE["scene"] + PACE["object"] * protocol.min_objects
    fewest, most = (sum(group[end] for group in protocol.groups) for end in ("fewest", "most"))
    if protocol.prompted:
        fewest = most = min(most, len(protocol.groups[0]["categories"]))
    return -(-(PACE["start"] + fewest * each) // 60), -(-(PACE["start"] + most * each) // 60)


def group_orders(protocol: Protocol) -> list[list[int]]:
    """The orders to deal out. Balanced is a Williams design: each group takes each place, and follows each other
    group, equally often."""
    count = len(protocol.groups)
    if protocol.order == Protocol.Order.FIXED:
        return [list(range(count))]
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    rows = [[(group + shift) % count for group in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 else rows
