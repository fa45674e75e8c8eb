"""Researchers' accounts. There is no mail server to rely on, so an administrator passes on links by hand."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlsafe_base64_encode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from frontend.studies.addresses import outside_address


class ColleagueForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ("username", "is_superuser")
        labels = {"is_superuser": "Administrator"}
        help_texts = {"username": "", "is_superuser": "Can add colleagues, and see all data in the admin."}

    def clean_username(self) -> str:
        if User.objects.filter(username__iexact=self.cleaned_data["username"]).exists():
            raise forms.ValidationError("That name is taken.")
        return self.cleaned_data["username"]


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = (PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, f"Your password is saved. Sign in with it as “{user.username}”.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def colleagues(request: HttpRequest, key: int | None = None) -> HttpResponse:
    """Adds an account, or with `key` changes one. Either may end in a link that sets its password."""
    if not request.user.is_superuser:
        raise PermissionDenied("Only an administrator can manage accounts.")
    form, invited = ColleagueForm(request.POST if request.POST and key is None else None), None
    if form.is_valid():
        form.instance.set_unusable_password()
        form.instance.is_staff = form.instance.is_superuser
        form, invited = ColleagueForm(), form.save()
    elif key is not None:
        colleague = get_object_or_404(User, pk=key)
        if "active" in request.POST and colleague != request.user:
            User.objects.filter(pk=key).update(is_active=request.POST["active"] == "1")
        if "link" not in request.POST:
            return redirect("colleagues")
        invited = colleague
    context: dict[str, Any] = {"form": form, "invited": invited, "accounts": User.objects.order_by("username")}
    if invited:
        address, token = outside_address(request), default_token_generator.make_token(invited)
        link = address.of("set-password", urlsafe_base64_encode(str(invited.pk).encode()), token)
        context |= {"address": address, "link": link}
    return render(request, "accounts/colleagues.html", context)
