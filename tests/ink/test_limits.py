import re
from pathlib import Path

from ink import limits


def test_the_table_in_the_docs_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    rows = re.findall(r"\| ([\d,e]+)( MiB)? \|.*\| `(\w+)` \|", page)
    stated = {name: float(number.replace(",", "")) * (2**20 if unit else 1) for number, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}
