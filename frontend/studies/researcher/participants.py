"""Links to hand out, and the people who came through them."""

from dataclasses import dataclass
from typing import Any, Self

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header

from frontend.studies.addresses import outside_address, qr_code
from frontend.studies.common import READ, WRITE, cleaned, page_of, researcher, show, study_view
from frontend.studies.participant.devices import set_up_token
from frontend.studies.researcher.forms.fields import ParagraphsField
from ink.formats.tables import Column, Table
from ink.limits import LINKS_AT_ONCE, NAME_LENGTH
from studies.design.questions import flagged, questions_of, wrongly_answered
from studies.design.recruiters import ID, recruiter_of
from studies.design.task_types import task_of
from studies.export.recruitment import recruitment_csv, with_scene_counts
from studies.models import Participant, Study
from studies.participation import enrolment, links, seats
from studies.review import decisions
from studies.review.selection import BLANK

Status = Participant.Status
LINKS = Table("links.csv", (Column("note", "text", ""), Column("participant", "id", ""), Column("link", "text", "")))


class AdmissionForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ("is_open", "shared_link")


class InviteForm(forms.Form):
    count = forms.IntegerField(label="How many", required=False, min_value=1, max_value=LINKS_AT_ONCE)
    notes = ParagraphsField(3, label="Or who they are for, one a line", help_text="Kept private.", required=False)

    def clean(self) -> None:
        notes = [line.strip() for line in self.cleaned_data.get("notes", "").splitlines() if line.strip()]
        self.cleaned_data["notes"] = notes = notes or [""] * (self.cleaned_data.get("count") or 0)
        if not self.errors and not (0 < len(notes) <= LINKS_AT_ONCE and max(map(len, notes)) <= NAME_LENGTH):
            self.add_error(
                "notes", f"Ask for 1 to {LINKS_AT_ONCE:,} links, with up to {NAME_LENGTH} characters a line."
            )


class SearchForm(forms.Form):
    status = forms.ChoiceField(
        choices=[("", "Everyone"), *Status.choices, ("flagged", "Flagged"), ("blank", "Left a trial blank")],
        required=False,
    )
    search = forms.CharField(label="Pseudonym, ID or name", required=False)


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=NAME_LENGTH)


@study_view(READ + WRITE)
def link_list(request: HttpRequest, study: Study) -> HttpResponse:
    form = InviteForm(request.POST or None)
    if form.is_valid():
        links.invite(study, form.cleaned_data["notes"])
        return redirect("study-links", study.slug)
    address, page = outside_address(request), page_of(request, links.unused_invitations(study), 50)
    shared, device = address.of("join", study.code), reverse("shared-device", args=[study.code, set_up_token(study)])
    return show(
        request,
        study,
        "links",
        address=address,
        shared=shared,
        recruiter=(recruiter := recruiter_of(study)),
        recruiter_link=recruiter.link(shared),
        qr=qr_code(shared),
        admission=AdmissionForm(instance=study),
        form=form,
        page=page,
        personal=[(link.participant, address.of("personal-link", link.token)) for link in page],
        task=task_of(study.protocol()),
        device_path=device,
        device=address.base + device,
        device_qr=qr_code(address.base + device),
    )


@study_view(WRITE)
def admission(request: HttpRequest, study: Study) -> HttpResponse:
    Study.objects.filter(pk=study.pk).update(**cleaned(AdmissionForm(request.POST)))
    messages.success(request, "Saved.")
    return redirect("study-links", study.slug)


@study_view()
def links_file(request: HttpRequest, study: Study) -> HttpResponse:
    address = outside_address(request)
    rows = (
        {
            "note": link.participant.note,
            "participant": link.participant.pseudonym,
            "link": address.of("personal-link", link.token),
        }
        for link in links.unused_invitations(study)
    )
    return _csv(f"{study.slug}-links.csv", LINKS.header() + LINKS.encode(rows))


@study_view()
def recruitment_file(request: HttpRequest, study: Study) -> HttpResponse:
    return _csv(f"{study.slug}-recruitment-private.csv", recruitment_csv(study))


def _csv(name: str, data: bytes) -> HttpResponse:
    disposition = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(data, content_type="text/csv; charset=utf-8", headers=disposition)


