import pytest

from ink.errors import InputError
from ink.names import nearest, normalise, parse_list
from ink.vocabulary import PAPER, SCENE_TYPES, resolve_vocabulary


@pytest.mark.parametrize("typed", ["Baseball_Bat", " baseball  bat\t", "BASEBALL\xa0BAT", "\ufeffbaseball ｂａｔ"])
def test_case_underscores_and_blanks_do_not_matter(typed):
    assert normalise(typed) == "baseball bat"


def test_hyphenated_names_have_one_spelling():
    assert [normalise(name) for name in ("teddy_bear", "T Shirt")] == ["teddy-bear", "t-shirt"]


def test_yoga_and_person_are_two_categories():
    assert parse_list("yoga, person, tree") == ["yoga", "person", "tree"]


def test_accents_are_the_same_however_they_were_composed():
    assert normalise("Cafe\u0301") == "caf\xe9"


@pytest.mark.parametrize(
    "typed",
    [
        "cat, cell phone.",
        "\ufeffCat\r\n\r\nCell_Phone\r\ncat",
        "cat;cell phone;;",
        "cat\tcell phone",
        '["cat", "cell phone"]',
        "- cat\n- cell phone",
        "1. cat\n2. cell phone",
    ],
)
def test_a_list_reads_the_same_however_it_was_typed(typed):
    assert parse_list(typed) == ["cat", "cell phone"]


@pytest.mark.parametrize(("typed", "meant"), [("Girafe", "giraffe"), ("phone", "cell phone"), ("chairs", "chair")])
def test_a_misspelt_name_gets_the_nearest(typed, meant):
    assert nearest(typed, PAPER)[0] == meant


def test_the_paper_has_74_categories_in_six_scene_types():
    assert (len(resolve_vocabulary("paper", None)), len(SCENE_TYPES), resolve_vocabulary("all", None)) == (74, 6, None)


def test_a_vocabulary_file_may_have_comments_and_windows_habits(tmp_path):
    (tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbf# pets\r\nCat\r\n\r\nteddy_bear ")
    assert resolve_vocabulary(tmp_path / "words.txt", None, allow_files=True) == ["cat", "teddy-bear"]


def test_an_empty_or_missing_vocabulary_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        resolve_vocabulary(tmp_path / "words.txt", None, allow_files=True)
    (tmp_path / "words.txt").write_text("\n")
    with pytest.raises(InputError, match="lists no categories"):
        resolve_vocabulary(tmp_path / "words.txt", None, allow_files=True)


def test_an_unknown_category_is_refused_with_the_nearest():
    with pytest.raises(InputError, match=r'"zebar" \(did you mean "zebra"'):
        resolve_vocabulary(["Cat", "zebar"], PAPER)


def test_text_names_a_file_only_where_files_are_allowed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cat").write_text("dog")
    assert resolve_vocabulary("cat", PAPER) == ["cat"]
    assert resolve_vocabulary("cat", PAPER, allow_files=True) == ["dog"]


def test_the_papers_vocabulary_needs_a_model_that_knows_some_of_it():
    assert resolve_vocabulary("paper", ["cat", "molecule"]) == list(PAPER)
    with pytest.raises(InputError, match=r'no category "airplane".* and 64 more'):
        resolve_vocabulary("paper", ["molecule"])


def test_yoga_in_a_vocabulary_file_needs_a_model_that_has_it(tmp_path):
    (path := tmp_path / "words.txt").write_text("Yoga\ntree")
    assert resolve_vocabulary(path, [*PAPER, "yoga"], allow_files=True) == ["yoga", "tree"]
    with pytest.raises(InputError, match=r'no category "yoga".*For Quick Draw.s "yoga", write "person"$'):
        resolve_vocabulary(path, PAPER, allow_files=True)
