"""Which studies a researcher sees, and how commands name one."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet

from ink.errors import InputError
from studies.models import Study


def studies_for(user: User | AnonymousUser) -> QuerySet[Study]:
    """Those the user owns or was added to. Superusers are no exception; they have the admin."""
    if not isinstance(user, User):
        return Study.objects.none()
    return Study.objects.filter(Q(owner=user) | Q(pk__in=user.shared_studies.all()))


def find_study(name: str) -> Study | None:
    """By the short name in its address, or by its name in any case."""
    found = list(Study.objects.filter(Q(slug=name) | Q(name__iexact=name.strip())).order_by("pk"))
    if len(found) > 1 and not any(study.slug == name for study in found):
        raise InputError(f"Several studies are called {name!r}. Give one of: {', '.join(s.slug for s in found)}.")
    return max(found, key=lambda study: study.slug == name, default=None)


def study_named(name: str) -> Study:
    if study := find_study(name):
        return study
    known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
    raise InputError(
        f"There is no study {name!r}. " + (f"The studies are: {known}." if known else "There is none yet.")
    )
