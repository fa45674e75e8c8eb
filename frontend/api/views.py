"""The page where a researcher makes and revokes tokens."""

from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from frontend.api.models import Token, issue_token


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ("name",)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    """A new secret is in this reply alone: a redirect would have to store it."""
    user, secret = cast(User, request.user), None
    form = TokenForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        secret, form = issue_token(user, form.cleaned_data["name"]), TokenForm(label_suffix="")
    context = {"form": form, "secret": secret, "tokens": Token.objects.filter(user=user).order_by("-pk")}
    return render(request, "api/tokens.html", context, status=400 if form.errors else 200)


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=token_id, user=request.user)
    token.delete()
    messages.success(request, f"The token “{token.name}” no longer works.")
    return redirect("api_tokens")
