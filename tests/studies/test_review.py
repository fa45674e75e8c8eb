from dataclasses import replace

import cv2
import numpy as np
import pytest

from ink.errors import InputError
from ink.scene import SceneObject
from scenes.live.worker import rank_labels
from studies import dashboard
from studies.importing import import_scenes
from studies.participation import enrolment
from studies.review import averages, decisions, quality
from studies.review.selection import Selection
from studies.submissions import scenes_of
from tests import shapes
from tests.lab import complete, scene_of, submit


def names(study, **wanted):
    return sorted(Selection(**wanted).trials(study).values_list("name", flat=True))


def test_any_decision_can_be_undone_in_any_order(study, owner):
    trial = complete(study).trials.earliest("pk")
    accepted, discarded = decisions.accept(trial, owner), decisions.discard(trial, owner, "Not real")
    again = decisions.accept(trial, owner)
    states = []
    for decision in (accepted, again, discarded):
        decisions.undo(decision, owner)
        trial.refresh_from_db()
        states.append((trial.status, trial.reason))
    assert states == [("accepted", ""), ("discarded", "Not real"), ("unreviewed", "")]
    assert [(d.made_by, d.undone_by) for d in trial.decisions.exclude(undone_at=None)] == [(owner, owner)] * 3


def test_a_double_click_is_one_decision(study, owner):
    trial = complete(study).trials.first()
    assert decisions.accept(trial, owner) == decisions.accept(trial, owner)


def test_fixing_a_label_keeps_the_participants_own(study, owner):
    trial = complete(study).trials.earliest("pk")
    decision = decisions.relabel(trial, owner, "o0", "barn")
    assert [drawn.label for drawn in next(scenes_of(study.trials.all())).objects] == ["barn", "sun"]
    assert trial.scene.labels.get(object_key="o0").name == "house"
    assert (names(study, category="barn"), names(study, category="house")) == ([trial.name], [])
    decisions.undo(decision, owner)
    assert names(study, category="house") == [trial.name]
    with pytest.raises(InputError):
        decisions.relabel(trial, owner, "nothing", "barn")


def test_discarding_a_participant_takes_their_scenes_along_until_it_is_undone(study, owner):
    person, other = complete(study), complete(study)
    decisions.accept(person.trials.first(), owner)
    decision = decisions.exclude(person, owner, "Misunderstood the task")
    assert names(study) == names(study, participant=other.pseudonym)
    assert Selection().counts(study) == {"selected": 2, "discarded": 2, "filtered_out": 0, "unsubmitted": 0, "blank": 0}
    decisions.undo(decision, owner)
    assert dashboard.scenes(study).items() >= {"kept": 4, "accepted": 1, "unreviewed": 3}.items()


def test_hurried_work_is_flagged(study):
    complete(study, wobble=1)
    hasty = complete(study, pace=100)
    assert names(study, flag="hurried") == names(study, participant=hasty.pseudonym) != []


def test_a_moved_scaled_and_rounded_copy_is_flagged_and_a_similar_scene_is_not(owner):
    original = shapes.scene("house", "tree", scene_id="original")
    moved = tuple(SceneObject(tuple((s * 1.7 + 333).round() for s in o.strokes), o.label) for o in original.objects)
    similar = (original.objects[0], SceneObject(shapes.tree(280, 130), "tree"))
    study = import_scenes([original, replace(original, scene_id="similar", objects=similar)], "S", owner).study
    import_scenes([replace(original, scene_id="copy", objects=moved)], "S", owner)
    assert list(study.trials.exclude(copy_of=None).values_list("name", "copy_of__name")) == [("copy", "original")]


def test_a_copy_by_another_participant_is_flagged(study):
    complete(study)
    second = complete(study)
    assert names(study, flag="copy") == names(study, participant=second.pseudonym)


def test_the_queue_is_shuffled_and_goes_round(owner):
    study = import_scenes([shapes.scene("cup", scene_id=f"{n:02}") for n in range(20)], "S", owner).study
    trials = Selection().trials(study)
    for by_doubt in (False, True):
        queue = list(decisions.in_order(trials, by_doubt=by_doubt))
        assert [trial.name for trial in queue] != names(study)
        assert [decisions.neighbour(trials, trial, by_doubt=by_doubt) for trial in queue] == queue[1:] + queue[:1]
        assert decisions.neighbour(trials, queue[0], by_doubt=by_doubt, backwards=True) == queue[-1]


def test_sorting_by_doubt_puts_a_wrong_label_first_even_if_its_ranking_came_late(study, owner):
    scenes = [scene_of(enrolment.join(study)) for _ in range(4)]
    for scene in scenes:
        submit(scene, "house", "tree")
    scenes[2].labels.filter(name="house").update(name="sun")
    rank_labels([scene.pk for scene in scenes])
    quality.update_label_probability(study.trials.all())
    assert decisions.in_order(Selection().trials(study), by_doubt=True).first().scene == scenes[2]


def test_the_average_drawing_is_darkest_where_drawings_agree(owner):
    across, down = np.array([[0.0, 50], [100, 50]]), np.array([[50.0, 0], [50, 100]])
    drawings = [(across, down), (across * 9 + 500,), (across / 7,)]
    blank = shapes.scene()
    scenes = [replace(blank, scene_id=str(n), objects=(SceneObject(d, "line"),)) for n, d in enumerate(drawings)]
    study = import_scenes(scenes, "S", owner).study
    picture = cv2.imdecode(np.frombuffer(averages.average_png(study, "line"), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert picture[120, 60] < picture[60, 120] < picture[60, 60] == 255
    assert averages.average_png(study, "cup") is None
