"""The job that learns a model and a graph from a study, and switching the study to them and back."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import QuerySet

from ink.errors import InputError
from scenes import assets
from scenes.models import Asset
from studies.design.protocols import revise
from studies.design.task_types import task_of
from studies.jobs.evaluate import vocabulary
from studies.models import Job, Protocol, Study, Trial
from studies.review.selection import BLANK, Selection
from studies.submissions import scenes_of


def _trials(study: Study, options: dict[str, Any]) -> QuerySet[Trial]:
    return Selection("accepted", split="" if options["include_test"] else "validation").trials(study).exclude(BLANK)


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
    """Participants can choose the new categories from then on, too."""
    current = job.study.protocol()
    groups = [group | {"categories": group["categories"] + added} for group, added in _additions(job, current)]
    return revise(job.study, model=job.new_model, graph=job.new_graph, groups=groups)


def _additions(job: Job, protocol: Protocol) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Each group gets the new categories that were drawn in it, and any that no group has.

    A group with no list offers all that the model knows already. A list with quotas is what people are asked to draw,
    which only the researcher changes.
    """
    assert job.new_model, "the job has learned"
    new = set() if task_of(protocol).quota() else set(job.new_model.categories) - set(job.model.categories)
    own = {group["name"]: new.intersection(group["categories"]) for group in protocol.groups}
    for name, labels in (
        Selection("accepted").trials(job.study).filter(group__in=own).values_list("group", "labels").iterator()
    ):
        own[name] |= new.intersection(labels)
    elsewhere = new.difference(*own.values())
    for group in protocol.groups:
        added = sorted((own[group["name"]] | elsewhere) - set(group["categories"]))
        yield group, added if group["categories"] else []


def offered(job: Job) -> str:
    """What participants can do with the job's new categories under the study's newest version, as a sentence."""
    assert job.new_model, "the job has learned"
    new, groups = sorted(set(job.new_model.categories) - set(job.model.categories)), job.study.protocol().groups
    listed = [name for name in new if any(name in group["categories"] or not group["categories"] for group in groups)]
    sentences = [f"Participants can choose {', '.join(listed)}."] * bool(listed)
    if groups and (unlisted := [name for name in new if name not in listed]):
        sentences.append(f"To have people draw {', '.join(unlisted)}, add them to the categories in Settings.")
    return " ".join(sentences)


def go_back(study: Study) -> Protocol:
    """Categories that came with the learned model leave with it. Those that the researcher listed before it stay."""
    job, current = in_use(study), study.protocol()
    if job is None:
        return current
    lists = study.protocols.filter(model=job.model).values_list("groups", flat=True)
    before = {name for groups in lists for group in groups for name in group["categories"]}
    gone = set(current.model.categories) - set(job.model.categories) - before
    groups = [
        g | {"categories": [name for name in g["categories"] if name not in gone] or g["categories"]}
        for g in current.groups
    ]
    return revise(study, model=job.model, graph=job.graph, groups=groups)
