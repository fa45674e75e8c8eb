"""Studies in the Django admin. What follows from decisions, and what participants consented to, cannot be edited."""

from django.contrib import admin
from django.db import models

from scenes.admin import MadeElsewhere, Unchangeable
from studies.models import (
    Allocation,
    Decision,
    Job,
    Link,
    Media,
    Participant,
    Prompt,
    PromptList,
    Protocol,
    Study,
    Trial,
)


@admin.register(Study)
class StudyAdmin(MadeElsewhere):
    list_display = ("name", "slug", "owner", "is_open", "created_at")
    search_fields = ("name", "slug")
    formfield_overrides = {models.URLField: {"assume_scheme": "https"}}


@admin.register(Protocol)
class ProtocolAdmin(Unchangeable):
    list_display = ("__str__", "study", "kind", "live_labels", "method", "created_at")
    list_filter = ("study",)


@admin.register(PromptList)
class PromptListAdmin(Unchangeable):
    list_display = ("name", "study", "size", "created_at")


@admin.register(Prompt)
class PromptAdmin(Unchangeable):
    list_display = ("key", "text", "label", "condition", "prompt_list")


@admin.register(Media)
class MediaAdmin(Unchangeable):
    list_display = ("name", "study", "content_type", "size")


@admin.register(Allocation)
class AllocationAdmin(Unchangeable):
    list_display = ("participant", "__str__")


@admin.register(Participant)
class ParticipantAdmin(MadeElsewhere):
    list_display = ("__str__", "study", "status", "discarded", "consented_at", "approved_at")
    list_filter = ("status", "study")
    list_select_related = ("study",)
    search_fields = ("pseudonym", "recruitment_key", "note")
    readonly_fields = tuple(
        field.name for field in Participant._meta.fields if field.editable and field.name not in ("note", "approved_at")
    )


@admin.register(Link)
class LinkAdmin(Unchangeable):
    list_display = ("__str__", "used_at")
    list_select_related = ("participant",)


@admin.register(Trial)
class TrialAdmin(Unchangeable):
    list_display = ("name", "study", "participant", "group", "condition", "status", "split", "finished_at")
    list_filter = ("status", "study")
    list_select_related = ("study", "participant")
    search_fields = ("name",)


@admin.register(Decision)
class DecisionAdmin(Unchangeable):
    list_display = ("__str__", "trial", "participant", "made_by", "made_at", "undone_at")
    list_select_related = ("trial", "participant", "made_by")


@admin.register(Job)
class JobAdmin(Unchangeable):
    list_display = ("__str__", "study", "state", "created_at", "finished_at")
