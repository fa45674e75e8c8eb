import asyncio
import json
import tarfile

import pytest

from ink.errors import InputError
from sketchweb.launcher import programs


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """A conda channel on disk, whose one package holds `bin/greet`."""
    index = {"name": "greet", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch"}
    paths = {"paths_version": 1, "paths": [{"_path": "bin/greet", "path_type": "hardlink"}]}
    files = {"bin/greet": "hello", "info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths)}
    folder = tmp_path / "channel/noarch"
    folder.mkdir(parents=True)
    (folder / "repodata.json").write_text(json.dumps({"packages": {"greet-1-0.tar.bz2": index}}))
    with tarfile.open(folder / "greet-1-0.tar.bz2", "w:bz2") as package:
        for name, text in files.items():
            (tmp_path / "file").write_text(text)
            package.add(tmp_path / "file", name)
    monkeypatch.setattr(programs, "CHANNEL", folder.parent.as_uri())
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "cache"))


def test_a_program_installs_while_playwright_runs_a_loop_in_this_thread(channel, browser, tmp_path):
    assert asyncio.get_running_loop()
    assert (programs.install(("greet",), tmp_path / "prefix") / "greet").read_text() == "hello"


def test_a_failed_install_says_why_and_is_tried_again(channel, tmp_path):
    with pytest.raises(InputError, match=r"Could not install.*absent"):
        programs.install(("absent",), tmp_path / "prefix")
    assert (programs.install(("greet",), tmp_path / "prefix") / "greet").exists()
