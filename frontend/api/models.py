"""Researchers' tokens for the HTTP API. Only a token's hash is stored, so a copy of the database opens nothing."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from ink import limits

PREFIX = "sw_"


class Token(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=limits.LABEL_LENGTH, help_text="What it is for, such as “analysis notebook”.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return self.name


def _digest(secret: str) -> str:
    """No salt or stretching: the secret is random, and too long to guess."""
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str) -> str:
    """Returns the secret, which cannot be had again."""
    secret = PREFIX + secrets.token_hex(24)
    Token.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def token_user(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.used_at is None or now - token.used_at > timedelta(minutes=1):
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token.user
