from django.urls import include, path, re_path

from frontend.studies import entrance, people, results, reviewing, setup, taking, watching

researcher = [
    path("", watching.dashboard, name="study"),
    path("live/", watching.dashboard, {"part": "live"}, name="study-live"),
    path("edit/", setup.edit, name="study-edit"),
    path("team/", setup.team, name="study-team"),
    path("delete/", setup.delete, name="study-delete"),
    path("preview/", entrance.preview, name="study-preview"),
    path("links/", people.links, name="study-links"),
    path("links.csv", people.links_file, name="study-links-file"),
    path("admission/", people.admission, name="study-admission"),
    path("participants/", people.people, name="study-people"),
    path("participants/approve/", people.approve, name="study-approve"),
    path("participants/<int:key>/", people.person, name="study-person"),
    *(
        path(f"participants/<int:key>/{action}/", people.change_person, {"action": action}, name=f"person-{action}")
        for action in ("discard", "withdraw", "approve", "link")
    ),
    path("recruitment.csv", people.recruitment_file, name="study-recruitment"),
    path("review/", reviewing.sheet, name="study-review"),
    path("review/queue/", reviewing.queue, name="study-queue"),
    path("review/accept/", reviewing.accept_all, name="study-accept-all"),
    path("review/<int:key>/", reviewing.scene, name="study-scene"),
    path("review/<int:key>/decide/", reviewing.decide, name="study-decide"),
    path("decisions/", reviewing.decisions, name="study-decisions"),
    path("decisions/<int:key>/undo/", reviewing.undo, name="study-undo"),
    path("averages/", reviewing.average_drawings, name="study-averages"),
    path("average.png", reviewing.average_drawing, name="study-average"),
    path("export/", results.export, name="study-export"),
    path("export.zip", results.export_file, name="study-export-file"),
    path("evaluate/", results.evaluate, name="study-evaluate"),
    path("reports/<int:key>/", results.report, name="study-report"),
    path("reports/<int:key>.zip", results.report, {"whole": True}, name="study-report-file"),
    path("learn/", results.learn, name="study-learn"),
    path("learn/<int:key>/activate/", results.activate, name="study-activate"),
    path("learn/back/", results.go_back, name="study-go-back"),
    path("jobs/<int:key>/remove/", results.remove_job, name="study-remove-job"),
]
participant = [
    path("", taking.current, name="take"),
    path("answers/", taking.answer, name="take-answers"),
    path("next/", taking.carry_on, name="take-next"),
    path("skip-practice/", taking.skip_practice, name="take-skip"),
    path("choose/", taking.choose, name="take-choose"),
    path("pause/", taking.pause, name="take-pause"),
    path("withdraw/", taking.withdraw, name="take-withdraw"),
    path("end-preview/", taking.end_preview, name="take-end-preview"),
    path("next-participant/", taking.next_participant, name="take-hand-over"),
]
urlpatterns = [
    path("studies/", setup.index, name="studies"),
    path("studies/new/", setup.create, name="study-new"),
    re_path(r"^studies/(?P<slug>[-\w]+)/", include(researcher)),
    path("join/<slug:code>/", entrance.shared_link, name="join"),
    path("join/<slug:code>/declined/", entrance.declined, name="declined"),
    path("p/<slug:token>/", entrance.personal_link, name="personal-link"),
    path("take/<slug:slot>/", include(participant)),
]