@dataclass(frozen=True)
class PayList:
    keys: list[int]
    ids: dict[str, list[str]]
    """By the parameter that they came in, so that two recruiters' IDs are never in one list."""
    others: list[str]
    """The pseudonyms of those with no ID, or with a stored one that would read as several."""

    @classmethod
    def of(cls, people: list[Participant]) -> Self:
        made = cls([person.pk for person in people], {}, [])
        for person in people:
            if (known := person.recruited_as) and ID.fullmatch(known[1]):
                made.ids.setdefault(known[0], []).append(known[1])
            else:
                made.others.append(person.pseudonym)
        return made


def awaiting_approval(study: Study) -> QuerySet[Participant]:
    """Those who completed, even if they withdrew afterwards."""
    return study.participants.filter(completed_at__isnull=False, approved_at=None).order_by("completed_at")


@study_view()
def people(request: HttpRequest, study: Study) -> HttpResponse:
    form = SearchForm(request.GET)
    asked, found = cleaned(form), seats.with_effective_status(study)
    flags, blank = flagged(study), set(study.trials.filter(BLANK).values_list("participant", flat=True))
    if asked["status"] == "flagged":
        found = found.filter(pk__in=flags)
    elif asked["status"] == "blank":
        found = found.filter(pk__in=blank)
    elif asked["status"]:
        found = found.filter(effective_status=asked["status"])
    if text := asked["search"]:
        found = found.filter(Q(pseudonym__iexact=text) | Q(recruitment_key=text.lower()) | Q(note__icontains=text))
    page = page_of(request, found.order_by("pk"), 50)
    rows = with_scene_counts(found.filter(pk__in=[person.pk for person in page])).order_by("pk")
    waiting = awaiting_approval(study).only("study", "pseudonym", "recruitment", "recruitment_key", "discarded")
    to_pay = PayList.of([person for person in waiting if not person.discarded])
    discarded = PayList.of([person for person in waiting if person.discarded])
    unasked = set(study.protocols.filter(classroom=True).values_list("pk", flat=True))
    lists = {"to_pay": to_pay, "discarded": discarded, "flagged_to_pay": flags.keys() & to_pay.keys}
    lists["blank_to_pay"] = blank.intersection(to_pay.keys)
    return show(request, study, "participants", form=form, page=page, rows=rows, flags=flags, unasked=unasked, **lists)


@study_view(WRITE)
def approve(request: HttpRequest, study: Study) -> HttpResponse:
    """Only those that the page listed: someone who finished since has not been paid."""
    keys = [int(key) for key in request.POST.get("participants", "").split(",") if key.isdecimal() and len(key) < 19]
    count = awaiting_approval(study).filter(pk__in=keys).update(approved_at=timezone.now())
    messages.success(request, f"Marked {count} as approved.")
    return redirect("study-people", study.slug)


@study_view()
def person(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    found = get_object_or_404(with_scene_counts(seats.with_effective_status(study)), pk=key)
    address = outside_address(request)
    link = address.of("personal-link", unused.token) if (unused := links.unused(found)) else ""
    history = found.decisions.filter(trial=None).select_related("made_by", "undone_by").order_by("-pk")
    context: dict[str, Any] = {"address": address, "link": link, "qr": link and qr_code(link)}
    context["wrong"] = wrongly_answered(found.protocol, found.answers)
    asked = questions_of(found.protocol) if found.protocol else []
    context["answers"] = [
        (question, found.answers[question.key]) for question in asked if question.key in found.answers
    ]
    return show(
        request, study, "participant", person=found, may_issue=links.may_issue(found), decisions=history, **context
    )


@study_view(WRITE)
def change_person(request: HttpRequest, study: Study, key: int, action: str) -> HttpResponse:
    found = get_object_or_404(study.participants, pk=key)
    if action == "discard":
        decisions.exclude(found, researcher(request), cleaned(ReasonForm(request.POST))["reason"])
    elif action == "withdraw":
        enrolment.withdraw(found)
    elif action == "approve" and found.completed_at:
        study.participants.filter(pk=key).update(approved_at=timezone.now() if "approved" in request.POST else None)
    elif action == "link":
        links.issue(found)
    elif action == "revoke":
        links.revoke(found)
        messages.success(request, f"{found.note or found} has no unused link any more.")
    if "from_list" in request.POST:
        return redirect("study-links", study.slug)
    return redirect("study-person", study.slug, key)
