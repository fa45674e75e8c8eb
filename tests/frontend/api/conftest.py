from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client

from frontend.api.models import issue_token
from scenes import access, store
from scenes.models import Scene
from studies.importing import import_scenes
from tests import shapes


@pytest.fixture
def lab(db):
    """An owner with a study and a scene of their own, and a client for each kind of caller."""
    cache.clear()
    owner, member, other = (User.objects.create_user(name) for name in ("ada", "ben", "cyd"))
    drawn = [
        shapes.scene("house", "tree", scene_id="a/1", participant="p1", scene_type="street"),
        shapes.scene("table", "cup", scene_id="b", participant="p2", scene_type="home"),
    ]
    study = import_scenes(drawn, "Pilot", owner).study
    study.members.add(member)
    scene = Scene(owner=owner, title="Mine")
    store.create([(scene, shapes.scene("sun"))])

    participant = Client()
    session = participant.session
    access_key = study.participants.first().access_key
    access.hold(session, study.code, access_key)
    session.save()
    participant.defaults["HTTP_AUTHORIZATION"] = f"Bearer {access_key}"

    def caller(user):
        return Client(headers={"Authorization": f"Bearer {issue_token(user, 'test')}"}, enforce_csrf_checks=True)

    callers = {"owner": caller(owner), "member": caller(member), "other": caller(other)}
    return SimpleNamespace(
        **callers, participant=participant, stranger=Client(), user=owner, study=study, scene=scene, drawn=drawn
    )
