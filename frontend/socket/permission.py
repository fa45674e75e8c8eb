"""A socket must not outlive its sign-in or its scene. One statement watches over all of a server's sockets."""

import asyncio
from contextlib import suppress
from functools import cache
from uuid import UUID

from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.db import Error, connection
from django.http import HttpRequest

from frontend.socket import database
from scenes import access
from scenes.models import Scene

SECONDS_BETWEEN_CHECKS = 5

# Everything that `Permit.scene` depends on. While it stays the same, so does the answer.
_GROUNDS = """
SELECT md5(ROW(scene.id, owner_id, access_key, session_data, expire_date > now(), password, is_active)::text)
FROM unnest(%s::uuid[], %s::text[]) WITH ORDINALITY AS socket (id, session_key, place)
LEFT JOIN scenes_scene AS scene USING (id) LEFT JOIN django_session USING (session_key)
LEFT JOIN auth_user ON auth_user.id = owner_id ORDER BY place
"""


class Permit:
    def __init__(self, scene_id: UUID, session_key: str) -> None:
        self.scene_id, self.session_key, self.grounds = scene_id, session_key.replace("\0", "")[:100], ""
        self.in_doubt = asyncio.Event()

    def __enter__(self) -> None:
        _permits.add(self)
        _watcher()

    def __exit__(self, *_: object) -> None:
        _permits.remove(self)

    def scene(self) -> Scene:
        """Raises `PermissionDenied` or `Scene.DoesNotExist`."""
        [grounds] = _grounds([self])
        scene = Scene.objects.only("owner", "access_key", "stroke_count", "point_count").get(pk=self.scene_id)
        request = HttpRequest()
        request.session = SessionStore(self.session_key)
        if not access.may_draw(scene, get_user(request), request.session):
            raise PermissionDenied
        self.grounds = grounds
        return scene

    async def lapsed(self) -> None:
        """Returns once the socket may no longer stay open."""
        with suppress(Scene.DoesNotExist, PermissionDenied):
            while await self.in_doubt.wait():
                self.in_doubt.clear()
                with suppress(*database.ERRORS):
                    await database.read(self.scene)


_permits: set[Permit] = set()


def _grounds(permits: list[Permit]) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_GROUNDS, [[each.scene_id for each in permits], [each.session_key for each in permits]])
        return [grounds for (grounds,) in cursor.fetchall()]


@cache
def _watcher() -> asyncio.Task[None]:
    async def watch() -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
            with suppress(Error):  # the next look makes up for it
                await _look([permit for permit in _permits if permit.grounds])

    return asyncio.create_task(watch())


async def _look(permits: list[Permit]) -> None:
    for permit, grounds in zip(permits, await database.read(_grounds, permits) if permits else (), strict=True):
        if grounds != permit.grounds:
            permit.in_doubt.set()
