import msgspec
import pytest

from scenes.editing import commit
from scenes.editing.changes import Changes
from scenes.live import recognisers
from scenes.models import Scene
from scenes.rules import Rules
from tests.sockets import stroke


class Editor:
    """Edits one scene directly, as one client."""

    def __init__(self, method="context", graph=None, **rules):
        self.scene, self.seq = Scene.objects.create(method=method, graph=graph, rules=Rules(**rules)), 0

    def next(self, *changes):
        self.seq += 1
        return commit.Edit(self.scene.pk, "c", self.seq, msgspec.convert(changes, Changes))

    def __call__(self, *changes):
        [outcome] = commit.commit([self.next(*changes)])
        self.scene.refresh_from_db()
        return outcome

    def draw(self, key, strokes, label=None):
        assert self(*(stroke(f"{key}-{n}", points, key) for n, points in enumerate(strokes))).type == "ack"
        if label:
            assert self({"op": "label", "object": key, "label": label}).type == "ack"


@pytest.fixture
def editor(committing_db):
    recognisers.default_digest.cache_clear()
    return Editor
