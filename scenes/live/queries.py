"""Answers to "what belongs here?", "what might this be?" and "why this label?", as the protocol's messages."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from ink.errors import InputError
from ink.names import normalise
from ink.scene import Box
from scenes.live import snapshot
from scenes.live.ranking import described, look_of, ranked


def answer(scene_id: UUID, question: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"id": question["id"]} | _answer(scene_id, question)
    except InputError as error:
        return {"type": "error", "id": question["id"], "reason": str(error)}


def _answer(scene_id: UUID, question: dict[str, Any]) -> dict[str, Any]:
    found = snapshot.read([scene_id])
    if not found or not found[0].rules.live_labels:
        raise InputError("Labels are not shown in this scene.")
    recogniser, groups = found[0].recogniser, found[0].current_groups()[0]
    snapshot.keep(found)
    objects = [group.drawn for group in groups]
    if question["type"] == "suggest":
        return {"type": "suggestions", "ranking": described(recogniser.suggest(objects, Box(*question["box"])))}

    index = next((number for number, group in enumerate(groups) if question["stroke"] in group.strokes), None)
    if index is None:
        raise InputError(f"The scene has no drawn stroke called {question['stroke']}.")
    if question["type"] == "guess":
        alone = [*objects[:index], replace(objects[index], label=None), *objects[index + 1 :]]
        look = look_of(recogniser.model, objects[index].strokes)
        return {"type": "guesses"} | ranked(recogniser.rank([alone])[0][index], look)
    reasons = [
        {
            "text": reason.text,
            "effect": round(float(reason.effect), 3),
            "strokes": [] if reason.neighbour is None else groups[reason.neighbour].strokes,
        }
        for reason in recogniser.explain(objects, index, normalise(question["label"]))
    ]
    return {"type": "explanation", "label": question["label"], "reasons": reasons}
