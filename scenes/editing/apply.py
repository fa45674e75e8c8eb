"""What each change does to a scene, and the rules that refuse it. The caller holds the scene's row lock."""

from django.db.models import F, QuerySet
from django.utils import timezone

from ink import limits, names
from scenes import assets, points
from scenes.editing.changes import Change, Draw, Group, Move, SetLabel, SetState, Submit
from scenes.live import predictions
from scenes.models import Label, Scene, Stroke


class Refusal(Exception):
    """The message is for the person drawing."""


def apply_change(scene: Scene, change: Change) -> None:
    """Write the change's rows. The scene's own fields are changed but not saved."""
    if not isinstance(change, Submit):
        _require_open(scene)
    match change:
        case Draw():
            if scene.strokes.filter(key=change.id).exists():
                raise Refusal(f"The scene already has a stroke called {change.id}.")
            new_stroke(scene, change).save()
        case SetState():
            _named(scene, change.strokes).update(state=change.state)
        case Move():
            _named(scene, change.strokes).update(dx=F("dx") + change.dx, dy=F("dy") + change.dy)
        case Group():
            _require_room(scene, change.object)
            _named(scene, change.strokes).update(object_key=change.object or "")
        case SetLabel():
            _label(scene, change)
        case Submit():
            _submit(scene)


def new_stroke(scene: Scene, draw: Draw) -> Stroke:
    """The unsaved row for a stroke, counted against the scene's limits."""
    _require_open(scene)
    _require_room(scene, draw.object)
    if scene.stroke_count >= limits.STROKES_PER_SCENE:
        raise Refusal(f"A scene holds at most {limits.STROKES_PER_SCENE:,} strokes.")
    if scene.point_count + len(draw.x) > limits.POINTS_PER_SCENE:
        raise Refusal(f"A scene holds at most {limits.POINTS_PER_SCENE:,} points.")
    stroke = Stroke(
        scene_id=scene.pk,
        key=draw.id,
        number=scene.stroke_count,
        object_key=draw.object or "",
        points=points.pack(draw.x, draw.y, draw.t, draw.p or float("nan")),
        pointer=draw.pointer,
    )
    scene.stroke_count += 1
    scene.point_count += len(draw.x)
    scene.screen = draw.screen or scene.screen
    return stroke


def _require_open(scene: Scene) -> None:
    if scene.submitted_at:
        raise Refusal("This scene has been submitted.")


def _require_room(scene: Scene, object_key: str | None) -> None:
    if object_key is None and not scene.rules.grouping:
        raise Refusal("In this scene every stroke must belong to an object.")
    worth_counting = object_key is not None and scene.stroke_count >= limits.OBJECTS_PER_SCENE
    if worth_counting and len(_object_keys(scene) - {"", object_key}) >= limits.OBJECTS_PER_SCENE:
        raise Refusal(f"A scene holds at most {limits.OBJECTS_PER_SCENE:,} objects.")


def _drawn(scene: Scene) -> QuerySet[Stroke]:
    return scene.strokes.filter(state=Stroke.State.DRAWN)


def _object_keys(scene: Scene) -> set[str]:
    return set(_drawn(scene).values_list("object_key", flat=True).distinct())


def _named(scene: Scene, keys: list[str]) -> QuerySet[Stroke]:
    strokes = scene.strokes.filter(key__in=keys)
    if missing := set(keys) - set(strokes.values_list("key", flat=True)):
        raise Refusal(f"The scene has no stroke called {min(missing)}.")
    return strokes


def _label(scene: Scene, change: SetLabel) -> None:
    scene.labels.filter(object_key=change.object, current=True).update(current=False)
    if change.label is None:
        return
    name = names.normalise(change.label)
    # A file may have brought a label from outside the vocabulary, and undo must be able to put it back.
    allowed = [scene.rules.prompt] if scene.rules.prompt else assets.vocabulary(scene)
    if name not in allowed and not scene.labels.filter(name=name).exists():
        raise Refusal(f"“{change.label}” is not one of this scene's labels.")
    states = dict(scene.strokes.filter(object_key=change.object).values_list("key", "state"))
    if not states:
        raise Refusal(f"The scene has no object called {change.object}.")
    label = Label(scene=scene, object_key=change.object, name=name, how=change.how)
    _copy_ranking(scene, label, {key for key, state in states.items() if state == Stroke.State.DRAWN})
    label.save()


def _copy_ranking(scene: Scene, label: Label, strokes: set[str]) -> None:
    """Keeps the guesses that the person chose from, even if they lagged the ink. Otherwise a worker fills them in.

    Nobody chooses a prompt's label, so its ranking must be that of the whole drawing.
    """
    prediction = predictions.load([scene.pk]).get(scene.pk)
    if prediction is None or not prediction.groups:
        return
    group = max(prediction.groups, key=lambda group: len(strokes.intersection(group["strokes"])))
    shown = scene.rules.live_labels and not strokes.isdisjoint(group["strokes"])
    up_to_date = prediction.revision == scene.revision and strokes == set(group["strokes"])
    if up_to_date or (shown and not scene.rules.prompt):
        label.ranking, label.shown = group["ranking"], shown
        label.model_id, label.graph_id = prediction.model_id, prediction.graph_id


def _submit(scene: Scene) -> None:
    if scene.submitted_at:
        return
    keys, fewest, most = _object_keys(scene), scene.rules.min_objects, scene.rules.max_objects
    current = scene.labels.filter(current=True)
    if "" in keys or keys - set(current.values_list("object_key", flat=True)):
        raise Refusal("Every object needs a label.")
    if len(keys) < fewest:
        raise Refusal(f"This scene needs at least {fewest} labelled object{'s' * (fewest > 1)}.")
    if len(keys) > most:
        raise Refusal(f"This scene may have at most {most} object{'s' * (most > 1)}.")
    current.exclude(object_key__in=keys).update(current=False)
    _drop_early_rankings(scene, current)
    scene.submitted_at = timezone.now()


def _drop_early_rankings(scene: Scene, labels: QuerySet[Label]) -> None:
    """An object may have been labelled before it was finished. Only guesses that a person chose from are kept."""
    early = labels if scene.rules.prompt else labels.filter(shown=False)
    early.exclude(how=Label.How.IMPORT).update(ranking=None, shown=False, model=None, graph=None)
    if scene.rules.prompt:
        for label in labels.all():
            _copy_ranking(scene, label, set(_drawn(scene).values_list("key", flat=True)))
            label.save()
