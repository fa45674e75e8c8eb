"""What an export holds. It is made in one pass over the scenes, and nothing in it depends on when it was made."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from django.utils.text import slugify

from ink.formats import tables
from ink.formats.quickdraw import quickdraw_lines
from ink.formats.scene_json import scene_to_line
from ink.formats.svg import scene_to_svg
from ink.formats.tables import Column
from ink.render import scene_to_png
from ink.scene import Scene
from scenes.models import Label
from studies.design.protocols import settings_of
from studies.design.questions import Question, flagged, questions_of
from studies.design.task_types import task_of
from studies.export import rows
from studies.models import Allocation, Participant, Prompt, Protocol, Study
from studies.review.selection import Selection
from studies.submissions import Submission, batches

Piece = tuple[str, bytes]
"""A file's name, and its next bytes. The pieces of different files come mixed."""

PICTURES: dict[str, Callable[[Scene], bytes]] = {
    "svg": lambda scene: scene_to_svg(scene).encode(),
    "png": scene_to_png,
}
CHECKSUMS = "SHA256SUMS"
NO_CONSENT = "No consent was asked of the people whose consent_asked is 0 in participants.csv."
SCENE_TABLES = (rows.SCENES, rows.OBJECTS, rows.LABELS, rows.STROKES, tables.POINTS)


