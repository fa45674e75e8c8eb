"""The job that learns a model and a graph from a study, and switching the study to them and back."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from ink.errors import InputError
from scenes import assets
from scenes.models import Asset
from studies.design.protocols import revise
from studies.jobs.evaluate import vocabulary
from studies.models import Job, Protocol, Study, Trial
from studies.review.selection import Selection
from studies.submissions import scenes_of


def _trials(study: Study, options: dict[str, Any]) -> QuerySet[Trial]:
    return Selection("accepted", split="" if options["include_test"] else "validation").trials(study)


def prepare(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    """Learning starts from what the study used before it first learned, which has seen none of those held out."""
    if not _trials(study, options).exists():
        which = "accepted scenes" if options["include_test"] else "accepted scenes outside its test split"
        raise InputError(f"The study has no {which} to learn from. Accept some in review, or with `import --accept`.")
    start = in_use(study) or study.protocol()
    return {"model_id": start.model_id, "graph_id": start.graph_id}


def perform(job: Job, progress: Callable[[str], None]) -> dict[str, Any]:
    from recognition.adapt import adapt

    model, graph = assets.load_model(job.model_id), assets.load_graph(job.graph_id)
    scenes, name = list(scenes_of(_trials(job.study, job.options))), f"{job.study.slug}-{job.pk}"
    learned = adapt(model, graph, scenes, name=name, progress=progress, vocabulary=vocabulary(job.study))
    new_model = assets.store(Asset.Kind.MODEL, learned.model)
    used = len(assets.load_model(new_model.digest).learned_from & {scene.fingerprint for scene in scenes})
    added = sorted(set(new_model.categories) - set(model.categories))
    message = (
        f"Result {job.pk}: {model.name} learned from {used:,} of {len(scenes):,} accepted scenes, "
        f"{'the test split included' if job.options['include_test'] else 'leaving out the test split'}, and was scored "
        f"on the other participants. New categories: {', '.join(added) or 'none'}."
    )
    new_graph = assets.store(Asset.Kind.GRAPH, learned.graph)
    return {"new_model": new_model, "new_graph": new_graph, "figures": learned.figures, "message": message}


def in_use(study: Study) -> Job | None:
    """The job whose model new participants get, if it is a learned one."""
    return study.jobs.filter(new_model=study.protocol().model_id).order_by("pk").last()


def activate(job: Job) -> Protocol:
    return revise(job.study, model=job.new_model, graph=job.new_graph)


def go_back(study: Study) -> Protocol:
    job = in_use(study)
    return revise(study, model=job.model, graph=job.graph) if job else study.protocol()
