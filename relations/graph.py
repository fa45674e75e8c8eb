"""The relation graph: how often categories occur together in pictures, and in what layout. It is stored as one file."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ink.errors import InputError
from ink.scene import Scene
from relations.counts import Counts, Instances, sharing_a_picture
from relations.spatial import ATTRIBUTES

SHIPPED = Path(__file__).with_name("graph.npz")
FORMAT = 1
ARRAYS = ("present", "pairs", "together", "spatial")

RELATIONSHIPS, VISUAL_GENOME, COCO, SKETCHES = "relationships", "visual-genome", "coco", "sketches"
SOURCES = (RELATIONSHIPS, VISUAL_GENOME, COCO, SKETCHES)
"""In `RELATIONSHIPS` a pair has an annotated relation, as in the paper. Elsewhere it only shares a picture."""
PICTURES = {VISUAL_GENOME: "Visual Genome image", COCO: "COCO image", SKETCHES: "sketched scene"}

STRENGTH_SMOOTHING = 25  # pictures, added to Λ(u) and Λ(v) so that a pair seen once is not a strong one
TEMPERATURE = 0.3  # for a graph that has none fitted; it suits the shipped network
USUAL = 0.7  # the paper keeps the attributes that hold this often


def usual(shares: NDArray[np.floating]) -> NDArray[np.bool_]:
    return shares >= USUAL - 1e-6  # 7 of 10 in single precision is a little under 0.7


@dataclass(frozen=True)
class Neighbour:
    """A category that is seen with another. The attributes describe the neighbour: "above" means it is the upper."""

    category: str
    photos: int
    sketches: int
    relationships: int
    """Images with an annotated relation between the two: the paper's Λ(u, v)."""
    strength: float
    """The mean of the shares of each one's pictures that also hold the other, as in Eq. 1 but with no floor."""
    shares: dict[str, float]
    attributes: tuple[str, ...]
    """Those with a share of at least 70%."""


