from django.contrib.auth.views import LoginView, LogoutView, PasswordResetConfirmView
from django.urls import path

from frontend.accounts import views

set_password = PasswordResetConfirmView.as_view(
    template_name="accounts/set_password.html",
    success_url="/studies/",
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
)
urlpatterns = [
    path("accounts/", views.account, name="account"),
    path("accounts/login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("accounts/logout/", LogoutView.as_view(next_page="login"), name="logout"),
    path("accounts/colleagues/", views.colleagues, name="colleagues"),
    path("accounts/colleagues/<int:key>/", views.colleagues, name="colleague"),
    path("accounts/password/<uidb64>/<token>/", set_password, name="set-password"),
]
