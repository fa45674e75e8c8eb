"""The job that learns a model and a graph from a study, and switching the study to them and back."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from ink.errors import InputError
from studies.models import Entry, Job, Protocol, Study
from studies.protocols import revise
from studies.selection import Selection


def _entries(study: Study, options: dict[str, Any]) -> QuerySet[Entry]:
    return Selection("accepted", split="" if options["include_test"] else "validation").entries(study)


def prepare(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    """Learning starts from what the study used before it first learned, which has seen none of those held out."""
    people = _entries(study, options).values("participant").distinct().count()
    if people < 2:
        which = "accepted scenes" if options["include_test"] else "accepted scenes outside the test split"
        raise InputError(
            f"Learning needs {which} from at least two participants, so that it can be scored on one that it did not "
            f"learn from. This study has them from {people}."
        )
    start = in_use(study) or study.protocol()
    return {"model_id": start.model_id, "graph_id": start.graph_id}


def perform(job: Job, progress: Callable[[str], None]) -> dict[str, Any]:
    raise NotImplementedError


def in_use(study: Study) -> Job | None:
    """The job whose model new participants get, if it is a learned one."""
    return study.jobs.filter(new_model=study.protocol().model_id).order_by("pk").last()


def activate(job: Job) -> Protocol:
    return revise(job.study, model=job.new_model, graph=job.new_graph)


def go_back(study: Study) -> Protocol:
    job = in_use(study)
    return revise(study, model=job.model, graph=job.graph) if job else study.protocol()
