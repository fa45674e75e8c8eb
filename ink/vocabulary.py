"""The categories and scene types of Zhang et al.'s study, and vocabularies of one's own."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ink.errors import InputError
from ink.formats.quickdraw import RENAMED
from ink.names import list_unknown, normalise, parse_list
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


def resolve_vocabulary(
    source: str | Path | Iterable[str], known: Collection[str] | None, *, allow_files: bool = False
) -> list[str] | None:
    """The categories that `source` stands for: `all` (None: whatever the model knows), `paper`, or a list of names.

    Any other text is a file that lists names if `allow_files`, and otherwise is itself a typed list. A name that is not
    `known` is refused, because a misspelt one would silently drop out of every ranking.
    """
    location = "vocabulary"
    if not isinstance(source, str | Path):
        names = list(dict.fromkeys(map(normalise, source)))
    elif source == "all":
        return None
    elif source == "paper":
        names = list(PAPER)
        if known is None or any(name in known for name in names):  # a model may know only some of the paper's
            return names
    elif allow_files:
        location, names = str(source), _read_names(Path(source))
    else:
        names = parse_list(str(source))
    if not names:
        raise InputError(f"{location}: lists no categories")
    if known is not None and (unknown := [name for name in names if name not in known]):
        renamed = [(old, new) for old, new in RENAMED.items() if old in unknown and new in known]
        hint = "".join(f'. For Quick Draw\'s "{old}", write "{new}"' for old, new in renamed)
        hint = hint or ". The full model ranks any name"
        raise InputError(f"{location}: the model has no category {list_unknown(unknown, known)}{hint}")
    return names


def _read_names(path: Path) -> list[str]:
    if not path.exists():
        raise InputError(f"{path}: no such file. A vocabulary is `all`, `paper` or a file that lists categories")
    with path.open("rb") as file:
        text = read_text(str(path), file)
    return parse_list("\n".join(line for line in text.splitlines() if not line.startswith("#")))
