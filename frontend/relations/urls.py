from django.urls import path

from frontend.relations import views

urlpatterns = [path("relations/", views.relations, name="relations")]
