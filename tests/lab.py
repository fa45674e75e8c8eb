"""Studies and their participants for tests. Drawing goes through the real edit code, as the socket's does."""

import io
import secrets
import wave
import zipfile
from datetime import timedelta

import msgspec
import pandas as pd
import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from PIL import Image

from scenes.editing import commit
from scenes.editing.changes import Changes
from scenes.models import Scene
from studies.design import prompt_lists
from studies.design.protocols import create_study
from studies.models import Participant
from studies.participation import enrolment, flow, progress
from tests.shapes import SHAPES

GROUPS = [
    {"name": "outside", "categories": ["house", "sun", "tree"], "fewest": 1, "most": 2},
    {"name": "inside", "categories": ["chair", "cup", "table"], "fewest": 1, "most": 1},
]


@pytest.fixture
def owner(db):
    return User.objects.create_user("olga")


@pytest.fixture
def study(owner):
    return small_study(owner)


def small_study(owner, name="Small", **settings):
    plain = {"groups": GROUPS, "min_objects": 2, "order": "fixed", "practice": False, "questions": []}
    return create_study(owner, name, **plain | settings)


def prompted_study(owner, categories, *, quota, each, **settings):
    group = {"name": "objects", "categories": categories, "fewest": each, "most": each}
    return create_study(
        owner, "Things", "objects", groups=[group], quota=quota, **{"practice": False, "questions": []} | settings
    )


def listed_study(owner, table, *files, each=1, **settings):
    """A study whose prompt list is the CSV text `table`, with `files` beside it."""
    group = {"name": "prompts", "categories": [], "fewest": each, "most": each}
    plain = {"groups": [group], "practice": False, "questions": [], "quota": 1}
    study = create_study(owner, "Listed", "captions", **plain | settings)
    prompt_lists.upload(study, [("list.csv", table.encode()), *files])
    prompt_lists.use(study, prompt_lists.draft_of(study).pk)
    return study


def picture(colour="red"):
    Image.new("RGB", (40, 30), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def sound():
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(1600))
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def edit(scene, *changes):
    return commit.commit([commit.Edit(scene.pk, secrets.token_hex(4), 1, msgspec.convert(changes, Changes))])[0]


def drawing(*labels, wobble=0, pace=1500):
    """The changes that draw and label objects side by side. Another `wobble` gives a scene that is no copy."""
    changes = []
    for index, label in enumerate(labels):
        strokes = SHAPES.get(label, SHAPES["star"])(260 * index - 50, 37 * wobble * index, 200 - 9 * wobble * index)
        for points in strokes:
            start = pace * len(changes)
            times = [start + pace * step / len(points) for step in range(len(points))]
            x, y = points.T.tolist()
            stroke = {"id": f"s{len(changes)}", "object": f"o{index}", "x": x, "y": y, "t": times, "pointer": "pen"}
            changes.append({"op": "stroke", "screen": [1280, 800, 2], **stroke})
        changes.append({"op": "label", "object": f"o{index}", "label": label, "how": "search"})
    return changes


def send(scene, *changes):
    """One edit, with all that the socket does about it."""
    result = edit(scene, *changes)
    if result.type == "ack" and {"op": "submit"} in changes:
        flow.record_submission(scene.pk)
    return result


def submit(scene, *labels, **manner):
    """In the page's order: an edit a stroke, each label after its object, and a prompt's label with the submit."""
    rules = scene.rules
    *changes, last = drawing(
        *labels
        or ([rules.prompt] if rules.prompt else (rules.vocabulary or ("house", "sun", "tree"))[: rules.min_objects]),
        **manner,
    )
    edits = [[change] for change in changes]
    edits += (
        [[last | {"label": rules.prompt, "how": "prompt"}, {"op": "submit"}]]
        if rules.prompt
        else [[last], [{"op": "submit"}]]
    )
    for changes in edits:
        result = send(scene, *changes)
        assert result.type == "ack", result.reason


def scene_of(person):
    """That of their open trial."""
    trial = progress.open_trial(person)
    return trial and trial.scene


def step_of(person):
    return progress.next_step(fresh(person)).step


def do_scene(person, *labels, **manner):
    submit(scene_of(person), *labels, **manner)
    return flow.advance(person)


def complete(study, recruitment=None, **manner):
    """One participant who draws the fewest scenes allowed."""
    person = enrolment.join(study, recruitment)
    while (upcoming := progress.next_step(person)).step != progress.Step.COMPLETED:
        if upcoming.trial:
            person = do_scene(person, **manner)
        else:
            assert upcoming.step == progress.Step.OFFER
            person = flow.choose(person, upcoming.progress.position, another=False)
    return person


def fresh(person):
    return Participant.objects.get(pk=person.pk)


def go_quiet(person):
    long_ago = timezone.now() - timedelta(hours=2)
    Participant.objects.filter(pk=person.pk).update(seen_at=long_ago)
    Scene.objects.filter(trial__participant=person).update(updated_at=long_ago)


def set_cap(study, cap):
    study.cap = cap
    study.save()
    return study


def files_of(pieces):
    files = {}
    for name, data in pieces:
        files[name] = files.get(name, b"") + data
    return files


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def table(files, name):
    return pd.read_csv(io.BytesIO(files[name]))
