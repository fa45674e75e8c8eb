import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from ink.formats.scene_json import scene_to_line
from ink.reading import read_scenes
from ink.scene import SceneObject
from scenes.models import Label, Scene
from studies.design import protocols
from studies.export.contents import Export
from studies.export.packing import write_folder
from studies.models import Study
from studies.participation import enrolment
from studies.submissions import scenes_of
from tests import shapes
from tests.lab import complete, files_of

SCENES = [
    shapes.scene("house", "tree", scene_id="1", participant="007", scene_type="street-view", width=900.0, height=400.0),
    replace(shapes.scene(), scene_id="2", objects=(SceneObject(shapes.star(-1e6 / 3, 0.1, 1e-3), "wombat"),)),
]


@pytest.fixture
def load(db, tmp_path, capsys):
    def run(scenes, *options, tail="", study="Old data"):
        path = tmp_path / "scenes.jsonl"
        path.write_text("".join(map(scene_to_line, scenes)) + tail)
        call_command("import", path, "--study", study, *options)
        return capsys.readouterr().out

    return run


def test_import_then_export_gives_the_same_scenes_back(load, tmp_path):
    assert load(SCENES) == 'Imported 2 scenes into the new study "Old data" (/studies/old-data/).\n'
    study = Study.objects.get(owner__username="owner")
    write_folder(Export(study), tmp_path / "out")
    for source in (tmp_path / "out", tmp_path / "out/scenes.jsonl"):
        back = [scene_to_line(replace(scene, split="", participant_split="")) for scene in read_scenes(source)]
        assert back == [scene_to_line(scene) for scene in SCENES]
    assert Label.objects.get(name="house").ranking[0]["label"] == "house"


def test_a_second_run_adds_no_copies_and_says_where_labels_differ(load):
    load(SCENES)
    relabelled = replace(SCENES[1], objects=(replace(SCENES[1].objects[0], label="star"),))
    said = load([SCENES[0], relabelled], study="OLD DATA")
    assert "Imported 0 scenes" in said and "already had: 2" in said and "fix them in review): 1" in said
    assert Scene.objects.count() == 2


def test_a_fault_late_in_the_file_leaves_nothing(load, monkeypatch):
    monkeypatch.setattr("studies.importing.BATCH", 1)
    with pytest.raises(CommandError, match="line 3"):
        load(SCENES, tail='{"scene_id": "3", "objects": [{"stro')
    assert not (Study.objects.exists() or Scene.objects.exists())


def test_files_that_number_their_scenes_alike_lose_nothing(load):
    load(SCENES)
    other = [shapes.scene("cup", scene_id="1", participant="008")]
    assert "lengthened: 1" in load(other)
    assert "already had: 1" in load(other)
    with pytest.raises(CommandError, match="with other strokes"):
        load([shapes.scene("cup", scene_id="1", participant="007")])
    assert Scene.objects.count() == 3


def test_it_ignores_the_studys_rules_and_takes_no_place(load, study):
    Study.objects.update(cap=1)
    load(SCENES[:1], "--no-rank", study="small")
    load(SCENES, "--accept", "--no-rank", study="small")
    assert list(study.trials.values_list("status", flat=True)) == ["accepted"] * 2
    assert not Label.objects.filter(ranking__isnull=False).exists()
    assert enrolment.join(study).status == "active"


def test_an_export_keeps_its_splits_in_another_study_and_brings_back_nobody_who_withdrew(load, study):
    people = [complete(study, wobble=number) for number in range(3)]
    exported = list(scenes_of(study.trials.all()))
    load(exported[::-1], "--no-rank")
    copied = scenes_of(Study.objects.get(slug="old-data").trials.all())
    assert sorted(map(scene_to_line, copied)) == sorted(map(scene_to_line, exported))
    enrolment.withdraw(people[0])
    assert "withdrawn: 2" in load(exported, study="small")
    assert study.trials.count() == 4


def test_loose_strokes_are_grouped_and_missing_labels_are_counted(load):
    said = load([replace(shapes.scene(), loose=(*shapes.house(), *shapes.umbrella(500)))])
    assert "grouped automatically: 1" in said and "in review): 2" in said


def test_no_consent_text_is_recorded_that_nobody_saw_and_a_new_study_is_closed(load, study):
    load(SCENES, "--no-rank")
    load(SCENES, "--no-rank", study="small")
    new = Study.objects.get(slug="old-data")
    assert [json.loads(files_of(Export(each))["manifest.json"])["protocols"] for each in (new, study)] == [[], []]
    assert (new.is_open, new.protocol().consent) == (False, "")
    with pytest.raises(enrolment.Closed):
        enrolment.join(new)
    complete(study)
    protocols.revise(study, consent="Seen by nobody")
    [recorded] = json.loads(files_of(Export(study))["manifest.json"])["protocols"]
    assert recorded["version"] == 1 and "voluntary" in recorded["consent"]
