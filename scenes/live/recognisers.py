"""The recogniser for a scene's settings. Models and graphs stay loaded between scenes."""

from functools import lru_cache
from threading import Lock

from cachetools import TTLCache, cached

from classifier.full import FullModel
from recognition.recogniser import Recogniser
from scenes import assets
from scenes.live.second_look import LiveModel
from scenes.models import Asset


def recogniser(
    model: str | None,
    graph: str | None,
    method: str,
    vocabulary: tuple[str, ...] | None,
    *,
    prompt: str = "",
    live: bool = True,
) -> Recogniser:
    """A `live` one takes no second look itself, and uses those that have arrived.

    With no vocabulary, a model that ranks any name also ranks the `prompt`.
    """
    model, graph = model or default_digest(Asset.Kind.MODEL), graph or default_digest(Asset.Kind.GRAPH)
    if prompt and vocabulary is None and (known := assets.load_model(model).knowing([prompt])).by_name:
        vocabulary = known.categories
    return _recogniser(model, graph, method, vocabulary, live)


@cached(TTLCache(maxsize=2, ttl=1), lock=Lock())
def default_digest(kind: str) -> str:
    return assets.default(kind).digest


@lru_cache(maxsize=64)
def _recogniser(digest: str, graph: str, method: str, vocabulary: tuple[str, ...] | None, live: bool) -> Recogniser:
    model = assets.load_model(digest)
    classifier = LiveModel(model) if live and isinstance(model, FullModel) else model
    return Recogniser(classifier, assets.load_graph(graph), method, vocabulary)
