"""Who may open a scene: its owner, or the session that holds its key."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import SessionBase

from scenes.models import Scene

_HELD = "holder"


def hold(session: SessionBase, key: str) -> None:
    """Let this session draw on the scenes whose `holder` is `key`, in place of any it held before."""
    session[_HELD] = key


def may_draw(scene: Scene, user: AbstractBaseUser | AnonymousUser, session: SessionBase) -> bool:
    owns = scene.owner_id is not None and scene.owner_id == user.pk
    return owns or (scene.holder != "" and scene.holder == session.get(_HELD))
