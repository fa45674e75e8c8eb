"""Build a graph from annotated photos and sketched scenes, and propose a vocabulary from the same files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ink.errors import InputError
from ink.reading import read_scenes
from ink.scene import Scene
from relations.graph import COCO, RELATIONSHIPS, VISUAL_GENOME, Graph
from relations.photos import Photos
from relations.tables import PhotoNames, read_places


@dataclass(frozen=True)
class Inputs:
    visual_genome: Sequence[Path] = ()
    coco: Sequence[Path] = ()
    scenes: Sequence[Path] = ()
    names: Sequence[Path] = ()
    places: Sequence[Path] = ()
    """`names` and `places` are tables that extend the shipped ones."""

    def __post_init__(self) -> None:
        if not (self.visual_genome or self.coco or self.scenes):
            raise InputError("Name the files to count, with --visual-genome, --coco or --scenes.")
        for path in (*self.visual_genome, *self.coco, *self.scenes):
            path.stat()  # fail on a missing file before spending time on the others

    def photos(self) -> Iterator[tuple[str, Photos]]:
        for source, paths, read in (
            (VISUAL_GENOME, self.visual_genome, Photos.read_visual_genome),
            (COCO, self.coco, Photos.read_coco),
        ):
            photos = Photos()
            for path in dict.fromkeys(paths):
                read(photos, path)
            if paths:
                yield source, photos

    def sketches(self) -> Iterator[Scene]:
        for path in self.scenes:
            yield from read_scenes(path)


def build(inputs: Inputs, categories: Sequence[str], name: str, like: Graph) -> Graph:
    """A graph over `categories` and the scenes' further labels, with the default method's weights from `like`."""
    names = PhotoNames(inputs.names)
    start = Graph(name, tuple(categories), {}, like.weights, frozenset(), like.fitted_on, read_places(inputs.places))
    graph = start.with_scenes(inputs.sketches(), name)
    sources = dict(graph.sources)
    for source, photos in inputs.photos():
        sources[source], related = photos.count(names, graph.index)
        if related:
            sources[RELATIONSHIPS] = related
    if not any(len(counts.pairs) for counts in sources.values()):
        raise InputError("No picture holds two objects of known categories, so there is no relation to count.")
    return replace(graph, sources=sources)


def commonest_names(inputs: Inputs) -> Counter[str]:
    """In how many pictures each name occurs. Eitz and Hays chose their categories from the top of such a list."""
    names = PhotoNames(inputs.names)
    found = Counter(label for scene in inputs.sketches() for label in {o.label for o in scene.objects} if label)
    for _, photos in inputs.photos():
        found.update(photos.commonest(names))
    return found
