"""Scenes in the Django admin. Ink and models can be looked at and deleted there, but come only through the product."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from scenes.models import Asset, Label, Prediction, Scene, Stroke


class MadeElsewhere(admin.ModelAdmin):
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class Unchangeable(MadeElsewhere):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Asset)
class AssetAdmin(MadeElsewhere):
    list_display = ("name", "kind", "digest", "bundled", "activated_at", "created_at")
    list_filter = ("kind",)
    readonly_fields = ("digest", "kind", "categories", "bundled", "created_at")


@admin.register(Scene)
class SceneAdmin(MadeElsewhere):
    list_display = ("__str__", "owner", "stroke_count", "updated_at", "submitted_at")
    search_fields = ("id", "title", "owner__username")
    ordering = ("-created_at",)
    exclude = ("access_key",)
    readonly_fields = (
        "rules",
        "labels_shown",
        "revision",
        "reworked",
        "clients",
        "stroke_count",
        "point_count",
        "waiting_since",
        "created_at",
    )
    list_select_related = ("owner",)


@admin.register(Stroke)
class StrokeAdmin(Unchangeable):
    list_display = ("__str__", "scene_id", "object_key", "state", "pointer")


@admin.register(Label)
class LabelAdmin(Unchangeable):
    list_display = ("name", "scene_id", "object_key", "how", "current", "shown", "created_at")
    search_fields = ("name",)


@admin.register(Prediction)
class PredictionAdmin(Unchangeable):
    list_display = ("__str__", "scene_id", "model_id")
