"""Write an evaluation as one page that needs nothing else, with CSV files of the same numbers."""

import csv
import io
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from itertools import groupby
from pathlib import Path

from ink.formats.csv_file import escape as escape_cell
from ink.formats.svg import scene_to_svg
from recognition.evaluation import plots, tables
from recognition.evaluation.experiments import INCREMENTAL, JOINT
from recognition.evaluation.run import Evaluation
from recognition.evaluation.summary import notes
from recognition.evaluation.tables import MAIN, NETWORK_ALONE, ReportTable

STYLE = Path(__file__).with_name("report.css")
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
NEEDS_PARTICIPANTS = {"participants", "t-tests", "intervals"}
MENDED_EXAMPLES, FAILED_EXAMPLES, EXAMPLE_OBJECTS = 3, 1, 8


def write_report(evaluation: Evaluation, folder: Path) -> None:
    """Everything is made before anything is written."""
    files, sections = {"objects.csv": _csv(_objects(evaluation))}, []
    for make, draw in SECTIONS:
        table = make(evaluation)
        files[f"{table.file}.csv"] = _csv(table)
        picture = _image(plots.plot(draw, table), "A plot of the table below") if draw and table.rows else ""
        sections.append(_section(table, picture))
    files["index.html"] = _page(evaluation, "\n".join(sections)).encode()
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
        writer.writerow(escape_cell(cell) if isinstance(v, str) else cell for v, cell in zip(row, cells, strict=True))
    return text.getvalue().encode("utf-8-sig")


def _image(svg: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def _section(table: ReportTable, picture: str) -> str:
    heading = f"<h2>{escape(table.title)}</h2>"
    if not table.rows:
        reason = "The scenes name too few participants for this." if table.file in NEEDS_PARTICIPANTS else "None."
        return f'{heading}<p class="note">{reason}</p>'
    classes = [' class="text"' * isinstance(cell, str) for cell in table.rows[0]]

    def row(tag: str, cells: list[str]) -> str:
        inner = "".join(f"<{tag}{kind}>{escape(cell)}</{tag}>" for kind, cell in zip(classes, cells, strict=True))
        return f'<tr class="total">{inner}</tr>' if cells[0] == "All" else f"<tr>{inner}</tr>"

    return (
        f'{heading}<p class="note">{escape(table.note)} ({table.file}.csv)</p>'
        f'<div class="scroll" tabindex="0" role="region" aria-label="{escape(table.title)}">{picture}'
        f'<table id="{table.file}"><thead>{row("th", list(table.columns))}</thead>'
        f"<tbody>{''.join(row('td', cells) for cells in table.cells())}</tbody></table></div>"
    )


def _examples(evaluation: Evaluation, setting: str) -> Iterator[str]:
    """The small scenes that context helped most, and the one that it served worst."""
    found = zip(
        evaluation.objects, evaluation.scores["context", setting], evaluation.scores[NETWORK_ALONE], strict=True
    )
    scenes = [list(rows) for _, rows in groupby(found, lambda row: row[0].scene)]
    most = max(EXAMPLE_OBJECTS, min(len(rows[0][0].scene.objects) for rows in scenes))
    scenes = [rows for rows in scenes if len(rows[0][0].scene.objects) <= most]
    scenes.sort(key=lambda rows: sum(2 * ours.correct - alone.correct - 1 for _, ours, alone in rows), reverse=True)
    for rows in scenes[:MENDED_EXAMPLES] + scenes[MENDED_EXAMPLES:][-FAILED_EXAMPLES:]:
        scene = rows[0][0].scene
        captions = [f"[{drawn.label or 'no label'}]" for drawn in scene.objects]
        for scored, ours, alone in rows:
            changed = f" ({alone.guess.label})" * (alone.guess.label != ours.guess.label)
            verdict = "✓" if ours.correct else f"✗ {scored.label}"
            order = f"{scored.number + 1}. " * (setting == INCREMENTAL)
            captions[scored.number] = f"{order}{ours.guess.label}{changed} {verdict}"
        picture = _image(scene_to_svg(replace(scene, width=None, height=None), captions), "A sketched scene")
        words = f"{setting.capitalize()}, scene {scene.scene_id}: {', '.join(captions)}"
        yield f"<figure>{picture}<figcaption>{escape(words)}</figcaption></figure>"


def _page(evaluation: Evaluation, sections: str) -> str:
    headline = "".join(
        f"<div><dt>{tables.name(condition).capitalize()}</dt>"
        f"<dd>{tables.percent(tables.correct(evaluation, condition)):.1f}%</dd></div>"
        for condition in (NETWORK_ALONE, ("context", INCREMENTAL), ("context", JOINT), ("paper", INCREMENTAL))
    )
    examples = "".join(map("".join, zip(_examples(evaluation, JOINT), _examples(evaluation, INCREMENTAL), strict=True)))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Recognition report</title>
<style>{STYLE.read_text()}</style>
<main>
<h1>Recognition report</h1>
<dl class="headline">{headline}</dl>
<ul>{"".join(f"<li>{escape(note)}</li>" for note in notes(evaluation))}</ul>
{sections}
<h2>Examples</h2>
<p class="note">The paper's Figure 8, for the default method: the scenes that context helped most, then the one it
served worst. The network's own guess is in parentheses where it differs, the true label follows ✗, and labels in
square brackets were not scored. Every guess is in objects.csv.</p>
<div class="examples">{examples}</div>
</main>
</html>
"""
