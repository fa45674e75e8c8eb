import stat

from tests import shapes
from tests.sockets import Pen, Visitor
from tests.stack import Stack


def test_an_installation_comes_back_whole_elsewhere(tmp_path):
    backup, own_secret = tmp_path / "backup.zip", {"SKETCHWEB_SECRET_KEY": ""}
    with Stack(tmp_path / "old", **own_secret) as old:
        owner = Visitor(old.url, old.link)
        pen = Pen(owner)
        pen.draw("a", shapes.house())
        pen.edit({"op": "label", "object": "a", "label": "house"})
        pen.connect()
        before = pen.scene
        assert old.run("backup", backup).returncode == 0
        assert "already running" in old.run("restore", backup, "--replace").stderr
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "exists already" in old.run("backup", backup).stderr
    assert "not empty" in old.run("restore", backup).stderr
    assert old.run("restore", backup, "--replace").returncode == 0

    new = Stack(tmp_path / "new", **own_secret)
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    assert "not a whole Sketchweb backup" in new.run("restore", tmp_path / "cut.zip").stderr
    assert new.run("restore", backup).returncode == 0
    with new:
        owner.url = new.url  # the same session cookie
        pen.connect()
        assert pen.scene | {"clock": 0} == before | {"clock": 0}
        pen.draw("b", shapes.tree(300))
        assert pen.labelled()[0]["ranking"][0]["label"] == "tree"
