import re

import pytest
from django.core.management import CommandError, call_command

from tests.classifier.files import write_quickdraw


@pytest.fixture
def drawings(tmp_path):
    return write_quickdraw(tmp_path / "quickdraw", ["house", "sun", "ladder", "cloud"], 5)


def test_the_svm_and_the_network_are_scored_side_by_side(drawings, capsys):
    call_command("baseline", drawings, "--categories", "3", "--each", "5")
    chance, svm, network = map(float, re.findall(r"([\d.]+)%$", capsys.readouterr().out, re.MULTILINE))
    assert chance == 33.3
    assert svm >= 80 and network >= 80


def test_too_few_drawings_are_refused(drawings):
    with pytest.raises(CommandError, match="187 categories need 30 drawings each, and 0 have"):
        call_command("baseline", drawings)
