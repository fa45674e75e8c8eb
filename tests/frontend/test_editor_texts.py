"""Nothing that the editor shows escapes translation."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from django.template.loader import render_to_string
from django.utils import translation

from frontend.drawing.editor import editor_context
from frontend.drawing.texts import texts
from scenes.models import Scene
from scenes.rules import Rules

SCRIPTS = Path(__file__).parents[2] / "static/js/drawing"


class Shown(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.texts = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.texts += [value for name, value in attributes if name in ("aria-label", "title", "placeholder", "alt")]

    def handle_data(self, data):
        self.texts += [data] * (self.cdata_elem is None)


@pytest.fixture
def marked(monkeypatch):
    """Whatever is translated comes back in «»."""
    monkeypatch.setattr(translation._trans, "gettext", lambda text: f"«{text}»")
    monkeypatch.setattr(translation._trans, "ngettext", lambda one, many, count: f"«{one if count == 1 else many}»")


@pytest.mark.parametrize(
    "rules", [Rules(seconds=4, underlay="/a.png"), Rules(live_labels=False, grouping=False, own_labels=False)]
)
def test_every_word_of_the_markup_is_translated(db, marked, rules):
    context = editor_context(Scene.objects.create(rules=rules), submit_url="/next")
    shown = " ".join(Shown(render_to_string("drawing/editor.html", context | {"csrf_token": "x"})).texts)
    assert shown.count("«") > 80
    assert re.findall(r"\w{2,}", re.sub("«.*?»", "", shown)) == []


def test_every_sentence_of_the_scripts_is_translated_when_the_page_is_rendered(marked):
    forms = [form for text in texts().values() for form in ([text] if isinstance(text, str) else text.values())]
    assert forms and all(form.startswith("«") for form in forms)


def test_the_scripts_have_no_sentences_of_their_own_and_name_only_texts_that_exist():
    paths = [path for path in SCRIPTS.glob("*.js") if path.name != "every-page.js"]
    code = re.sub(r"/\*.*?\*/|// [^\n]*|new Error\([^\n]*", "", "\n".join(map(Path.read_text, paths)), flags=re.S)
    assert re.findall(r"[\"`][A-Z][a-z]+[ .…][^\"`]*", code) == []
    keys = {
        key
        for call in re.findall(r"\bsay\(([^{;]*?)(?:\)[;,:\]]|, \{)", code)
        for key in re.findall(r'(?<!=== )(?<!may\()"(\w+)"', call)
    }
    assert len(keys) > 50 and keys <= texts().keys()
