import io
import json

import numpy as np
import pytest

from ink.errors import InputError
from ink.scene import Scene, SceneObject
from relations import counts
from relations.building import Inputs, build, commonest_names
from relations.graph import SHIPPED, SKETCHES, STRENGTH_SMOOTHING, Graph
from relations.tables import PhotoNames, read_places
from tests.relations.photos import box, coco, visual_genome
from tests.shapes import house, scene, tree

CATEGORIES = ("baseball bat", "bat", "bus", "cup", "person", "sheep", "table", "tree")


def built(**files):
    return build(Inputs(**{source: [path] for source, path in files.items()}), CATEGORIES, "test", Graph.load())


def neighbours(graph, category):
    return {neighbour.category: neighbour for neighbour in graph.neighbours(category)}


@pytest.mark.parametrize(
    ("name", "category"),
    [
        *(("Man ", "person"), ("ladies", "person"), ("trees", "tree"), ("buses", "bus"), ("bus", "bus")),
        *(("bat", "baseball bat"), ("bats", "baseball bat"), ("glasses", "eyeglasses"), ("glass", ""), ("sky", "sky")),
    ],
)
def test_photo_names_map_to_categories_by_sense(name, category):
    assert PhotoNames().category(name, CATEGORIES) == category


def test_a_table_saved_by_a_spreadsheet_extends_and_overrides_the_names(tmp_path):
    table = tmp_path / "names.csv"
    table.write_text("Category;Name\r\n;\r\nSheep;Ewe\r\nbat;bat\r\n", "utf-8-sig")
    names = PhotoNames([table])
    assert [names.category(name) for name in ("ewes", "bat", "man")] == ["sheep", "bat", "person"]


def test_a_table_without_its_columns_is_refused(tmp_path):
    (tmp_path / "names.csv").write_text("ewe,sheep\n")
    with pytest.raises(InputError, match="must name the columns name, category"):
        PhotoNames([tmp_path / "names.csv"])


def test_a_table_adds_and_removes_places(tmp_path):
    (tmp_path / "places.csv").write_text('place,usually,often,sometimes\na lab,"Test_Tube, table",,cup\na farm,,,\n')
    places = read_places([tmp_path / "places.csv"])
    assert places["a lab"] == {"test tube": 0.5, "table": 0.5, "cup": 0.06}
    assert "a farm" not in places
    assert "a kitchen" in places


def test_the_shipped_graph_holds_the_shipped_table_of_places():
    assert Graph.load().places == read_places()


def test_coco_counts_each_picture_once_and_passes_over_crowds(tmp_path):
    flock = [box("sheep", 20 * n, 50) for n in range(20)]
    images = [[*flock, box("person", h=30)], [box("person"), box("sheep") | {"iscrowd": 1}], []]
    graph = built(coco=coco(tmp_path / "instances.json", images))
    assert graph.summary() == "3 COCO images"
    assert graph.seen_in("person") == {"photos": 2, "sketches": 0}
    sheep = neighbours(graph, "person")["sheep"]
    assert (sheep.photos, sheep.strength) == (
        1,
        pytest.approx((1 / (1 + STRENGTH_SMOOTHING) + 1 / (2 + STRENGTH_SMOOTHING)) / 2),
    )
    assert sheep.attributes == ("below", "far", "shorter", "no overlap")


def test_a_relationship_takes_name_and_box_from_its_own_ends(tmp_path):
    cup, table = box("cups", y=-20, key="name"), box("desk", w=50)
    folder = visual_genome(tmp_path, [[(cup, table), (cup, table), (box("cup", y=40), table), (cup, box("sky"))]])
    graph = built(visual_genome=folder / "relationships.json")
    found = neighbours(graph, "table")["cup"]
    assert (found.photos, found.relationships) == (1, 1)
    assert found.shares["above"] == found.shares["below"] == 0.5


