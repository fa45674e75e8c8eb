"""Runs this folder's JavaScript tests, which need no browser. By hand: `.node/bin/node --test tests/js/*.test.js`."""

import re
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent
NODE = FOLDER.parents[1] / ".node/bin/node"


def test_the_javascript_tests_pass():
    assert NODE.exists(), "Node is missing. `make test` installs it."
    files = sorted(FOLDER.glob("*.test.js"))
    assert files
    run = subprocess.run([NODE, "--test", "--test-reporter=tap", *files], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    # Node reports a file that has no tests as one passed test, under the file's name.
    passed = re.findall(r"^ok \d+ - (.+)$", run.stdout, re.MULTILINE)
    assert passed and not [name for name in passed if name.endswith(".test.js") or "# SKIP" in name]
