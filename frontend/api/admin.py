from django.contrib import admin
from django.http import HttpRequest

from frontend.api.models import Token


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin):
    """Tokens can be renamed and revoked here. Only their holders make them, since the secret is shown once."""

    list_display = ("name", "user", "created_at", "used_at")
    readonly_fields = ("user", "created_at", "used_at")
    search_fields = ("name", "user__username")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
