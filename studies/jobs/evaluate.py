"""The job that evaluates a study's model on its scenes."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import Any

from django.db.models import Q, QuerySet

from ink.errors import InputError
from scenes import assets
from studies.models import Job, Study, Trial
from studies.review.selection import BLANK, Selection
from studies.submissions import scenes_of

SCOPES = {
    "all": ("All scenes", Q()),
    "test": ("The test split", Q(split="test")),
    "validation": ("The validation split", Q(split="validation")),
    "test-participants": ("The test participants", Q(participant__split="test")),
    "validation-participants": ("The validation participants", Q(participant__split="validation")),
}


def _trials(study: Study, options: dict[str, Any]) -> QuerySet[Trial]:
    return Selection().trials(study).exclude(BLANK).filter(SCOPES[options.get("scenes") or "all"][1])


def prepare(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    if not _trials(study, options).exists():
        raise InputError("There are no such scenes to evaluate yet.")
    protocol = study.protocol()
    return {"model_id": protocol.model_id, "graph_id": protocol.graph_id}


def vocabulary(study: Study) -> list[str] | None:
    """Every group's categories at once, since the scene type is not given to the model; and any other label in use."""
    lists = [group["categories"] for protocol in study.protocols.all() for group in protocol.groups]
    used = {label for labels in Selection().trials(study).values_list("labels", flat=True) for label in labels}
    return sorted(used.union(*lists)) if lists and all(lists) else None


def perform(job: Job, progress: Callable[[str], None]) -> dict[str, Any]:
    from recognition.evaluation.report import write_report
    from recognition.evaluation.run import evaluate
    from recognition.evaluation.summary import notes

    scenes = list(scenes_of(_trials(job.study, job.options)))
    among = None if job.options.get("vocabulary") == "all" else vocabulary(job.study)
    model, graph, done = assets.load_model(job.model_id), assets.load_graph(job.graph_id), count(1)
    evaluation = evaluate(
        scenes, model, graph, vocabulary=among, progress=lambda _: progress(f"Scene {next(done):,} of {len(scenes):,}")
    )
    progress("Writing the report")
    with TemporaryDirectory() as scratch:
        write_report(evaluation, Path(scratch, "report"))
        files = Path(make_archive(f"{scratch}/report", "zip", f"{scratch}/report")).read_bytes()
    scope = SCOPES[job.options.get("scenes") or "all"][0]
    return {"files": files, "message": f"{scope}. {notes(evaluation)[0]}"}
