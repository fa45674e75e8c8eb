"""The categories and scene types of Zhang et al.'s study, and vocabularies of one's own."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ink.errors import InputError
from ink.names import did_you_mean, normalise, parse_list
from ink.text import read_text


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


# The paper's own lists are not available. These are the labels that occur in its scenes of each type, so they suit
# a collection protocol and must not be used for scoring.
SCENE_TYPES: dict[str, tuple[str, ...]] = {
    "dining-room": _names(
        "apple, banana, basket, bread, cake, carrot, chair, cup, fork, knife, mug, oven, person, pizza, sandwich, "
        "spoon, table"
    ),
    "home": _names(
        "bed, book, candle, chair, clock, couch, cup, flower, key, mug, person, pillow, table, television, toilet, vase"
    ),
    "outdoor-activity": _names(
        "backpack, baseball, baseball bat, bucket, bush, cloud, hat, ladder, person, skateboard, tent, tree"
    ),
    "outdoor-nature": _names(
        "bear, bird, bridge, bush, cat, cloud, cow, dog, elephant, giraffe, horse, leaf, mountain, ocean, river, "
        "sheep, tree, zebra"
    ),
    "street-view": _names(
        "airplane, backpack, bench, bicycle, bird, bus, bush, car, cat, cloud, dog, fence, hat, helmet, house, "
        "ladder, person, skateboard, stairs, suitcase, train, tree, truck, umbrella"
    ),
    "workplace": _names(
        "book, camera, cell phone, chair, clock, computer, cup, eyeglasses, flower, keyboard, laptop, mouse, "
        "person, table, vase"
    ),
}

PAPER: tuple[str, ...] = tuple(sorted({name for names in SCENE_TYPES.values() for name in names}))


def read_vocabulary(source: str | Path) -> list[str] | None:
    """`all` (None: whatever the model knows), `paper`, or the path of a text file that lists categories."""
    if source == "all":
        return None
    if source == "paper":
        return list(PAPER)
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file. A vocabulary is `all`, `paper` or a file that lists categories")
    with path.open("rb") as file:
        text = read_text(str(path), file)
    names = parse_list("\n".join(line for line in text.splitlines() if not line.startswith("#")))
    if not names:
        raise InputError(f"{path}: lists no categories")
    return names


def known_only(names: Iterable[str], known: Collection[str]) -> list[str]:
    """The names, normalised. A misspelt one would quietly drop out of every ranking, so it is refused."""
    names = list(dict.fromkeys(map(normalise, names)))
    if not names:
        raise InputError("vocabulary: lists no categories")
    if unknown := [name for name in names if name not in known]:
        listed = ", ".join(did_you_mean(name, known) for name in unknown[:10])
        more = f" and {len(unknown) - 10} more" * (len(unknown) > 10)
        raise InputError(f"vocabulary: the model has no category {listed}{more}")
    return names