@dataclass(frozen=True, eq=False)
class Graph:
    name: str
    categories: tuple[str, ...]
    sources: Mapping[str, Counts]
    weights: Mapping[str, float]
    """The default method's weights, by term, and perhaps the `temperature`."""
    learned_from: frozenset[str] = frozenset()
    """Fingerprints of the scenes that were counted."""
    fitted_on: frozenset[str] = frozenset()
    """Fingerprints of the scenes that the weights were fitted on."""
    places: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each kind of place, the share of its pictures that are thought to hold each category."""
    _file: bytes | None = field(default=None, init=False, repr=False)

    @classmethod
    def load(cls, source: Path | bytes = SHIPPED) -> Self:
        data, where = (source, "The graph") if isinstance(source, bytes) else (source.read_bytes(), str(source))
        try:
            graph = cls._parse(data, where)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{where} is damaged, or is not a graph from `sketchweb relations`.") from error
        object.__setattr__(graph, "_file", data)  # so that the digest is the file's, whichever zlib wrote it
        return graph

    @classmethod
    def _parse(cls, data: bytes, where: str) -> Self:
        with np.lib.npyio.NpzFile(io.BytesIO(data)) as file:
            header = json.loads(file["header"].tobytes())
            if header["format"] != FORMAT:
                raise InputError(f"{where} has graph format {header['format']}; this release reads format {FORMAT}.")
            sources = {
                source: Counts(pictures, *(file[f"{source}/{array}"] for array in ARRAYS))
                for source, pictures in header["pictures"].items()
            }
        scenes = frozenset(header["learned_from"]), frozenset(header["fitted_on"])
        return cls(header["name"], tuple(header["categories"]), sources, header["weights"], *scenes, header["places"])

    def to_bytes(self) -> bytes:
        if self._file:
            return self._file
        header = {
            "format": FORMAT,
            "name": self.name,
            "categories": self.categories,
            "pictures": {source: counts.pictures for source, counts in self.sources.items()},
            "weights": self.weights,
            "learned_from": sorted(self.learned_from),
            "fitted_on": sorted(self.fitted_on),
            "places": self.places,
        }
        arrays = {
            f"{name}/{array}": getattr(counts, array) for name, counts in self.sources.items() for array in ARRAYS
        }
        file = io.BytesIO()
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        return file.getvalue()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()

    @cached_property
    def index(self) -> dict[str, int]:
        return {category: number for number, category in enumerate(self.categories)}

    @property
    def temperature(self) -> float:
        """What `paper-product` divides the network's logits by."""
        return self.weights.get("temperature", TEMPERATURE)

    def summary(self) -> str:
        """What was counted, such as "9,040 Visual Genome images and 864 sketched scenes"."""
        sizes = [(self.sources[name].pictures, noun) for name, noun in PICTURES.items() if name in self.sources]
        parts = [f"{size:,} {noun}{'s' * (size != 1)}" for size, noun in sizes] or ["no pictures"]
        return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))

    def seen_in(self, category: str) -> dict[str, int]:
        """How many photos and how many sketched scenes hold the category."""
        present = {name: int(counts.present[self.index[category]]) for name, counts in self.sources.items()}
        return {"photos": present.get(VISUAL_GENOME, 0) + present.get(COCO, 0), "sketches": present.get(SKETCHES, 0)}

    def neighbours(self, category: str) -> list[Neighbour]:
        """The other categories seen with this one, strongest first. Empty for a name that the graph lacks."""
        if category not in self.index:
            return []
        centre, size = self.index[category], len(self.categories)
        together = {name: np.zeros(size, np.int64) for name in SOURCES}
        held, present = np.zeros((size, len(ATTRIBUTES))), np.zeros(size)
        for name, counts in self.sources.items():
            rows = (counts.pairs[:, 1] == centre) & (counts.pairs[:, 0] != centre)
            together[name][counts.pairs[rows, 0]] = counts.together[rows]
            if name != RELATIONSHIPS:  # its images are counted under VISUAL_GENOME too
                held[counts.pairs[rows, 0]] += counts.attributes[rows]
                present += counts.present
        photos = together[VISUAL_GENOME] + together[COCO]
        total = photos + together[SKETCHES]
        found = []
        for other in np.flatnonzero(total).tolist():
            shares = held[other] / total[other]
            counted = int(photos[other]), int(together[SKETCHES][other]), int(together[RELATIONSHIPS][other])
            strength = float((total[other] / (present[[centre, other]] + STRENGTH_SMOOTHING)).mean())
            kept = tuple(ATTRIBUTES[number] for number in np.flatnonzero(usual(shares)))
            named = dict(zip(ATTRIBUTES, shares.tolist(), strict=True))
            found.append(Neighbour(self.categories[other], *counted, strength, named, kept))
        return sorted(found, key=lambda neighbour: -neighbour.strength)

    def with_scenes(self, scenes: Iterable[Scene], name: str) -> Self:
        """A graph that has also counted these scenes' labelled objects. A scene is never counted twice."""
        index, learned = dict(self.index), set(self.learned_from)
        rows: list[Sequence[float]] = []
        for scene in scenes:
            labelled = [(drawn.label, drawn.box) for drawn in scene.objects if drawn.label]
            if labelled and scene.fingerprint not in learned:
                learned.add(scene.fingerprint)
                rows += [(len(learned), index.setdefault(label, len(index)), *box) for label, box in labelled]
        sources = {source: counts.widened(len(index)) for source, counts in self.sources.items()}
        if rows:
            seen = Instances.from_rows(np.array(rows))
            counts = Counts.of(len(learned) - len(self.learned_from), seen, sharing_a_picture(seen), len(index))
            sources[SKETCHES] = sources[SKETCHES].plus(counts) if SKETCHES in sources else counts
        return replace(self, name=name, categories=tuple(index), sources=sources, learned_from=frozenset(learned))
