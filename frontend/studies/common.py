"""What the researcher's pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest, ObjectDoesNotExist
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from studies.access import studies_for
from studies.models import Study

View = Callable[..., HttpResponseBase]
READ, WRITE = ("GET", "HEAD"), ("POST",)


def study_view(methods: tuple[str, ...] = READ) -> Callable[[View], View]:
    """Calls the view with the study in place of its slug. To anyone outside its team, a study does not exist."""

    def decorate(view: View) -> View:
        @never_cache
        @login_required
        @require_http_methods(list(methods))
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            study = get_object_or_404(studies_for(request.user), slug=slug)
            try:
                return view(request, study, **arguments)
            except ObjectDoesNotExist as error:  # deleted while the view waited for the study's lock
                raise Http404 from error

        return checked

    return decorate


def researcher(request: HttpRequest) -> User:
    return cast(User, request.user)


def show(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    return render(request, f"studies/{template}.html", {"study": study, **context})


def cleaned(form: BaseForm) -> dict[str, Any]:
    """For forms that the page itself can only fill in rightly."""
    if not form.is_valid():
        raise BadRequest(form.errors.as_text())
    return form.cleaned_data


def page_of(request: HttpRequest, rows: QuerySet[Any], size: int) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))
