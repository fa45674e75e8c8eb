from django.urls import path
from django.views.generic import RedirectView

from frontend.api import views
from frontend.api.root import api

urlpatterns = [
    path("api/", RedirectView.as_view(pattern_name="api:openapi-view")),
    path("api/tokens", views.tokens, name="api_tokens"),
    path("api/tokens/<int:token_id>/revoke", views.revoke_token, name="revoke_token"),
    path("api/", api.urls),
]
