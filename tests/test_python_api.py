import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import sketchweb
from ink.formats.scene_json import scene_to_line
from tests import shapes

NAMES = ["house", "tree", "ladder"]
SCENE = shapes.scene(*NAMES, labelled=False)


def twenty_times_as_dense(stroke):
    steps = np.linspace(0, len(stroke) - 1, 20 * (len(stroke) - 1) + 1)
    return np.column_stack([np.interp(steps, range(len(stroke)), column) for column in stroke.T])


CHANGES = {
    "as drawn": lambda stroke: stroke,
    "moved": lambda stroke: stroke + np.array([-5000.5, 12345]),
    "a thousand times": lambda stroke: stroke * 1000,
    "a thousandth": lambda stroke: stroke / 1000,
    "dense": twenty_times_as_dense,
}


@pytest.mark.parametrize("change", CHANGES)
def test_place_size_and_sampling_change_neither_labels_nor_groups(change):
    objects = [{"strokes": [CHANGES[change](stroke).T for stroke in drawn.strokes]} for drawn in SCENE.objects]
    loose = [stroke for drawn in objects for stroke in drawn["strokes"]]
    results = sketchweb.classify([{"objects": objects}, {"strokes": loose}])
    assert [result.labels for result in results] == [NAMES, NAMES]


def test_a_file_is_classified_without_django(tmp_path):
    (tmp_path / "scene.json").write_text(scene_to_line(SCENE))
    code = "import sketchweb, sys; print(sketchweb.classify('scene.json'), {'django', 'celery'} & set(sys.modules))"
    output = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert output.stdout == f"[Result('scene', {NAMES})] set()\n"


def test_given_labels_are_kept_unless_set_aside():
    scene = replace(SCENE, objects=(replace(SCENE.objects[0], label="Barn"), *SCENE.objects[1:]))
    [kept], [ranked] = sketchweb.classify(scene), sketchweb.classify(scene, relabel=True)
    assert (kept.labels[0], kept.rankings[0], ranked.labels[0]) == ("barn", None, "house")


def test_a_result_draws_itself_with_its_labels_as_text():
    scene = replace(SCENE, scene_id="<i>", objects=(replace(SCENE.objects[0], label="<b>"), *SCENE.objects[1:]))
    results = sketchweb.classify(scene)
    captions = [text.text for text in ElementTree.fromstring(results[0]._repr_svg_()).iterfind(".//{*}text")]
    assert [caption.split()[0] for caption in captions] == ["<b>", "tree", "ladder"]
    assert results[0]._repr_svg_() in results._repr_html_()
    assert "<i>" not in results._repr_html_()


def test_a_results_guesses_are_written_but_never_read_back_as_labels(tmp_path):
    house, tree, ladder = SCENE.objects
    [result] = sketchweb.classify(replace(SCENE, objects=(replace(house, label="barn"), tree), loose=ladder.strokes))
    record = result.to_dict()
    assert [drawn["label"] for drawn in record["objects"]] == ["barn", "tree", "ladder"]
    assert 'data-guess="tree"' in result.to_svg()
    (tmp_path / "result.svg").write_text(result.to_svg())
    for source in (record, tmp_path / "result.svg"):
        read = [(drawn.label, drawn.proposed) for drawn in sketchweb.read(source)[0].objects]
        assert read == [("barn", False), (None, False), (None, True)]


def test_rows_make_a_data_frame():
    table = pd.DataFrame(sketchweb.classify(SCENE, top=2, vocabulary=["House", "tree", "ladder"]).rows())
    assert list(table) == ["scene_id", "object", "strokes", "rank", "label", "probability"]
    assert (len(table), list(table[table["rank"] == 1].label)) == (6, NAMES)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"strokes": [np.array([[np.nan], [0]])]}, {}, r"scene 1, strokes\[0\]\[0\]\[0\]: not a finite number"),
        (SCENE, {"vocabulary": ["hous"]}, 'did you mean "house"'),
        (SCENE, {"method": "best"}, "no method"),
        ("missing.json", {}, "missing.json: no such file"),
    ],
)
def test_bad_input_raises_one_kind_of_error(source, options, message):
    with pytest.raises(sketchweb.InputError, match=message):
        sketchweb.classify(source, **options)
