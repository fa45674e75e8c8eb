"""The template filter `markdown`, for texts that researchers write."""

from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

# HTML stays text, and the library refuses links that run scripts. An image would tell another host who is reading.
_markdown = MarkdownIt("js-default", {"breaks": True}).disable(["image", "code"])


def _open_link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """In a new tab, so that nobody loses their place, and without the address that they came from."""
    tokens[index].attrs |= {"target": "_blank", "rel": "noreferrer"}
    return renderer.renderToken(tokens, index, options, env)


_markdown.add_render_rule("link_open", _open_link)


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))