class Export:
    """Iterate over it once for its pieces. `counts` are the selection's: what it holds and what it leaves out."""

    def __init__(self, study: Study, selection: Selection | None = None, pictures: Collection[str] = ()) -> None:
        self.study, self.selection, self.pictures = study, selection or Selection(), sorted(set(pictures))
        self.counts = self.selection.counts(study)
        versions = study.protocols.select_related("model", "graph", "prompts").order_by("version")
        self.protocols = {p.pk: p for p in versions}
        self.surplus = task_of(study.protocol()).surplus(study)
        drawn = set(Selection("all").trials(study).values_list("protocol", flat=True).distinct())
        lists = [p.prompts for p in versions if p.prompts and p.pk in drawn]
        carried = (rows.carried_column(name) for listed in lists for name in listed.extra_columns)
        self.trials = rows.TRIALS.extended(*{column.name: column for column in carried}.values())
        self.blank_by: Counter[int] = Counter()
        self.scenes_by: Counter[int] = Counter()
        self.progress: Callable[[int], object] = lambda scenes: None

    def __iter__(self) -> Iterator[Piece]:
        hashes: dict[str, Any] = defaultdict(hashlib.sha256)
        for name, data in self._pieces():
            yield name, data
            if "/" in name:  # a picture comes whole, so its sum need not be kept
                yield CHECKSUMS, f"{hashlib.sha256(data).hexdigest()}  {name}\n".encode()
            else:
                hashes[name].update(data)
        yield CHECKSUMS, "".join(f"{hashes[name].hexdigest()}  {name}\n" for name in sorted(hashes)).encode()

    def _pieces(self) -> Iterator[Piece]:
        yield from ((table.name, table.header()) for table in (*SCENE_TABLES, self.trials))
        yield from (("scenes.jsonl", b""), ("quickdraw.ndjson", b""))
        for batch in batches(self.selection.trials(self.study)):
            yield from self._batch(batch)
            self.progress(len(batch))
        questions = self._question_columns()
        participants = rows.PARTICIPANTS.extended(*questions.values())
        yield participants.name, participants.header() + participants.encode(self._participant_rows(questions))
        yield tables.DICTIONARY.name, tables.dictionary([participants, self.trials, *SCENE_TABLES])
        manifest = self._manifest()
        yield tables.MANIFEST, tables.manifest(**manifest)
        if "notice" in manifest:
            yield "README.txt", f"{manifest['notice']}\n".encode()

    def _batch(self, batch: list[Submission]) -> Iterator[Piece]:
        labels = defaultdict(list)
        for label in Label.objects.filter(scene__in=[submission.trial.scene_id for submission in batch]).order_by("pk"):
            labels[label.scene_id].append(label)
        files: dict[str, list[bytes]] = defaultdict(list)
        prompts = Prompt.objects.select_related("image", "sound").in_bulk({s.trial.prompt_row_id or 0 for s in batch})
        for submission in batch:
            trial, scene = submission.trial, submission.scene
            row = rows.scene_row(submission, self._version(trial.protocol_id), surplus=trial.pk in self.surplus)
            about_trial = rows.trial_row(submission, prompts.get(trial.prompt_row_id))
            files[self.trials.name].append(self.trials.encode([row | about_trial]))
            if trial.is_blank:  # no reader takes a scene without ink
                self.blank_by[trial.participant_id] += 1
                continue
            self.scenes_by[trial.participant_id] += 1
            strokes, points = rows.strokes_and_points(submission)
            for table, table_rows in (
                (rows.SCENES, [row]),
                (rows.OBJECTS, rows.object_rows(submission)),
                (rows.LABELS, rows.label_rows(submission, labels[submission.stored.scene.pk])),
                (rows.STROKES, strokes),
            ):
                files[table.name].append(table.encode(table_rows))
            files[tables.POINTS.name].append(points)
            files["scenes.jsonl"].append(scene_to_line(scene).encode())
            files["quickdraw.ndjson"].append("".join(quickdraw_lines(scene)).encode())
            yield from ((f"{kind}/{file_stem(trial.name)}.{kind}", PICTURES[kind](scene)) for kind in self.pictures)
        yield from ((name, b"".join(parts)) for name, parts in files.items())

    def _version(self, key: int | None) -> int | None:
        if key and key not in self.protocols:  # added while the export runs
            self.protocols[key] = self.study.protocols.get(pk=key)
        return self.protocols[key].version if key else None

    def _question_columns(self) -> dict[str, Column]:
        """By the question's key. A reworded question is another question."""
        versions: dict[str, list[Question]] = defaultdict(list)
        for question in (question for protocol in self.protocols.values() for question in questions_of(protocol)):
            versions[question.key].append(question)
        columns: dict[str, Column] = {}
        for key, (first, *others) in versions.items():
            stem = slugify(first.text).replace("-", "_")[:40] or str(len(columns) + 1)
            name = f"answer_{stem}{'_after' * first.after}"
            while any(column.name == name for column in columns.values()):
                name += f"_{len(columns) + 1}"
            numeric = all(question.kind for question in (first, *others))
            description = f'Their answer to "{first.text}"' + ", after the drawing" * first.after
            columns[key] = Column(name, "number" if numeric else "id", description)
        return columns

    def _participant_rows(self, questions: dict[str, Column]) -> Iterator[rows.Row]:
        allocated = dict(Allocation.objects.filter(participant__study=self.study).values_list("pk", "conditions"))
        flags = flagged(self.study)
        for person in self.study.participants.order_by("pk").iterator():
            if self.scenes_by[person.pk] or self.blank_by[person.pk]:
                conditions = allocated.get(person.pk)
                version = self._version(person.protocol_id)
                asked = not self.protocols[person.protocol_id].classroom if person.protocol_id else None
                answers = {questions[key]: answer for key, answer in person.answers.items() if key in questions}
                order = [self.protocols[person.protocol_id or 0].groups[index]["name"] for index in person.order]
                yield {
                    "participant": person.pseudonym,
                    "scenes": self.scenes_by[person.pk],
                    "participant_split": person.split,
                    "protocol_version": version,
                    "group_order": json.dumps(order, ensure_ascii=False) if order else None,
                    "condition_order": json.dumps(conditions, ensure_ascii=False) if conditions else None,
                    **{name: getattr(person, name) for name in ("status", "discarded", "completed_at")},
                    "consent_asked": asked,
                    "consented_at": person.consented_at if asked else None,
                    "flagged": person.pk in flags,
                    "wrong_answers": " ".join(
                        questions[key].name for key in flags.get(person.pk, ()) if key in questions
                    ),
                    **{c.name: float(answer) if c.type == "number" else answer for c, answer in answers.items()},
                }

    def _manifest(self) -> dict[str, Any]:
        people = self.study.participants
        consented_to = set(people.values_list("protocol", flat=True))
        used = [protocol for key, protocol in self.protocols.items() if key in consented_to]
        exported = self.scenes_by | self.blank_by
        return dict(
            study=self.study.name,
            **({"notice": NO_CONSENT} if any(protocol.classroom for protocol in used) else {}),
            filter=self.selection.described(),
            scenes=self.scenes_by.total(),
            blank_trials=self.blank_by.total(),
            participants=len(exported),
            left_out={
                **{f"{reason}_scenes": self.counts[reason] for reason in ("discarded", "filtered_out", "unsubmitted")},
                "discarded_participants": people.filter(discarded=True).exclude(pk__in=exported).count(),
                "screened_out_participants": people.filter(status=Participant.Status.SCREENED_OUT, discarded=False)
                .exclude(pk__in=exported)
                .count(),
                "withdrawn_participants": people.filter(status=Participant.Status.WITHDRAWN).count(),
            },
            split_seed=self.study.seed,
            protocols=[_described(protocol) for protocol in used],
        )


def _described(protocol: Protocol) -> dict[str, Any]:
    pinned = {kind: getattr(protocol, kind) for kind in ("model", "graph")}
    named = {kind: {"name": asset.name, "sha256": asset.digest} for kind, asset in pinned.items()}
    listed = protocol.prompts
    prompts = listed and {"name": listed.name, "rows": listed.size, "sha256": hashlib.sha256(listed.file).hexdigest()}
    consent = {"consent_asked": not protocol.classroom, "consent": "" if protocol.classroom else protocol.consent}
    return {"version": protocol.version} | settings_of(protocol) | named | {"prompts": prompts} | consent


def file_stem(scene_id: str) -> str:
    """The id itself where every file system takes it; otherwise what is safe of it, and a hash to tell it apart."""
    safe = slugify(scene_id)[:80]
    return safe if safe == scene_id else f"{safe}.{hashlib.sha256(scene_id.encode()).hexdigest()[:10]}".lstrip(".")
