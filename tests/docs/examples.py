"""Finds the examples in the README and the docs: their fenced blocks.

| Fence | Is |
|---|---|
| `python` | Run |
| `sh`, `bash`, `shell`, or any block whose first line is a `sketchweb` command | Run, unless it is a synopsis |
| a language and `title="name"` | A file that the examples of every page may use |
| a language and `output` | What the block before it prints. `…` stands for anything, and white space does not count |
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.relative_to(ROOT).as_posix(): path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}


@dataclass
class Block:
    language: str
    text: str
    title: str | None
    output: str | None = None

    @property
    def is_shell(self):
        return self.language in ("sh", "bash", "shell") or self.text.startswith("sketchweb ")

    @property
    def commands(self):
        lines = self.text.replace("\\\n", " ").replace(".venv/bin/", "").splitlines() if self.is_shell else []
        return [command for line in lines if (command := re.sub(r"(^|\s)#.*", "", line).strip())]

    def matches(self, printed):
        pattern = ".*".join(re.escape("".join(part.split())) for part in self.output.split("…"))
        return re.fullmatch(pattern, "".join(printed.split())) is not None


def blocks(page):
    found = []
    for language, rest, text in re.findall(r"(?ms)^ *```(\w*)([^\n]*)\n(.*?)^ *```$", PAGES[page].read_text()):
        if rest.strip() == "output":
            found[-1].output = text
        else:
            title = re.search(r'title="(.+)"', rest)
            found.append(Block(language, textwrap.dedent(text), title and title[1]))
    return found


FILES = {block.title: block.text for page in PAGES for block in blocks(page) if block.title}
