"""The part of the form that chooses a model."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from classifier.model import NAMED
from classifier.siglip import files
from ink.errors import InputError
from scenes import assets
from scenes.models import Asset

DOWNLOAD = "The server downloads 813 MB when the full model is first used."
TITLES = {"fast": "fast: the shipped network", "full": "full: more accurate, and ranks any category by its name"}


class ModelField(forms.ChoiceField):
    """The two shipped models, which are stored once they are chosen, and then the others."""

    def __init__(self, others: QuerySet[Asset]) -> None:
        self.shipped = {assets.shipped_digest(name): name for name in NAMED}
        choices = [(digest, TITLES[name]) for digest, name in self.shipped.items()]
        choices += [(asset.digest, str(asset)) for asset in others.exclude(pk__in=self.shipped)]
        super().__init__(choices=choices, label="Model", help_text=DOWNLOAD)

    def prepare_value(self, value: Any) -> Any:
        return value.digest if isinstance(value, Asset) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> Asset:
        digest = super().clean(value)
        return assets.shipped_model(self.shipped[digest]) if digest in self.shipped else Asset.objects.get(pk=digest)


def check_usable(model: Asset, names: set[str]) -> None:
    """A full model must be able to get its weights, and to take this many names."""
    loaded = assets.load_model(model.digest)
    if loaded.weights.has_look:
        try:
            loaded.knowing(names)
            files.check_reachable()
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
