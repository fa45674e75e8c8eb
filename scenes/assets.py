"""Models and relation graphs, versioned in PostgreSQL by the digest of their files."""

import hashlib
from functools import cache, lru_cache

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

import relations.graph
from classifier.model import Model, chosen_model, read_model
from ink.errors import InputError
from relations.graph import Graph
from scenes.models import Asset, Scene


def store(kind: str, data: bytes, *, activate: bool = False) -> Asset:
    """Keep a model or a graph. Activated, it labels every scene that has not pinned its own."""
    loaded = Model.load(data) if kind == Asset.Kind.MODEL else Graph.load(data)
    described = {"kind": kind, "name": loaded.name, "categories": list(loaded.categories), "data": data}
    asset = Asset.objects.get_or_create(digest=loaded.digest, defaults=described)[0]
    if activate:
        asset.activated_at = timezone.now()
        asset.save(update_fields=["activated_at"])
    return asset


@transaction.atomic
def store_bundled() -> None:
    """Make the chosen model and the shipped graph the defaults, which an activated one overrides."""
    files = {Asset.Kind.MODEL: read_model(chosen_model()), Asset.Kind.GRAPH: relations.graph.SHIPPED.read_bytes()}
    digests = [store(kind, data).digest for kind, data in files.items()]
    Asset.objects.update(bundled=Q(digest__in=digests))


def shipped_model(name: str) -> Asset:
    """`fast` or `full`, which is stored when it is first asked for."""
    return Asset.objects.filter(pk=shipped_digest(name)).first() or store(Asset.Kind.MODEL, read_model(name))


@cache
def shipped_digest(name: str) -> str:
    return hashlib.sha256(read_model(name)).hexdigest()


def default(kind: str) -> Asset:
    usable = Asset.objects.filter(Q(bundled=True) | Q(activated_at__isnull=False), kind=kind)
    asset = usable.order_by(F("activated_at").desc(nulls_last=True)).first()
    if asset is None:
        raise InputError(f"The database has no {kind} yet. `sketchweb up` stores the shipped one.")
    return asset


def vocabulary(scene: Scene) -> list[str]:
    """The labels that may be chosen in this scene."""
    return sorted(scene.rules.vocabulary or (scene.model or default(Asset.Kind.MODEL)).categories)


@lru_cache(maxsize=8)
def load_model(digest: str) -> Model:
    return Model.load(_data(digest))


@lru_cache(maxsize=8)
def load_graph(digest: str) -> Graph:
    return Graph.load(_data(digest))


def _data(digest: str) -> bytes:
    return bytes(Asset.objects.values_list("data", flat=True).get(digest=digest))
