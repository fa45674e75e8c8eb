from django.urls import path

from frontend.drawing import views

urlpatterns = [
    path("", views.home, name="home"),
    path("scenes/", views.gallery, name="gallery"),
    path("scenes/new", views.new_scene, name="new_scene"),
    path("scenes/delete", views.delete_scenes, name="delete_scenes"),
    path("scenes/<uuid:scene_id>", views.scene, name="scene"),
    path("scenes/<uuid:scene_id>/thumbnail", views.thumbnail, name="scene_thumbnail"),
    path("scenes/<uuid:scene_id>/rename", views.rename_scene, name="rename_scene"),
    path("scenes/<uuid:scene_id>/delete", views.delete_scene, name="delete_scene"),
]
