"""Write an evaluation as one page that needs nothing else, with CSV files of the same numbers."""

import csv
import io
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2

from ink.errors import InputError
from ink.formats.csv_file import escape
from ink.formats.svg import scene_to_svg
from recognition.evaluation import plots, tables
from recognition.evaluation.experiments import INCREMENTAL, JOINT
from recognition.evaluation.run import Evaluation
from recognition.evaluation.summary import notes
from recognition.evaluation.tables import MAIN, NETWORK_ALONE, ReportTable

SECTIONS = (
    (tables.by_scene_type, plots.bars),
    (tables.without_spatial, None),
    (tables.by_participant, plots.dots),
    (tables.top_k, plots.curves),
    (tables.corrections, None),
    (tables.t_tests, None),
    (tables.intervals, None),
    (tables.confusions, None),
    (tables.calibration, None),
    (tables.further_measures, None),
    (tables.out_of_vocabulary, None),
)
HEADLINE = (
    NETWORK_ALONE,
    ("context", INCREMENTAL),
    ("context", JOINT),
    ("paper", INCREMENTAL),
    ("paper-product", INCREMENTAL),
)
CORRECTED_EXAMPLES, FAILED_EXAMPLES, EXAMPLE_OBJECTS = 3, 1, 8


class Section(NamedTuple):
    table: ReportTable
    plot: str | None  # SVG


class Example(NamedTuple):
    setting: str
    scene_id: str
    captions: list[str]
    picture: str  # SVG


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a report takes a folder")
    if (folder / "scenes.csv").exists():
        raise InputError(f"{folder} holds an export, whose files the report would overwrite")


def write_report(evaluation: Evaluation, folder: Path) -> None:
    """Everything is made before anything is written."""
    check_folder(folder)
    files, sections = {"objects.csv": _csv(_objects(evaluation))}, []
    for make, draw in SECTIONS:
        table = make(evaluation)
        files[f"{table.file}.csv"] = _csv(table)
        sections.append(Section(table, plots.plot(draw, table) if draw and table.rows else None))
    files["index.html"] = _page(evaluation, sections).encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _objects(evaluation: Evaluation) -> ReportTable:
    """Every guess, for analyses of one's own."""
    conditions = [NETWORK_ALONE, *MAIN]
    rows = [
        [s.scene.scene_id, s.scene.participant, s.scene.scene_type, s.number, s.label, *(o.guess.label for o in found)]
        for s, *found in zip(
            evaluation.objects, *(evaluation.scores[condition] for condition in conditions), strict=True
        )
    ]
    columns = ["scene_id", "participant", "scene type", "object", "label", *map(tables.name, conditions)]
    return ReportTable("objects", "", "", columns, rows)


def _csv(table: ReportTable) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(table.columns)
    for row, cells in zip(table.rows, table.cells(), strict=True):
        writer.writerow(escape(cell) if isinstance(v, str) else cell for v, cell in zip(row, cells, strict=True))
    return text.getvalue().encode("utf-8-sig")


def _examples(evaluation: Evaluation, setting: str) -> Iterator[Example]:
    """The small scenes that context helped most, and the one that it served worst."""
    found = zip(
        evaluation.objects, evaluation.scores["context", setting], evaluation.scores[NETWORK_ALONE], strict=True
    )
    scenes = [list(rows) for _, rows in groupby(found, lambda row: row[0].scene)]
    most = max(EXAMPLE_OBJECTS, min(len(rows[0][0].scene.objects) for rows in scenes))
    scenes = [rows for rows in scenes if len(rows[0][0].scene.objects) <= most]
    scenes.sort(key=lambda rows: sum(2 * ours.correct - alone.correct - 1 for _, ours, alone in rows), reverse=True)
    for rows in scenes[:CORRECTED_EXAMPLES] + scenes[CORRECTED_EXAMPLES:][-FAILED_EXAMPLES:]:
        scene = rows[0][0].scene
        captions = [f"[{drawn.label or 'no label'}]" for drawn in scene.objects]
        for scored, ours, alone in rows:
            changed = f" ({alone.guess.label})" * (alone.guess.label != ours.guess.label)
            verdict = "✓" if ours.correct else f"✗ {scored.label}"
            order = f"{scored.number + 1}. " * (setting == INCREMENTAL)
            captions[scored.number] = f"{order}{ours.guess.label}{changed} {verdict}"
        picture = scene_to_svg(replace(scene, width=None, height=None), captions)
        yield Example(setting, scene.scene_id, captions, picture)


def _page(evaluation: Evaluation, sections: list[Section]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    return templates.get_template("report.html").render(
        headline={tables.name(one): tables.percent(tables.correct(evaluation, one)) for one in HEADLINE},
        notes=notes(evaluation),
        sections=sections,
        example_pairs=zip(_examples(evaluation, JOINT), _examples(evaluation, INCREMENTAL), strict=True),
    )