def test_counting_in_batches_changes_nothing(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    boxes = (box(str(name), *random.integers(1, 99, 4).tolist()) for name in random.choice(CATEGORIES, 500))
    images = [[next(boxes) for _ in range(number % 7)] for number in range(60)]
    file = coco(tmp_path / "instances.json", images)
    whole = built(coco=file).sources["coco"]
    monkeypatch.setattr(counts, "PAIR_BATCH", 25)
    parts = built(coco=file).sources["coco"]
    assert (parts.together == whole.together).all()
    assert parts.spatial == pytest.approx(whole.spatial, abs=1e-4)


def test_commonest_names_merge_synonyms_and_plurals(tmp_path):
    images = [[box("man"), box("woman"), box("windows")], [box("window"), box("glass")], [box("window"), box("sky")]]
    found = commonest_names(Inputs(visual_genome=[visual_genome(tmp_path, images)]))
    assert found == {"window": 3, "person": 1, "sky": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"image_id": 1, "objects": []}, {"image_id": 2, "obj', "cut off, after 1 items"),
        ('[{"image_id": 1, "objects": [{"names": ["cup"], "x": 1}]}]', "image 1: 'y' is missing"),
        ('[{"image_id": 1, "objects": [{"name": "cup", "x": "a", "y": 1, "w": 1, "h": 1}]}]', "item 1 is not"),
        ('{"images": []}', "holds no Visual Genome image"),
        ('[{"image_id": 1, "objects": []}]', "no relation to count"),
    ],
)
def test_a_bad_annotation_file_gets_its_place_and_cause(tmp_path, text, message):
    (tmp_path / "objects.json").write_text(text)
    with pytest.raises(InputError, match=message):
        built(visual_genome=tmp_path)


def test_scenes_add_counts_and_categories_once_and_leave_the_old_graph_alone():
    old, drawn = Graph.load(), scene("house", "tree")
    yurt = Scene("yurt", (SceneObject(tree(), "tree"), SceneObject(house(300), "yurt")))
    new = old.with_scenes([drawn, yurt, drawn, scene("cup", labelled=False)], "mine").with_scenes([yurt], "again")
    assert new.categories == (*old.categories, "yurt")
    assert new.learned_from - old.learned_from == {drawn.fingerprint, yurt.fingerprint}
    assert new.sources[SKETCHES].pictures == old.sources[SKETCHES].pictures + 2
    assert neighbours(new, "house")["tree"].sketches == neighbours(old, "house")["tree"].sketches + 1
    assert [neighbour.category for neighbour in new.neighbours("yurt")] == ["tree"]
    assert old.neighbours("yurt") == []


def test_a_graph_survives_its_file_and_the_same_counts_give_the_same_digest():
    first, second = (Graph.load().with_scenes([scene("house", "tree")], "mine") for _ in range(2))
    again = Graph.load(first.to_bytes())
    assert again.digest == second.digest != Graph.load().digest
    assert (again.name, again.weights, again.learned_from) == (first.name, first.weights, first.learned_from)
    assert again.neighbours("house") == first.neighbours("house")


@pytest.mark.parametrize("data", [b"", b"hello", SHIPPED.read_bytes()[:50_000]], ids=["empty", "text", "cut off"])
def test_a_file_that_is_no_graph_is_refused(data):
    with pytest.raises(InputError, match="damaged, or is not a graph"):
        Graph.load(data)


def test_a_graph_from_a_later_release_says_so():
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match="format 99"):
        Graph.load(file.getvalue())


def test_the_shipped_graph_knows_where_a_keyboard_goes():
    graph = Graph.load()
    assert {"mouse", "computer"} <= {neighbour.category for neighbour in graph.neighbours("keyboard")[:5]}
    assert "below" in neighbours(graph, "computer")["keyboard"].attributes


def test_yoga_in_a_photo_or_a_table_is_not_a_person(tmp_path):
    (tmp_path / "places.csv").write_text("place,usually,often,sometimes\na gym,person,yoga,\n")
    assert read_places([tmp_path / "places.csv"])["a gym"] == {"person": 0.5, "yoga": 0.22}
    assert PhotoNames().category("Yoga", {"person"}) == "yoga"
