"""Makes Django's `gettext` answer in one study's language and wording.

Django's own language is always English, so no number in markup or data is ever localised. Its English catalogue is
empty, and falls back on the language that is active here, which each thread and task has for itself.
"""

import gettext
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from django import conf
from django.utils.translation import to_locale, trans_real

from studies.languages import catalogues, codes, wording
from studies.models import Protocol


@dataclass(frozen=True)
class Language:
    code: str = "en"
    own_texts: Mapping[str, str] = field(default_factory=dict)
    own_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, protocol: Protocol) -> "Language":
        return cls(protocol.language, protocol.wording, protocol.display_names)

    @property
    def direction(self) -> str:
        return codes.direction(self.code)

    @property
    def names(self) -> dict[str, str]:
        return {**catalogues.names(self.code), **self.own_names}

    def text(self, english: str) -> str | None:
        if own := self.own_texts.get(english):
            return wording.as_message(own, english)
        return catalogues.texts(self.code).get(english)


_active: ContextVar[Language] = ContextVar("language", default=Language())  # noqa: B039
current = _active.get


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    _connect()
    token = _active.set(language)
    try:
        yield
    finally:
        _active.reset(token)


class _ActiveTexts(gettext.NullTranslations):
    def gettext(self, message: str) -> str:
        return current().text(message) or _djangos_texts(current().code).gettext(message)

    def ngettext(self, msgid1: str, msgid2: str, n: int) -> str:
        return current().text(msgid1 if n == 1 else msgid2) or _djangos_texts(current().code).ngettext(
            msgid1, msgid2, n
        )


@cache
def _connect() -> None:
    trans_real.translation(conf.settings.LANGUAGE_CODE).add_fallback(_ActiveTexts())


@cache
def _djangos_texts(code: str) -> gettext.NullTranslations:
    """Such as the errors of its form fields."""
    locales = [to_locale(code), *(["zh_Hans"] if codes.base(code) == "zh" else [])]
    return gettext.translation("django", Path(conf.__file__).parent / "locale", locales, fallback=True)
