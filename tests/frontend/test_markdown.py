from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from frontend.markdown import markdown

PIECES = ["<script>", "<img src=x onerror=f()>", "![a](https://x.test/a.png)", "[a](javascript:f())", "[a](", '"', ")"]
PIECES += [
    "**",
    "\n",
    "\n\n",
    "# ",
    "- ",
    "<a href='",
    "`",
    "word",
    "&lt;",
    "<javascript:f()>",
    "[a]: data:text/html,x",
]


def test_usual_marks_and_typed_line_breaks_are_kept():
    html = markdown("**Who**\nwe are\n\n- [Lab](https://lab.test)\n\n    1 < 2")
    assert "<strong>Who</strong><br>" in html and "1 &lt; 2" in html
    assert '<a href="https://lab.test" target="_blank" rel="noreferrer">Lab</a>' in html


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_runs_a_script_or_loads_anything(text):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img")
            assert {name for name, _ in attributes} <= {"href", "target", "rel", "title", "class"}
            assert not dict(attributes).get("href", "").startswith(("javascript:", "data:"))

    Checker().feed(markdown(text))
