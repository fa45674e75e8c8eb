from django.urls import include, path, re_path

from frontend.studies.participant import devices, join, trials
from frontend.studies.researcher import dashboard, participants, printout, prompts, results, review, setup, wall

researcher = [
    path("", dashboard.overview, name="study"),
    path("live/", dashboard.overview, {"part": "live"}, name="study-live"),
    path("edit/", setup.edit, name="study-edit"),
    path("wording/", setup.wording, name="study-wording"),
    path("prompts/", prompts.prompt_list, name="study-prompts"),
    path("prompts/<int:key>/", prompts.table_file, name="study-prompts-file"),
    path("media/<int:key>/", prompts.media_file, name="study-media"),
    path("protocol/", printout.protocol_page, name="study-protocol"),
    path("team/", setup.team, name="study-team"),
    path("delete/", setup.delete, name="study-delete"),
    path("preview/", join.preview, name="study-preview"),
    path("links/", participants.link_list, name="study-links"),
    path("links.csv", participants.links_file, name="study-links-file"),
    path("admission/", participants.admission, name="study-admission"),
    path("participants/", participants.people, name="study-people"),
    path("participants/approve/", participants.approve, name="study-approve"),
    path("participants/<int:key>/", participants.person, name="study-person"),
    *(
        path(
            f"participants/<int:key>/{action}/", participants.change_person, {"action": action}, name=f"person-{action}"
        )
        for action in ("discard", "withdraw", "approve", "link", "revoke")
    ),
    path("recruitment.csv", participants.recruitment_file, name="study-recruitment"),
    path("review/", review.contact_sheet, name="study-review"),
    path("review/queue/", review.queue, name="study-queue"),
    path("review/accept/", review.accept_all, name="study-accept-all"),
    path("review/<int:key>/", review.scene, name="study-scene"),
    path("review/<int:key>/decide/", review.decide, name="study-decide"),
    path("decisions/", review.decision_log, name="study-decisions"),
    path("decisions/<int:key>/undo/", review.undo, name="study-undo"),
    path("averages/", review.average_drawings, name="study-averages"),
    path("average.png", review.average_drawing, name="study-average"),
    path("export/", results.export, name="study-export"),
    path("export.zip", results.export_file, name="study-export-file"),
    path("evaluate/", results.reports, name="study-evaluate"),
    path("reports/<int:key>/", results.report, name="study-report"),
    path("reports/<int:key>.zip", results.report, {"whole": True}, name="study-report-file"),
    path("learn/", results.learn, name="study-learn"),
    path("learn/<int:key>/activate/", results.activate, name="study-activate"),
    path("learn/back/", results.go_back, name="study-go-back"),
    path("jobs/<int:key>/remove/", results.remove_job, name="study-remove-job"),
    *wall.urlpatterns,
]
participant = [
    path("", trials.current, name="take"),
    path("answers/", trials.answer, name="take-answers"),
    path("next/", trials.advance, name="take-next"),
    path("start/", trials.start_trial, name="take-start"),
    path("media/", trials.media_file, name="take-media"),
    path("finish/", trials.finish_trial, name="take-finish"),
    path("skip/", trials.skip_extra, name="take-skip"),
    path("choose/", trials.choose, name="take-choose"),
    path("pause/", trials.pause, name="take-pause"),
    path("withdraw/", trials.withdraw, name="take-withdraw"),
    path("end-preview/", trials.end_preview, name="take-end-preview"),
    path("adult/", devices.for_adults, name="take-adult"),
    path("next-participant/", devices.next_participant, name="take-hand-over"),
]
urlpatterns = [
    path("studies/", setup.index, name="studies"),
    path("studies/new/", setup.create, name="study-new"),
    path("studies/new/estimate/<slug:kind>/", setup.estimate, name="study-estimate"),
    re_path(r"^studies/(?P<slug>[-\w]+)/", include(researcher)),
    path("join/<slug:code>/", join.shared_link, name="join"),
    path("join/<slug:code>/declined/", join.declined, name="declined"),
    path("join/<slug:code>/device/<slug:token>/", devices.set_up, name="shared-device"),
    path("p/<slug:token>/", join.personal_link, name="personal-link"),
    path("take/<slug:code>/", join.unnamed_address),
    path("take/<slug:code>/<slug:pseudonym>/", include(participant)),
]
