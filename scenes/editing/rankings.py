"""Which ranking is kept with a label. A worker fills in those that are left without one."""

from collections import Counter
from typing import Any

from scenes.live import predictions
from scenes.models import Label, Scene


class Rankings:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.prediction = scene, predictions.load([scene.pk]).get(scene.pk)
        groups = self.prediction.groups if self.prediction else []
        self.group_of = {key: number for number, group in enumerate(groups) for key in group["strokes"]}

    def of(self, strokes: set[str]) -> dict[str, Any]:
        """A label's fields for the guesses that the person chose from, even if they lagged the ink.

        Nobody chooses a prompt's label, so its ranking must be that of the whole drawing.
        """
        shares = Counter(sorted(self.group_of[key] for key in strokes if key in self.group_of))
        if not self.prediction or not shares:
            return {}
        prediction, rules = self.prediction, self.scene.rules
        group = prediction.groups[shares.most_common(1)[0][0]]
        up_to_date = prediction.revision == self.scene.revision and strokes == set(group["strokes"])
        look = group.get("look", "")
        if (not up_to_date or look == Label.Look.FIRST) and (rules.prompt or not rules.live_labels):
            return {}
        made_by = {"model_id": prediction.model_id, "graph_id": prediction.graph_id}
        return {"ranking": group["ranking"], "look": look, "shown": rules.live_labels} | made_by

    def drop_early(self, drawn: set[str]) -> None:
        """An object may have been labelled before it was finished. Only guesses that a person chose from are kept."""
        labels = self.scene.labels.filter(current=True)
        early = labels if self.scene.rules.prompt else labels.filter(shown=False)
        early.exclude(how=Label.How.IMPORT).update(ranking=None, look="", shown=False, model=None, graph=None)
        if self.scene.rules.prompt and (fields := self.of(drawn)):
            labels.update(**fields)
