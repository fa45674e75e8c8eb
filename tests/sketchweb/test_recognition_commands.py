"""`classify`, `evaluate` and `relations`."""

import csv
import io
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from classifier.model import SHIPPED
from ink.formats.scene_json import scene_to_dict, scene_to_line
from ink.scene import SceneObject
from relations.graph import Graph
from scenes import assets
from tests.ink.samples import export
from tests.relations.photos import box, coco
from tests.shapes import scene

STREET = scene("house", "tree", "sun", scene_id="street", participant="1")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "street.jsonl").write_text(scene_to_line(STREET))

    def command(line):
        call_command(*line.split())
        return capsys.readouterr()

    return command


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_classify_needs_no_server_and_loads_no_training_library(tmp_path):
    (tmp_path / "in.jsonl").write_text(scene_to_line(STREET))
    command = [sys.executable, "-X", "importtime", "-m", "sketchweb", "classify", tmp_path / "in.jsonl", "--relabel"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.stdout.startswith("scene_id,object,strokes,rank,label,probability\nstreet,0,0 1 2,1,house,")
    assert [(row["object"], row["rank"]) for row in table(done.stdout)] == [(o, r) for o in "012" for r in "12345"]
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "scipy", "sklearn", "matplotlib"}


def test_classify_ranks_only_objects_without_a_label_and_points_out_misspelt_ones(run, tmp_path):
    house, tree, _ = STREET.objects
    mixed = replace(STREET, scene_id="=1+1", objects=(SceneObject(house.strokes, "huose"), SceneObject(tree.strokes)))
    (tmp_path / "in.jsonl").write_text(scene_to_line(mixed))
    out, err = run("classify in.jsonl --top 1")
    assert [list(row.values())[:5] for row in table(out)] == [["'=1+1", "1", "3 4 5", "1", "tree"]]
    assert '"huose" (did you mean "house"' in err
    assert "Add --relabel" in run("classify street.jsonl").err


def test_classify_groups_loose_strokes_first(run, tmp_path):
    objects = scene_to_dict(scene("house", "tree"))["objects"]
    (tmp_path / "in.json").write_text(json.dumps({"strokes": [s for drawn in objects for s in drawn["strokes"]]}))
    found = table(run("classify in.json --top 1").out)
    assert [(row["strokes"], row["label"]) for row in found] == [("0 1 2", "house"), ("3 4 5", "tree")]


def test_a_vocabulary_file_limits_the_labels_and_a_misspelt_one_is_refused(run, tmp_path):
    (tmp_path / "words.txt").write_text("Palm_Tree\r\n\r\nbarn \r\n", "utf-8-sig")
    assert run("classify street.jsonl --relabel --vocabulary words.txt --output out.csv").out == ""
    assert {row["label"] for row in table((tmp_path / "out.csv").read_text())} == {"palm tree", "barn"}
    (tmp_path / "words.txt").write_text("tree, tabel")
    with pytest.raises(CommandError, match=r'no category "tabel" \(did you mean "table"'):
        run("classify street.jsonl --vocabulary words.txt")


@pytest.mark.parametrize("output", ["", "--output out.csv"])
def test_a_fault_late_in_the_file_leaves_nothing_half_written(run, tmp_path, capsys, output):
    lines = [scene_to_line(replace(STREET, scene_id=f"{number}")) for number in range(200)]
    (tmp_path / "in.jsonl").write_text("".join(lines)[:-50])
    (tmp_path / "out.csv").write_text("earlier results")
    with pytest.raises(CommandError, match=r"in\.jsonl, line 200"):
        run(f"classify in.jsonl --relabel {output}")
    assert (capsys.readouterr().out, (tmp_path / "out.csv").read_text()) == ("", "earlier results")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify street.jsonl --top 0", "whole number from 1"),
        ("classify street.jsonl --method best", "no method"),
        ("classify street.jsonl --output street.jsonl", "overwrite the input"),
        ("classify street.jsonl --output nowhere/out.csv", "no folder nowhere"),
        ("classify street.jsonl --graph street.jsonl", "not a graph"),
        ("evaluate street.jsonl --split test", "no scene has the split test"),
        ("evaluate street.jsonl --report street.jsonl", "takes a folder"),
        ("evaluate street.jsonl --cross-validate", "at least 100 objects"),
        ("relations build --output graph.npz", "Name the files"),
        ("relations build --coco missing.json --output graph.npz", "missing.json"),
    ],
)
def test_mistakes_get_one_sentence(run, line, message):
    with pytest.raises(CommandError, match=message):
        run(line)


def test_the_model_comes_from_the_option_then_the_environment(run, monkeypatch):
    monkeypatch.setenv("SKETCHWEB_MODEL", "mine.safetensors")
    with pytest.raises(CommandError, match=r"mine\.safetensors"):
        run("evaluate street.jsonl")
    assert len(table(run(f"classify street.jsonl --relabel --model {SHIPPED}").out)) == 15


def test_evaluate_reads_one_split_of_an_export_and_writes_a_report(run, tmp_path):
    home = scene("table", "cup", scene_id="home", participant="2", split="test", participant_split="validation")
    street = replace(STREET, split="validation", participant_split="test", labels_shown=False)
    (tmp_path / "export").mkdir()
    for name, data in export([street, replace(home, labels_shown=True)]).items():
        (tmp_path / "export" / name).write_bytes(data)
    out = run("evaluate export --split test --report report").out
    assert "Scored 2 objects in 1 scene" in out
    assert "Live labels were shown" in out
    assert "Recognition report" in (tmp_path / "report/index.html").read_text()
    assert "Scored 3 objects" in run("evaluate export --split test --split-by participant").out
    with pytest.raises(CommandError, match="holds an export"):
        run("evaluate export --report export")


def test_a_graph_is_built_to_a_file_and_used_with_no_server(run, tmp_path):
    coco(tmp_path / "instances.json", [[box("tv"), box("sofa", y=50), box("ceiling")]] * 50 + [[box("tv")]])
    out = run("relations build --coco instances.json --scenes street.jsonl --output mine.npz").out
    assert "mine (" in out
    assert "51 COCO images and 1 sketched scene" in out
    assert len(table(run("classify street.jsonl --relabel --graph mine.npz").out)) == 15
    with pytest.raises(CommandError, match="learned from all"):
        run("evaluate street.jsonl --graph mine.npz")
    assert run("relations vocabulary --related --graph mine.npz").out == "couch\ntelevision\n"
    assert run("relations vocabulary --coco instances.json").out == "couch\ntelevision\n"
    assert run("relations vocabulary --commonest 1 --coco instances.json").out == "television\n"


def test_graphs_are_versioned_in_the_server_and_pass_through_files(run, db, tmp_path):
    shipped = Graph.load()
    run("relations build --scenes street.jsonl --name mine")
    mine = assets.default("graph")
    assert [(line[:8], "active" in line) for line in run("relations list").out.splitlines()] == [
        (shipped.digest[:8], False),
        (mine.digest[:8], True),
    ]
    run("relations save mine.npz")
    assert Graph.load(tmp_path / "mine.npz").digest == mine.digest
    run(f"relations activate {shipped.digest[:6]}")
    run("relations load mine.npz --no-activate")
    assert assets.default("graph").digest == shipped.digest
    run("relations load mine.npz")
    assert assets.default("graph") == mine
    with pytest.raises(CommandError, match='No graph matches "yours"'):
        run("relations activate yours")
