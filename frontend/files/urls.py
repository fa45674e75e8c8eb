from django.urls import path

from frontend.files import views

urlpatterns = [
    path("scenes/open", views.open_file, name="open_file"),
    path("scenes/<uuid:scene_id>/download.<slug:kind>", views.download_scene, name="download_scene"),
]
