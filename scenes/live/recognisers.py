"""The recogniser for a scene's settings. Models and graphs stay loaded between scenes."""

from functools import lru_cache
from threading import Lock

from cachetools import TTLCache, cached

from recognition.recogniser import Recogniser
from scenes import assets
from scenes.models import Asset


def recogniser(model: str | None, graph: str | None, method: str, vocabulary: tuple[str, ...] | None) -> Recogniser:
    return _recogniser(
        model or default_digest(Asset.Kind.MODEL), graph or default_digest(Asset.Kind.GRAPH), method, vocabulary
    )


@cached(TTLCache(maxsize=2, ttl=1), lock=Lock())
def default_digest(kind: str) -> str:
    return assets.default(kind).digest


@lru_cache(maxsize=64)
def _recogniser(model: str, graph: str, method: str, vocabulary: tuple[str, ...] | None) -> Recogniser:
    return Recogniser(assets.load_model(model), assets.load_graph(graph), method, vocabulary)
