from dataclasses import replace

import numpy as np
import pytest
import redis
from django.core.management import CommandError, call_command

from ink.errors import InputError
from ink.scene import SceneObject
from scenes import assets
from studies import tasks
from studies.importing import import_scenes
from studies.jobs import evaluate, runner
from studies.participation import enrolment
from studies.review import decisions
from studies.submissions import scenes_of
from tests import shapes
from tests.lab import complete, scene_of, small_study, unzipped


@pytest.fixture
def reviewed(study, owner, monkeypatch):
    """Six people drew a house and a `wombat`, which the model does not know, three times each."""
    monkeypatch.setattr("os.nice", lambda step: None)
    random = np.random.default_rng(0)

    def scene(person, number):
        wombat = (shapes.puff(400, 90, 80, 40, 5), shapes.arc(400, 90, 25, 70), np.array([[310.0, 20], [490, 160]]))
        drawn = {"house": shapes.house(), "wombat": wombat}.items()
        objects = (SceneObject(tuple(s + random.normal(0, 1.5, s.shape) for s in ink), name) for name, ink in drawn)
        return replace(shapes.scene(), scene_id=f"{person}-{number}", participant=person, objects=tuple(objects))

    import_scenes([scene(person, number) for person in "abcdef" for number in range(3)], "Small", owner, accept=True)
    return study


def test_learning_leaves_out_the_test_split_and_changes_nothing_until_activated(reviewed, owner, capsys):
    other, shipped = small_study(owner, "Other"), reviewed.protocol().model
    call_command("adapt", "small")
    job = reviewed.jobs.get()
    learned = assets.load_model(job.new_model_id).learned_from
    assert [scene.split for scene in scenes_of(reviewed.trials.all()) if scene.fingerprint in learned] == [
        "validation"
    ] * 5
    new = next(row for row in job.figures if row["name"].startswith("New"))
    assert (new["before"], new["after"]) == (0, 100)
    assert "New categories: wombat" in capsys.readouterr().out and reviewed.protocol().model == shipped

    call_command("adapt", "small", "--use", job.pk)
    scene = scene_of(enrolment.join(reviewed))
    assert (scene.model, scene.graph, scene.trial.protocol.version) == (job.new_model, job.new_graph, 2)
    assert "wombat" in scene.rules.vocabulary and "Participants can choose wombat." in capsys.readouterr().out
    assert scene_of(enrolment.join(other)).model == small_study(owner, "Later").protocol().model == shipped
    assert runner.create(reviewed, "adapt", {"include_test": True}).model == shipped
    with pytest.raises(CommandError, match="no result"):
        call_command("adapt", "other", "--use", job.pk)

    call_command("adapt", "small", "--go-back")
    assert (reviewed.protocol().model, reviewed.protocol().version) == (shipped, 3)
    assert reviewed.protocol().groups == reviewed.protocols.get(version=1).groups


def test_learning_says_what_it_lacks(study, owner):
    person = complete(study)
    with pytest.raises(InputError, match="Accept some"):
        runner.create(study, "adapt", {"include_test": True})
    decisions.accept_all(person.trials.all(), owner)
    runner.run(runner.create(study, "adapt", {"include_test": True}).pk)
    assert [(job.state, "two participants" in job.message) for job in study.jobs.all()] == [("failed", True)]


def test_a_report_covers_the_chosen_split_and_is_made_once(reviewed):
    job = runner.create(reviewed, "evaluate", {"scenes": "test"})
    assert runner.create(reviewed, "evaluate", {"scenes": "test"}) == job
    runner.run(job.pk)
    finished = reviewed.jobs.get()
    assert "in 12 scenes" in finished.message and b"wombat (12)" in unzipped(finished.files)["index.html"]
    runner.run(job.pk)
    assert reviewed.jobs.get().finished_at == finished.finished_at


def test_a_job_whose_process_died_is_shown_as_interrupted_and_a_live_one_is_not(reviewed, monkeypatch):
    monkeypatch.setattr(evaluate, "perform", lambda job, _: {"message": runner.listed(reviewed, "evaluate")[0].state})
    runner.run(runner.create(reviewed, "evaluate", {}).pk)
    assert reviewed.jobs.get().message == "running"
    reviewed.jobs.update(state="running", finished_at=None)
    [job] = runner.listed(reviewed, "evaluate")
    assert (job.state, job.message) == ("failed", "It was interrupted. Start it again.")


def test_a_cancelled_job_stops_at_its_next_step(reviewed, monkeypatch):
    steps = []

    def perform(job, progress):
        job.delete()
        progress("Halfway")
        steps.append("the rest")

    monkeypatch.setattr(evaluate, "perform", perform)
    runner.run(runner.create(reviewed, "evaluate", {}).pk)
    assert (steps, reviewed.jobs.count()) == ([], 0)


def test_jobs_go_to_the_background_workers_queue(reviewed, settings):
    broker = redis.from_url(settings.REDIS_URL)
    waiting = broker.llen("live"), broker.llen("background")
    tasks.send(runner.create(reviewed, "evaluate", {}))
    assert (broker.llen("live"), broker.llen("background") - 1) == waiting
