"""Who may open a scene: its owner, or a browser whose session holds the scene's access key."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import SessionBase

from scenes.models import Scene

_SESSION_ENTRY = "visits"  # stored sessions have it under this name


def held_keys(session: SessionBase) -> dict[str, str]:
    """The session's access keys, by slot. Each study has a slot of its own."""
    return session.get(_SESSION_ENTRY, {})


def hold(session: SessionBase, slot: str, access_key: str) -> None:
    """Replaces the key in that slot, and leaves the others."""
    session[_SESSION_ENTRY] = held_keys(session) | {slot: access_key}


def may_draw(scene: Scene, user: AbstractBaseUser | AnonymousUser, session: SessionBase) -> bool:
    owns = scene.owner_id is not None and scene.owner_id == user.pk
    return owns or scene.access_key in held_keys(session).values()
