import subprocess
import sys
import zipfile
from pathlib import Path

from ink.formats.scene_json import scene_to_line
from tests import shapes
from tests.sockets import Pen, Visitor
from tests.stack import Stack


def test_a_wheel_runs_the_main_job_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    assert (tmp_path / "site/recognition/evaluation/report.html").is_file()
    (tmp_path / "work/scenes").mkdir(parents=True)
    (tmp_path / "work/scenes/__init__.py").write_text("raise SystemExit('the user has a folder of this name')")
    (tmp_path / "scene.jsonl").write_text(scene_to_line(shapes.scene("umbrella", labelled=False)))

    with Stack(tmp_path / "work", PYTHONPATH=str(tmp_path / "site")) as stack:
        where = stack.run("shell", "-v0", "-c", "from django.conf import settings; print(settings.STATICFILES_DIRS[0])")
        assert where.stdout.strip() == str(tmp_path / "site/sketchweb/static")
        owner = Visitor(stack.url, stack.link)
        assert owner.opener.open(f"{stack.url}/static/css/base.css").status == 200
        pen = Pen(owner)
        pen.draw("a", shapes.house(), loose=True)
        assert pen.labelled()[0]["ranking"][0]["label"] == "house"
        assert ",1,umbrella," in stack.run("classify", tmp_path / "scene.jsonl").stdout
