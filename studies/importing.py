"""Loads scenes from files into a study, as if they had been submitted."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from ink import limits
from ink.errors import InputError
from ink.scene import Scene
from recognition.grouping import group_scene
from scenes import assets, models, store
from scenes.live import worker
from scenes.rules import Rules
from studies.access import find_study
from studies.design.protocols import create_study_for_import
from studies.models import Participant, Split, Study, Trial
from studies.participation.splits import split_of
from studies.review import decisions, quality
from studies.submissions import BATCH, scenes_of

IMPORT_LOCK = 0x494D50


@dataclass
class ImportResult:
    study: Study
    created: bool
    counts: Counter[str] = field(default_factory=Counter)
    """Scenes that were added, repeated, relabelled (repeated, with other labels), renamed, withdrawn or grouped, and
    objects that are unlabelled."""


@transaction.atomic
def import_scenes(scenes: Iterable[Scene], name: str, user: User, *, accept: bool = False) -> ImportResult:
    """All or nothing. `user` owns the study if it has to be created, and is named if the scenes are accepted."""
    with connection.cursor() as cursor:  # two imports at once would each miss what the other adds
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [IMPORT_LOCK])
    study = find_study(name)
    if not 0 < len(name.strip()) <= limits.NAME_LENGTH:
        raise InputError(f"A study's name has 1 to {limits.NAME_LENGTH} characters.")
    result = ImportResult(study or create_study_for_import(user, name.strip()), created=study is None)
    importer, remaining = _Importer(result), iter(scenes)
    while batch := list(islice(remaining, BATCH)):
        new, names = importer.sort_out(batch)
        importer.add(new)
        if accept:
            decisions.accept_all(result.study.trials.filter(name__in=names), user)
    with connection.cursor() as cursor:  # the first pages would otherwise be planned for a table still thought empty
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {Trial._meta.db_table}, {Participant._meta.db_table}")
    return result


def rank_imported(study: Study, progress: Callable[[list], Iterable] = iter) -> None:
    """Asks the study's model about each imported label that it has not ranked yet."""
    waiting = models.Label.objects.filter(scene__trial__study=study, how="import", ranking__isnull=True)
    keys = iter(progress(list(waiting.order_by("scene").values_list("scene", flat=True).distinct())))
    while batch := list(islice(keys, BATCH // 4)):
        worker.rank_labels(batch)
    quality.update_label_probability(study.trials.all())


class _Importer:
    def __init__(self, result: ImportResult) -> None:
        self.study, self.counts = result.study, result.counts
        self.protocol = self.study.protocol()
        self.originals = quality.Originals(self.study)
        self.people = {person.pseudonym: person for person in self.study.participants.all()}
        self.split_people = sum(bool(person.split) for person in self.people.values())
        self.in_group = Counter(self.study.trials.values_list("participant__pseudonym", "group"))

    def sort_out(self, scenes: list[Scene]) -> tuple[list[Scene], list[str]]:
        """The scenes that are new, and the ids in the study of those and of the ones that it already has.

        A scene is known by its id and its ink. Files often number their scenes alike, so an id may be lengthened.
        """
        names = [name for scene in scenes for name in (scene.scene_id, _longer_name(scene))]
        present = {scene.scene_id: scene for scene in scenes_of(self.study.trials.filter(name__in=names))}
        new, ids = [], []
        for scene in scenes:
            if not scene.strokes:
                raise InputError(f'Scene "{scene.scene_id}" has no ink.')
            person, same = self.people.get(scene.participant), present.get(scene.scene_id)
            if person and person.status == Participant.Status.WITHDRAWN:
                self.counts["withdrawn"] += 1
                continue
            renamed = same is not None and (same.participant, same.fingerprint) != (
                scene.participant,
                scene.fingerprint,
            )
            if same and renamed:
                if scene.participant and same.participant == scene.participant:
                    raise InputError(
                        f'The study already has scene "{scene.scene_id}" by participant "{scene.participant}", with '
                        "other strokes. Give this one another scene_id, or import it into another study."
                    )
                scene = replace(scene, scene_id=_longer_name(scene))
                same = present.get(scene.scene_id)
            ids.append(scene.scene_id)
            if same:
                self.counts["repeated"] += 1
                self.counts["relabelled"] += quality.labels_in(same) != quality.labels_in(scene)
            else:
                self.counts["renamed"] += renamed
                present[scene.scene_id] = scene
                new.append(scene)
        return new, ids

    def add(self, scenes: list[Scene]) -> None:
        protocol, now = self.protocol, timezone.now()
        scenes = [self._grouped(scene) for scene in scenes]
        alike = {
            "submitted_at": now,
            "rules": Rules(live_labels=False, grouping=False, own_labels=False),
            **protocol.recognition,
        }
        rows = [models.Scene(labels_shown=scene.labels_shown, **alike) for scene in scenes]
        store.create(zip(rows, scenes, strict=True))
        trials = list(map(self._trial, rows, scenes))
        for trial in trials:
            self.originals.load(trial.stroke_count)
        for trial in Trial.objects.bulk_create(trials):
            self.originals.check(trial)
        Trial.objects.bulk_update([trial for trial in trials if trial.copy_of_id], ["copy_of"])
        self.counts["added"] += len(trials)
        self.counts["unlabelled"] += sum(drawn.label is None for scene in scenes for drawn in scene.objects)

    def _grouped(self, scene: Scene) -> Scene:
        self.counts["grouped"] += bool(scene.without_proposals().loose)
        return group_scene(scene, assets.load_model(self.protocol.model_id).fast) if scene.loose else scene

    def _trial(self, row: models.Scene, scene: Scene) -> Trial:
        run = scene.participant, scene.scene_type
        trial = Trial(
            study=self.study,
            participant=self._person(scene),
            scene=row,
            finished_at=row.submitted_at,
            name=scene.scene_id,
            group=scene.scene_type,
            split=scene.split if scene.split in Split else split_of(self.in_group[run], self.study.seed, *run),
        )
        self.in_group[run] += 1
        quality.measure(trial, scene)
        return trial

    def _person(self, scene: Scene) -> Participant:
        if scene.participant not in self.people:
            given = scene.participant_split
            self.people[scene.participant] = self.study.participants.create(
                pseudonym=scene.participant,
                status=Participant.Status.IMPORTED,
                split=given if given in Split else split_of(self.split_people, self.study.seed, "participants"),
            )
            self.split_people += 1
        return self.people[scene.participant]


def _longer_name(scene: Scene) -> str:
    return f"{scene.scene_id[: limits.NAME_LENGTH - 9]}-{scene.fingerprint[:8]}"
