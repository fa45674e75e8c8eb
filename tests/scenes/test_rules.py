import re
from pathlib import Path

import msgspec

from scenes import store
from scenes.models import Scene
from scenes.rules import Rules

ROOT = Path(__file__).parents[2]


def test_rules_reach_the_browser_as_they_were_given(db):
    rules = Rules(("cat", "dog"), live_labels=False, grouping=False, prompt="cat", min_objects=2, max_objects=3)
    scene = Scene.objects.get(pk=Scene.objects.create(rules=rules).pk)
    assert msgspec.convert(store.scene_message(scene)["rules"], Rules) == scene.rules == rules


def test_the_browsers_type_has_the_same_rules():
    declared = re.search(r"type Rules = \{(.*?)\}", (ROOT / "static/js/drawing/types.d.ts").read_text(), re.S)[1]
    assert re.findall(r"(\w+):", declared) == list(Rules.__struct_fields__)
