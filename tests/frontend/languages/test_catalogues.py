"""The shipped translations are whole, and a researcher's words stay words."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from django.template import engines
from django.utils.translation import gettext
from hypothesis import given
from hypothesis import strategies as st

from frontend.languages.sources import marked_texts
from ink.errors import InputError
from ink.names import normalise
from ink.vocabulary import PAPER, SCENE_TYPES
from scenes.editing.reasons import because
from studies.languages import catalogues, codes, defaults, display_names, wording
from studies.languages.active import Language, speaking
from tests.frontend.test_editor_texts import Shown

TEMPLATES = Path(__file__).parents[3] / "templates"
PROMPT = "Draw this object: <strong>%(name)s</strong>"


def parts(text):
    return sorted(re.findall(r"%\(\w+\)\w|</?\w+>|[%<>\"]", text))


@pytest.mark.parametrize("code", catalogues.TRANSLATED)
def test_every_text_has_a_translation_with_its_placeholders_and_markup(code):
    wanted = {form for text in marked_texts() for form in text.forms} | defaults.paragraphs()
    wanted |= {word for words in defaults.questions() for word in words if not word.isdigit()}
    wanted |= defaults.sample_prompts()
    texts = catalogues.texts(code)
    assert wanted - texts.keys() == set(), f"Add these to {code}.po"
    assert texts.keys() - wanted == set(), f"Remove these from {code}.po"
    assert [english for english, text in texts.items() if parts(english) != parts(text)] == []


@pytest.mark.parametrize("code", catalogues.TRANSLATED)
def test_the_papers_categories_have_names_and_no_two_categories_read_alike(code):
    names = catalogues.names(code)
    assert {*PAPER, *(name.replace("-", " ") for name in SCENE_TYPES)} <= names.keys()
    assert all(category == normalise(category) and name for category, name in names.items())
    assert len(set(map(normalise, names.values()))) == len(names)


def test_a_participants_templates_have_no_unmarked_words():
    pages = ("studies/participant/*.html", "studies/task_types/*/trial.html", "[45]*.html")
    for path in (path for pattern in pages for path in TEMPLATES.glob(pattern)):
        source = path.read_text()
        blocks = re.findall(r"{% blocktranslate.*?endblocktranslate %}", source, re.S)
        assert all("{{" in block for block in blocks), f"{path.name}: a reworded % needs `translate`"
        rest = re.sub(
            r"{% blocktranslate.*?endblocktranslate %}|(?<=%}) popover|{%.*?%}|{{.*?}}|{#.*?#}", " ", source, flags=re.S
        )
        assert re.findall(r"[A-Za-z]{2,}", " ".join(Shown(rest).texts)) == [], path.name


@given(st.text("ab %sd(){}<>\"'&;\\", min_size=1))
def test_a_rewording_is_refused_or_shown_as_text(typed):
    template = engines["django"].from_string(
        '{% load i18n %}<p title="{% translate "Close" %}">'
        "{% blocktranslate %}Draw this object: <strong>{{ name }}</strong>{% endblocktranslate %}</p>"
    )
    own = {"Close": typed, PROMPT: f"{typed} {{name}}"}
    with speaking(Language("en", own)):
        page = template.render({"name": "cat"})
    assert (page.count("<"), page.count('"')) == (4, 2)
    try:
        text = wording.check(own[PROMPT], PROMPT)
    except InputError:
        return
    with speaking(Language("en", {PROMPT: text})):
        assert "".join(Shown(template.render({"name": "cat"})).texts[1:]) == text.replace("{name}", "cat")


def test_each_thread_has_its_own_language_and_a_refusal_does_not_end_it():
    together = Barrier(3)

    def say(language):
        with speaking(language):
            together.wait(30)
            said = because("time_up").text, gettext("Time is up.")
            together.wait(30)
        return (*said, gettext("Time is up."))

    with ThreadPoolExecutor(3) as pool:
        said = list(pool.map(say, [Language("de"), Language("de", {"Time is up.": "Aus!"}), Language("fr")]))
    assert said == [("Time is up.", text, "Time is up.") for text in ("Die Zeit ist um.", "Aus!", "Time is up.")]


@pytest.mark.parametrize(
    ("typed", "code", "direction"),
    [(" pt_br", "pt-BR", "ltr"), ("Hebrew", "he", "rtl"), ("pa-arab", "pa-Arab", "rtl"), ("Deutsch", "de", "ltr")],
)
def test_a_language_is_taken_as_people_type_it(typed, code, direction):
    assert (codes.parse(typed), codes.direction(code)) == (code, direction)


def test_display_names_are_taken_as_people_type_them():
    typed = '\ufeffCat = Katze\r\n\r\n- teddy bear: "Teddy",\ndog\tHund \nsun＝太阳\ncat=Katze'
    names = {"cat": "Katze", "teddy-bear": "Teddy", "dog": "Hund", "sun": "太阳"}
    assert display_names.parse(typed, names) == display_names.parse(display_names.as_lines(names), names) == names


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Katze = cat", "put the category first"),
        ("dog = Hund\ncatt = Katze", 'Line 2: there is no category "catt" .did you mean "cat"'),
        ("katze = Mieze", 'no category "katze" .did you mean "cat"'),
        ("cat Katze", "needs a category, = and its name"),
        ("cat = Katze, dog = Hund", "a line of its own"),
        ("cat = Katze\ncat = Kater", "already called"),
    ],
)
def test_a_faulty_display_name_gets_its_line_and_cause(typed, message):
    with pytest.raises(InputError, match=message):
        display_names.parse(typed, ["cat", "dog"])
