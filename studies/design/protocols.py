"""Create a study, and change its protocol by adding versions."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError, Q
from django.utils.text import slugify

from scenes import assets
from scenes.models import Asset, Scene
from studies.design.conditions import balanced_orders
from studies.design.presets import PRESETS
from studies.languages.defaults import translated
from studies.locking import lock_study
from studies.models import Participant, Protocol, Study

SETTINGS = tuple(f.name for f in Protocol._meta.fields if f.name not in ("id", "study", "version", "created_at"))
"""What a version of the protocol says. A change to any of these makes the next version."""


@transaction.atomic
def create_study(owner: User, name: str, preset: str = "scenes", **settings: Any) -> Study:
    """`settings` are fields of `Protocol` that differ from the preset, such as `live_labels=True`."""
    return _create(Study(owner=owner, name=name), PRESETS[preset] | settings)


@transaction.atomic
def create_study_for_import(owner: User, name: str) -> Study:
    """It is closed, and has no task and no consent text: the people who drew its scenes never saw one of ours."""
    return _create(Study(owner=owner, name=name, is_open=False), {"kind": "none", "groups": [], "practice": False})


def _create(study: Study, settings: dict[str, Any]) -> Study:
    study.slug = free_slug(study.name)
    study.save()
    pinned = {"model": assets.default(Asset.Kind.MODEL), "graph": assets.default(Asset.Kind.GRAPH)}
    Protocol.objects.create(study=study, version=1, **translated(pinned | settings))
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
    current = lock_study(study).protocol()
    settings = settings_of(current)
    if settings | changes == settings:
        return current
    return Protocol.objects.create(study=study, version=current.version + 1, **translated(settings | changes))


@transaction.atomic
def delete_study(study: Study) -> None:
    """With its drawings, its previews, and the models and graphs that it learned unless something else uses them."""
    study = lock_study(study)
    learned = Asset.objects.filter(Q(pk__in=study.jobs.values("new_model")) | Q(pk__in=study.jobs.values("new_graph")))
    spare = list(learned.filter(bundled=False, activated_at=None))
    Scene.objects.filter(Q(trial__study=study) | Q(trial__protocol__study=study)).delete()
    Participant.objects.filter(study=None, protocol__study=study).delete()
    study.delete()
    for asset in spare:
        with suppress(ProtectedError):
            asset.delete()


def settings_of(protocol: Protocol) -> dict[str, Any]:
    return {name: getattr(protocol, name) for name in SETTINGS}


def group_orders(protocol: Protocol) -> list[list[int]]:
    """The orders to deal out."""
    count = len(protocol.groups)
    return balanced_orders(count) if protocol.order == Protocol.Order.BALANCED else [list(range(count))]
