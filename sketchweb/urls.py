"""Every page and endpoint."""

from django.contrib import admin
from django.urls import include, path

from frontend import system

admin.autodiscover()

urlpatterns = [
    path("healthz", system.healthz, name="healthz"),
    path("owner", system.sign_in_owner, name="owner"),
    *(
        path("", include(f"frontend.{area}.urls"))
        for area in ("drawing", "files", "accounts", "studies", "relations", "api")
    ),
    path("admin/", admin.site.urls),
]
