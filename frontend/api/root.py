"""The API as a whole: who may call it, how often, and how it says no."""

from importlib.metadata import version
from typing import Any

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, Throttled, ValidationError
from ninja.openapi.docs import DocsBase
from ninja.security import HttpBearer
from ninja.throttling import AuthRateThrottle

from frontend.api import classify, data
from frontend.api.models import token_user
from ink import limits
from ink.errors import InputError, TooLarge
from scenes.tasks import NoWorker


class ResearcherToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return token_user(token.strip())


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        return render(request, "api/reference.html", {"schema_url": self.get_openapi_url(api, kwargs)})


api = NinjaAPI(
    title="Sketchweb API",
    version=version("sketchweb"),
    description="Make a token on the [tokens page](/api/tokens), and send it as `Authorization: Bearer TOKEN`.",
    urls_namespace="api",
    auth=ResearcherToken(),
    throttle=AuthRateThrottle(f"{limits.REQUESTS_PER_MINUTE}/m"),
    docs=Reference(),
)
api.add_router("", classify.router)
api.add_router("", data.router)


def _problem(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    return api.create_response(request, {"detail": detail}, status=status)


@api.exception_handler(InputError)
def _bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    return _problem(request, 413 if isinstance(error, TooLarge) else 400, str(error))


@api.exception_handler(ValidationError)
def _bad_parameter(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return _problem(request, 400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors))


@api.exception_handler(AuthenticationError)
def _no_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = _problem(request, 401, "Send a valid token as `Authorization: Bearer TOKEN`. Make one at /api/tokens.")
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return _problem(request, 404, "It does not exist, or it is not yours.")


@api.exception_handler(Throttled)
def _too_often(request: HttpRequest, error: Throttled) -> HttpResponse:
    return _problem(request, 429, f"More than the limit of {limits.REQUESTS_PER_MINUTE} requests a minute.")


@api.exception_handler(NoWorker)
def _no_worker(request: HttpRequest, error: NoWorker) -> HttpResponse:
    return _problem(request, 503, f"{error} Try again shortly.")
