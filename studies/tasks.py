"""Jobs go to the low-priority worker, so they never delay live labels."""

import threading
import time
from contextlib import suppress

from celery import shared_task
from django.db import Error

from ink.errors import InputError
from scenes.tasks import BROKER_ERRORS
from studies.jobs import catch_up, runner
from studies.models import Job

SECONDS_BETWEEN_TURNS = 3


def start_catching_up() -> None:
    def call() -> None:
        while True:
            _call_catch_up()
            time.sleep(SECONDS_BETWEEN_TURNS)

    threading.Thread(target=call, name="catch up", daemon=True).start()


def _call_catch_up() -> None:
    """Calls expire, so they do not pile up behind a long job."""
    with suppress(*BROKER_ERRORS):
        take_turn.apply_async(queue="background", expires=SECONDS_BETWEEN_TURNS, retry=False)


@shared_task
def take_turn() -> None:
    """A backlog is done a part at a time, so that reports and learning get their turn."""
    with suppress(Error):  # the database is down or being migrated; the next turn tries again
        catch_up.submit_overdue()
        catch_up.record_submissions()
        if catch_up.rank_submissions():
            _call_catch_up()


@shared_task
def run_job(key: int) -> None:
    runner.run(key)


def send(job: Job) -> None:
    """Sending a job twice is harmless, and is how one that the broker lost gets going."""
    try:
        run_job.apply_async([job.pk], queue="background", retry=False)
    except BROKER_ERRORS:
        Job.objects.filter(pk=job.pk, state=Job.State.WAITING).delete()
        raise InputError("The broker does not answer, so nothing was started. Try again in a moment.") from None
