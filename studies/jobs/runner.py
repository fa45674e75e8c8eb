"""Long work on a study, with its state in the database so that any process can do it and any page can show it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models.expressions import RawSQL
from django.utils import timezone

from ink.errors import InputError
from studies.jobs import adapt, evaluate
from studies.locking import lock_study
from studies.models import Job, Study

log = logging.getLogger(__name__)

State = Job.State
Progress = Callable[[str], None]

# Whoever runs a job holds an advisory lock, which ends with the process. That is how a killed one is noticed.
_JOB_LOCK = 0x4A4F42
_HELD = f"""
SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = {_JOB_LOCK} AND objsubid = 2
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_KINDS = {Job.Kind.EVALUATE.value: evaluate, Job.Kind.ADAPT.value: adapt}


class Cancelled(Exception):
    """The job's row was deleted while it ran."""


@transaction.atomic
def create(study: Study, kind: str, options: dict[str, Any]) -> Job:
    """Raises `InputError` if there is nothing to work on. Asking again for what is under way gives the same job."""
    lock_study(study)
    _notice_deaths(study)
    if same := study.jobs.filter(kind=kind, options=options, finished_at=None).first():
        return same
    return study.jobs.create(kind=kind, options=options, **_KINDS[kind].prepare(study, options))


def run(key: int, echo: Progress = lambda message: None) -> None:
    """Does the job unless someone else has taken it, and records how it ended."""
    row = Job.objects.filter(pk=key)
    told = 0.0

    def progress(message: str) -> None:
        nonlocal told
        if time.monotonic() - told > 1:
            told = time.monotonic()
            echo(message)
            if not row.update(message=message):
                raise Cancelled

    with _holding(key):
        if not row.filter(state=State.WAITING).update(state=State.RUNNING):
            return
        try:
            job = row.get()
            result = _KINDS[job.kind].perform(job, progress) | {"state": State.DONE}
        except Cancelled:
            return
        except InputError as error:
            result = {"state": State.FAILED, "message": str(error)}
        except Exception as error:
            log.exception("Job %s failed", key)
            result = {"state": State.FAILED, "message": f"It failed ({type(error).__name__}). The log says more."}
        row.update(finished_at=timezone.now(), **result)


@contextmanager
def _holding(key: int) -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock_shared(%s, %s)", [_JOB_LOCK, key])
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock_shared(%s, %s)", [_JOB_LOCK, key])


def _notice_deaths(study: Study) -> None:
    dead = study.jobs.filter(state=State.RUNNING).exclude(pk__in=RawSQL(_HELD, []))
    dead.update(state=State.FAILED, finished_at=timezone.now(), message="It was interrupted. Start it again.")


def listed(study: Study, kind: str) -> list[Job]:
    _notice_deaths(study)
    return list(study.jobs.filter(kind=kind).prefetch_related("model", "new_model").order_by("-pk"))


def any_under_way(jobs: list[Job]) -> bool:
    return any(job.finished_at is None for job in jobs)
