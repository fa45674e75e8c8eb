"""Runs each page's examples in order, in one folder, beside the running product."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command, get_commands, load_command_class

from tests.docs import stand_ins
from tests.docs.examples import FILES, PAGES, ROOT, blocks
from tests.ink.samples import read
from tests.stack import Stack

# These would install, start or replace what the tests run on, or are benchmarks. Their names are still checked below.
NOT_RUN = re.compile(r"(\w+=\S+ )*(make|git|cd|pip|python benchmarks|sketchweb (up|web|worker|restore))\b")
SYNOPSIS = re.compile(r"\[-|\[[A-Z]| [A-Z]{3,}( |$)")
BRIEFLY = {"train": " --steps 2", "grouping": " --steps 2 --questions 200"}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Its own, since examples add studies and change the default graph."""
    with Stack(tmp_path_factory.mktemp("docs")) as running:
        yield running


def runnable(block):
    commands = (command for command in block.commands if not NOT_RUN.match(command) and not SYNOPSIS.search(command))
    return [command + BRIEFLY.get(command.removeprefix("sketchweb ").split()[0], "") for command in commands]


def pages_with(condition):
    return [page for page in PAGES if any(map(condition, blocks(page)))]


@pytest.mark.parametrize("page", pages_with(lambda block: block.language == "python" or runnable(block)))
def test_a_pages_examples_run_and_print_what_it_says(page, stack, tmp_path):
    stand_ins.write(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".exported").touch()
    path = f"{Path(sys.executable).parent}:{stack.environment['PATH']}"
    environment = stack.environment | {"PATH": path, "no_proxy": "127.0.0.1"}
    for block in blocks(page):
        if block.language == "python":
            program, script = [sys.executable, "-c"], block.text
        elif commands := runnable(block):
            program = ["bash", "-e", "-o", "pipefail", "-c"]
            script = "\n".join([". ./.exported", *commands, "export -p > .exported"])
        else:
            continue
        done = subprocess.run(
            [*program, script.replace("http://127.0.0.1:8000", stack.url)],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{block.text}\n{done.stdout}"
        assert block.output is None or block.matches(done.stdout), f"{block.text}\n{done.stdout}"


@pytest.mark.parametrize("page", pages_with(lambda block: any("sketchweb " in line for line in block.commands)))
def test_every_command_on_a_page_has_the_options_it_is_shown_with(page):
    for block in blocks(page):
        for name, rest in re.findall(r"(?m)(?:^|[ (])sketchweb (\w[\w-]*)([^|>)\n]*)", "\n".join(block.commands)):
            parser = load_command_class(get_commands()[name], name).create_parser("sketchweb", name)
            parser.parse_args(shlex.split(re.sub(r"[][]", "", rest)))


def test_every_benchmark_and_make_target_that_the_docs_name_exists():
    text = "\n".join(path.read_text() for path in PAGES.values())
    assert set(re.findall(r"benchmarks/(\w+\.py)", text)) - {path.name for path in ROOT.glob("benchmarks/*")} == set()
    targets = set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))
    assert set(re.findall(r"(?m)(?:^|`)make (\w+)(?:`|  |$)", text)) - targets == set()


@pytest.mark.parametrize("name", [name for name in FILES if re.search(r"(?<!bad)\.(jsonl?|ndjson|svg)$", name)])
def test_every_sample_drawing_is_read(name):
    assert all(scene.get("objects") or scene["strokes"] for scene in read(FILES[name], name))


@pytest.mark.parametrize(("header", "option"), [("name,", "--names"), ("place,", "--places")])
def test_the_tables_that_extend_a_graph_are_read(header, option, tmp_path):
    [table] = [block.text for block in blocks("docs/relations.md") if block.text.startswith(header)]
    (tmp_path / "table.csv").write_text(table)
    stand_ins.write(tmp_path)
    files = ("--coco", tmp_path / "coco/instances.json", "--output", tmp_path / "graph.npz")
    call_command("relations", "build", option, tmp_path / "table.csv", *files)
    assert (tmp_path / "graph.npz").stat().st_size


@pytest.mark.parametrize("page", pages_with(lambda block: block.language == "json" and not block.title))
def test_json_on_a_page_is_json(page):
    assert all(json.loads(block.text) for block in blocks(page) if block.language == "json" and not block.title)
