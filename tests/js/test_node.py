"""Runs this folder's JavaScript tests, which need no browser."""

import json
import os
import re
import subprocess
from pathlib import Path

from frontend.drawing.texts import texts

FOLDER = Path(__file__).parent
NODE = FOLDER.parents[1] / ".node/bin/node"


def test_the_javascript_tests_pass():
    assert NODE.exists(), "Node is missing. `make test` installs it."
    files = sorted(FOLDER.glob("*.test.js"))
    assert files
    command, environment = [NODE, "--test", "--test-reporter=tap", *files], {"EDITOR_TEXTS": json.dumps(texts())}
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    # Node reports a file that has no tests as one passed test, under the file's name.
    passed = re.findall(r"^ok \d+ - (.+)$", run.stdout, re.MULTILINE)
    assert passed and not [name for name in passed if name.endswith(".test.js") or "# SKIP" in name]
