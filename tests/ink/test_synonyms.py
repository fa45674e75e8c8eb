import pytest

from ink import synonyms
from ink.names import did_you_mean, meant_by, nearest, normalise

KNOWN = list(synonyms.table())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("Man", "person"), ("bike", "bicycle"), ("TV", "television"), ("sofas", "couch"), ("trees", "tree")],
        *[("knives", "knife"), ("leaves", "leaf"), ("buses", "bus"), ("puppies", "dog"), ("potatoes", "potato")],
        *[("rock", "stone"), ("band aid", "bandage"), ("bookshelves", "shelf"), ("children", "person")],
    ],
)
def test_an_everyday_word_finds_its_category(typed, meant):
    assert meant_by(typed, KNOWN) == nearest(typed, KNOWN) == [meant]


def test_only_known_categories_are_offered_and_a_plural_needs_no_row():
    assert meant_by("man", ["snowman"]) == []
    assert did_you_mean("molecules", ["molecule", "mole"]) == '"molecules" (did you mean "molecule"?)'


def test_the_table_is_spelt_as_labels_are_and_has_one_row_for_each_category():
    rows = [line for line in synonyms.TABLE.read_text().splitlines() if not line.startswith("#")][1:]
    assert len(rows) == len(KNOWN) and all(row.count(",") == 1 for row in rows)
    for category, words in synonyms.table().items():
        assert all(word == normalise(word) and ";" not in word for word in (category, *words))
        assert len({category, *words}) == len(words) + 1
