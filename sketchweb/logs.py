"""Keeps secrets out of the log."""

import logging
import re

# Sign-in, invitation and resume links are as good as passwords. A scene's id opens nothing, and stays.
_LINK = re.compile(r"(?<![\w/.])(/[^\s'\"]*)")
_SECRET = re.compile(r"\?.*|(?<=/)(?![0-9a-f]{8}-[0-9a-f-]{27}(?:/|$))[\w:-]{16,}")


class WithoutTokens(logging.Filter):
    """Blanks query strings and long path segments in the addresses that a message names."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith(("django", "daphne", "axes")):
            record.msg = _LINK.sub(lambda link: _SECRET.sub("…", link[1]), record.getMessage())
            record.args = ()
        return True
