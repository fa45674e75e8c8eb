"""One lock a study. Whatever hands out or takes away its seats, trials, links or versions holds it first."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from studies.models import Participant, Study


def lock_study(study: Study) -> Study:
    """A fresh copy, locked until the transaction ends. Raises `Study.DoesNotExist` if it was deleted meanwhile."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


@contextmanager
def locked(participant: Participant) -> Iterator[Participant]:
    """A transaction with a fresh copy of the participant, which is saved at the end."""
    with transaction.atomic():
        study = lock_study(participant.study or participant.consented_protocol.study)
        fresh = Participant.objects.select_for_update(no_key=True).get(pk=participant.pk)
        if fresh.study_id:
            fresh.study = study
        yield fresh
        fresh.save()
