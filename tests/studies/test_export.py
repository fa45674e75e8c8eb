import csv
import hashlib
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from ink.errors import InputError
from ink.formats.scene_json import scene_to_line
from ink.reading import read_scenes, read_upload
from ink.scene import SceneObject
from scenes.live.worker import rank_labels
from studies.design import protocols
from studies.export.contents import Export
from studies.export.packing import as_zip, write_folder
from studies.export.recruitment import recruitment_csv
from studies.importing import import_scenes
from studies.participation import enrolment, flow, links
from studies.review import decisions
from studies.review.selection import Selection
from tests import shapes
from tests.lab import complete, do_scene, drawing, edit, files_of, scene_of, send, small_study, table, unzipped


def test_by_default_it_holds_what_is_submitted_and_not_discarded_and_counts_the_rest(study, owner):
    kept, dropped, gone = complete(study), complete(study), complete(study)
    decisions.discard(kept.trials.latest("pk"), owner, "Not real")
    decisions.exclude(dropped, owner, "Careless")
    enrolment.withdraw(gone)
    enrolment.join(study)
    files = files_of(Export(study))
    assert table(files, "scenes.csv")[["participant", "scene_type"]].values.tolist() == [[kept.pseudonym, "outside"]]
    assert table(files, "participants.csv")[["participant", "scenes"]].values.tolist() == [[kept.pseudonym, 1]]
    assert json.loads(files["manifest.json"])["left_out"] == {
        "screened_out_participants": 0,
        **{"discarded_scenes": 3, "filtered_out_scenes": 0, "unsubmitted_scenes": 1},
        **{"discarded_participants": 1, "withdrawn_participants": 1},
    }
    assert set(table(files_of(Export(study, Selection("discarded"))), "scenes.csv").reason) == {"Not real", "Careless"}


def test_it_keeps_erased_strokes_every_choice_of_label_and_what_the_model_said(study, owner):
    person = enrolment.join(study)
    changes = drawing("house", "tree")
    slip = changes[0] | {"id": "slip", "object": "o9"}
    edit(scene_of(person), *changes, slip, {"op": "state", "strokes": ["slip"], "state": "undone"})
    edit(scene_of(person), {"op": "label", "object": "o1", "label": "sun", "how": "key"})
    edit(scene_of(person), {"op": "move", "strokes": ["s0"], "dx": -100, "dy": 0})
    scene = scene_of(person)
    send(scene, {"op": "submit"})
    rank_labels([scene.pk])
    decisions.relabel(study.trials.get(), owner, "o1", "tree")
    files = files_of(Export(study))
    second = table(files, "objects.csv").iloc[1]
    assert second[["label", "participant_label", "model_label", "how", "ranking_shown"]].tolist() == [
        *("tree", "sun", "tree", "key", 0)
    ]
    assert json.loads(second.ranking)[second.label_rank - 1][0] == "sun"
    assert table(files, "labels.csv")[["participant_label", "final"]].values.tolist() == [
        *(["house", 1], ["tree", 0], ["sun", 1])
    ]
    strokes = table(files, "strokes.csv")
    assert (strokes.state.tolist()[-2:], set(strokes.pointer)) == (["drawn", "undone"], {"pen"})
    assert table(files, "points.csv").x[0] == changes[0]["x"][0] - 100
    assert table(files, "scenes.csv").iloc[0][["screen_width", "labels_shown", "protocol_version"]].tolist() == [
        1280,
        0,
        1,
    ]
    from_tables, from_json = (
        next(read_upload(name, io.BytesIO(data)))
        for name, data in (("x.zip", b"".join(as_zip(Export(study)))), ("x.jsonl", files["scenes.jsonl"]))
    )
    assert scene_to_line(from_tables) == scene_to_line(from_json)
    assert from_json.objects[0].strokes[0].shape[1] == 3


def test_it_can_be_published_as_it_is(study):
    [link] = links.invite(study, ["ada@example.org"])
    person = do_scene(enrolment.join(study, {"PROLIFIC_PID": "5fa1e", "SESSION_ID": "sess1on"}, link=link))
    everything = b"".join(files_of(Export(study)).values()).decode()
    private = ["5fa1e", "sess1on", "ada@example.org"]
    assert person.pseudonym in everything
    assert [
        text for text in [*private, person.access_key, study.code, study.completion_code] if text in everything
    ] == []
    assert all(text in recruitment_csv(study).decode() for text in [*private, person.pseudonym])


def test_the_same_data_gives_the_same_bytes_and_the_checksums_hold(study, monkeypatch):
    complete(study)
    first = b"".join(as_zip(Export(study, pictures=["png", "svg"])))
    monkeypatch.setattr("time.time", lambda: 4e9)
    monkeypatch.setattr("studies.submissions.POINTS_A_BATCH", 1)
    assert b"".join(as_zip(Export(study, pictures=["svg", "png"]))) == first
    files = unzipped(first)
    sums = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert sum(name.endswith((".png", ".svg")) for name in files) == 4


