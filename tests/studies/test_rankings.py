"""What an export says that the model thought, and whether anyone saw it."""

import pytest
from django.contrib.auth.models import User

from scenes.live import worker
from scenes.models import Label, Scene
from studies.export.contents import Export
from studies.jobs import catch_up
from studies.participation import enrolment
from tests.lab import drawing, files_of, prompted_study, scene_of, send, small_study, table

*HOUSE, LABEL = drawing("house")
SUBMIT = {"op": "submit"}


@pytest.fixture
def owner(committing_db):
    return User.objects.create_user("olga")


def draw(scene, *edits):
    """The worker keeps up, as it does with a person."""
    for changes in edits:
        assert send(scene, *changes).type == "ack"
        worker.label_waiting()


def exported(study):
    files = files_of(Export(study))
    [drawn], [scene] = (table(files, name).itertuples() for name in ("objects.csv", "scenes.csv"))
    return drawn.model_label, drawn.ranking_shown, scene.labels_shown


ORDERS = {
    "label with the submit": [*([stroke] for stroke in HOUSE), [LABEL, SUBMIT]],
    "label with the first stroke": [[HOUSE[0], LABEL], *([stroke] for stroke in HOUSE[1:]), [SUBMIT]],
}


@pytest.mark.parametrize("live_labels", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_a_prompted_drawing_has_the_ranking_of_all_its_strokes(owner, order, live_labels):
    study = prompted_study(owner, ["house", "suitcase", "square", "cup"], quota=1, each=1, live_labels=live_labels)
    people = [enrolment.join(study) for _ in range(4)]
    draw(next(scene for scene in map(scene_of, people) if scene.rules.prompt == "house"), *ORDERS[order])
    assert exported(study) == ("house", live_labels, live_labels)


def test_guesses_that_lagged_a_prompted_drawing_are_not_its_ranking(owner):
    study = prompted_study(owner, ["house"], quota=1, each=1, live_labels=True)
    scene = scene_of(enrolment.join(study))
    draw(scene, HOUSE[:1])
    send(scene, *HOUSE[1:])
    send(scene, LABEL, SUBMIT)
    assert Label.objects.get().ranking is None
    worker.label_waiting()
    assert exported(study) == ("house", 0, 1)


@pytest.fixture
def scenes_study(owner):
    groups = [{"name": "free", "categories": [], "fewest": 1, "most": 1}]
    return lambda **settings: small_study(owner, groups=groups, min_objects=1, **settings)


def test_an_object_that_grew_after_its_label_is_ranked_whole_unless_its_guesses_were_seen(scenes_study):
    hidden, shown = scenes_study(), scenes_study(live_labels=True)
    for study in (hidden, shown):
        draw(scene_of(enrolment.join(study)), HOUSE[:1], [LABEL], HOUSE[1:], [SUBMIT])
    assert exported(hidden) == ("house", 0, 0)
    assert exported(shown)[0] != "house" and exported(shown)[1:] == (1, 1)


def test_labels_count_as_shown_only_if_some_came_before_the_submit(scenes_study):
    study = scenes_study(live_labels=True)
    draw(scene_of(enrolment.join(study)), [*HOUSE, LABEL, SUBMIT])
    assert exported(study) == ("house", 0, 0)


def test_the_background_worker_ranks_what_is_missing_and_a_failure_keeps_out_no_other(scenes_study, caplog):
    studies = [scenes_study(), scenes_study(method="no such method")]
    for study in studies:
        send(scene_of(enrolment.join(study)), *HOUSE, LABEL, SUBMIT)
    catch_up.rank_submissions()
    assert not Label.objects.filter(ranking__isnull=False).exists()  # they wait for the live worker
    Scene.objects.update(waiting_since=None)
    for _ in range(2):
        catch_up.rank_submissions()
    assert exported(studies[0])[0] == "house" and studies[0].trials.get().min_label_probability > 0.3
    assert caplog.text.count("could not be ranked") == 1
