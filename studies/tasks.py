"""Jobs go to the low-priority worker, so they never delay live labels."""

from celery import shared_task

from ink.errors import InputError
from scenes.tasks import BROKER_ERRORS
from studies.jobs import runner
from studies.models import Job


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