def test_the_dictionary_describes_every_column(owner):
    study = small_study(owner, questions=[{"text": "Age?", "choices": []}, {"text": "年齢", "choices": []}])
    do_scene(flow.answer(enrolment.join(study), {"Age?": "=1+1", "年齢": "3-4"}))
    protocols.revise(study, questions=[{"text": "Age!", "choices": []}])
    files = files_of(Export(study))
    columns = {
        (name, c) for name in files if name.endswith(".csv") and name != "dictionary.csv" for c in table(files, name)
    }
    assert set(map(tuple, table(files, "dictionary.csv").dropna()[["file", "column"]].values)) == columns
    assert table(files, "participants.csv").iloc[0, -3:].dropna().tolist() == ["'=1+1", "'3-4"]


def test_accents_formulas_long_strokes_and_dots_survive_a_spreadsheet(owner, tmp_path):
    long = np.column_stack([np.linspace(-9000.125, -1, 20_000), np.zeros(20_000)])
    objects = (SceneObject((long,), "=cmd|' /c calc'!a0"), SceneObject((np.array([[-3.5, -4.0]]),), "café 猫"))
    scene = replace(shapes.scene(), scene_id="../@up", participant="+Zoë", objects=objects)
    write_folder(Export(import_scenes([scene], "S", owner).study, pictures=["svg"]), tmp_path)
    for path in tmp_path.glob("*.csv"):
        assert path.read_bytes().startswith("\ufeff".encode())
        cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8-sig"))) for cell in row]
        assert max(map(len, cells)) < 32_767 and not any(cell.startswith(("=", "+", "@")) for cell in cells)
    assert table({"p": (tmp_path / "points.csv").read_bytes()}, "p").x.tolist()[::20_000] == [-9000.125, -3.5]
    [back] = read_scenes(tmp_path)
    assert scene_to_line(replace(back, split="", participant_split="")) == scene_to_line(scene)
    assert len(list((tmp_path / "svg").iterdir())) == 1


def test_a_scene_keeps_its_split_as_more_arrive_and_others_are_discarded(owner):
    def scenes(numbers):
        return [
            shapes.scene("cup", scene_id=f"{p}-{n}", participant=p, scene_type="home") for n in numbers for p in "abc"
        ]

    study = import_scenes(scenes(range(4)), "S", owner).study
    before = table(files_of(Export(study)), "scenes.csv").set_index("scene_id")
    decisions.discard(study.trials.earliest("pk"), owner, "Not real")
    import_scenes(scenes(range(6)), "S", owner)
    after = table(files_of(Export(study, Selection("all"))), "scenes.csv").set_index("scene_id")
    assert after.loc[before.index, ["split", "participant_split"]].equals(before[["split", "participant_split"]])
    assert after[after.split == "validation"].groupby("participant").size().tolist() == [2, 2, 2]
    assert after[after.participant_split == "validation"].groupby("participant").size().tolist() == [6]


def test_a_new_export_replaces_the_last_but_never_an_edited_file(study, tmp_path):
    complete(study)
    (tmp_path / "notes.txt").write_text("mine")
    write_folder(Export(study, pictures=["svg"]), tmp_path)
    write_folder(Export(study), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", *files_of(Export(study))}
    (tmp_path / "objects.csv").write_text("corrected")
    complete(study)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"objects\.csv was edited"):
        write_folder(Export(study), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_command_filters_says_what_it_left_out_and_keeps_recruitment_apart(study, tmp_path, capsys):
    complete(study, {"PROLIFIC_PID": "5fa1e"})
    out, private = tmp_path / "out", tmp_path / "private.csv"
    call_command("export", "small", "--output", out, "--category", "House", "--recruitment", private)
    assert capsys.readouterr().out == f"Exported 1 scene to {out}; 1 left out: 1 outside the filter.\n"
    assert "5fa1e" in private.read_text()
    with pytest.raises(CommandError, match="private"):
        call_command("export", "small", "--output", out, "--recruitment", out / "ids.csv")
    with pytest.raises(CommandError, match="The studies are: small"):
        call_command("export", "large", "--output", out)


def test_a_misspelt_filter_is_refused_and_the_earlier_export_stays(study, tmp_path):
    complete(study)
    call_command("export", "small", "--output", tmp_path)
    earlier = (tmp_path / "scenes.csv").read_bytes()
    with pytest.raises(CommandError, match=r'no group "out side" \(did you mean "outside"'):
        call_command("export", "small", "--output", tmp_path, "--group", "out side")
    assert (tmp_path / "scenes.csv").read_bytes() == earlier
