"""The requests in docs/protocol.md, run as they are written."""

import secrets
import subprocess
from http.cookiejar import MozillaCookieJar

import pytest

from tests.docs.examples import blocks
from tests.sockets import Pen, Visitor, stroke

FUNCTIONS, SIGN_IN, CONSENT = (block.text for block in blocks("docs/protocol.md") if block.language == "console")
SET_UP = """
from django.contrib.auth.models import User
from studies.design.protocols import create_study
user = User.objects.create_user("{name}", password="a long & odd one")
groups = [dict(name="any", categories=["cat"], fewest=1, most=1)]
questions = [dict(text="Age?", choices=[])]
print(*(create_study(user, "Docs", "blank", groups=groups, questions=own).code for own in ([], questions)))
"""


@pytest.fixture(scope="module")
def given(stack):
    name = secrets.token_hex(4)
    done = stack.run("shell", "-c", SET_UP.format(name=name))
    assert done.returncode == 0, done.stderr
    return name, done.stdout.split()[-2:]


@pytest.mark.parametrize(
    ("script", "study"), [(SIGN_IN, 0), (CONSENT, 0), (CONSENT, 1)], ids=["researcher", "participant", "with questions"]
)
def test_the_requests_lead_to_a_scene_that_takes_edits(stack, given, tmp_path, script, study):
    name, codes = given
    values = {
        "SITE": stack.url,
        "NAME": name,
        "PASSWORD": "a long & odd one",
        "LINK": f"{stack.url}/join/{codes[study]}/",
    }
    environment = stack.environment | values | {"no_proxy": "127.0.0.1"}
    scene_id = subprocess.check_output(["bash", "-ec", FUNCTIONS + script], cwd=tmp_path, env=environment, text=True)
    visitor = Visitor(stack.url)
    visitor.jar = MozillaCookieJar(tmp_path / "jar")
    visitor.jar.load(ignore_discard=True)
    pen = Pen(visitor, scene_id.strip())
    assert pen.edit(stroke("s1"))["type"] == "ack"
    pen.close()
