from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client
from django.urls import reverse

from scenes.models import Scene
from studies.jobs import catch_up
from studies.participation import enrolment
from tests.frontend.studies.test_setup import send
from tests.lab import complete, fresh, listed_study, picture, prompted_study, small_study, sound

FILES = (("a.png", picture()), ("b.png", picture("blue")), ("a.wav", sound()))


def joined(study):
    client = Client()
    return client, client.post(f"/join/{study.code}/", {"agree": ""}, follow=True)


def test_a_list_is_previewed_before_it_is_used_and_its_text_stays_text(researcher, owner):
    study, url = listed_study(owner, "text\nOld"), "/studies/listed/prompts/"
    table = "text;condition;draw_second\n<b>Bär</b>;<i>;4\n".encode("utf-8-sig")
    page = researcher.post(url, {"files": [SimpleUploadedFile("new.csv", table)]}, follow=True)
    assert "Did you mean &quot;draw_seconds" in page.text and study.protocol().prompts.name == "list.csv"
    researcher.post(url, {"use": page.context["draft"].pk})
    pages = [page, joined(study)[1], researcher.get("/studies/listed/")]
    trial = study.trials.get()
    enrolment.withdraw(trial.participant)
    key = complete(study).trials.get().pk
    pages += [researcher.get(f"/studies/listed/review/{tail}") for tail in ("?condition=<i>", f"{key}/")]
    assert all("&lt;b&gt;Bär" in page.text and "<b>Bär" not in page.text and "<i>" not in page.text for page in pages)
    assert "needs these conditions" in send(researcher, "/studies/listed/edit/", conditions__0__DELETE="on").text


def test_media_reach_only_whoever_has_the_prompt_and_a_vanished_image_stays_gone(owner):
    rows = "image,sound\na.png,a.wav\nb.png,"
    study = listed_study(owner, rows, *FILES, order="fixed", image_place="vanish", view_seconds=60)
    (client, page), (other, others_page) = joined(study), joined(study)
    image, trial = page.context["image"], page.context["trial"]
    assert "a.png" not in page.text and client.get(image).content == picture()
    assert (Client().get(image).status_code, other.get(image).status_code) == (403, 403)
    assert client.get(f"{image.split('?')[0]}?{others_page.context['image'].split('?')[1]}").status_code == 404

    here = page.request["PATH_INFO"]
    assert 50 < client.post(f"{here}start/", {"trial": trial.pk}).json()["viewing"] <= 60
    assert client.get(here).context["phase"] == "viewing"
    study.trials.update(started_at=F("started_at") - timedelta(seconds=61))
    assert client.post(f"{here}start/", {"trial": trial.pk}).json() == {"viewing": 0}
    assert "image" not in client.get(here).context and client.get(image).status_code == 404
    assert client.get(page.context["sound"])["Content-Type"] == "audio/wav"


def test_an_underlay_is_the_prompts_image(owner):
    client, page = joined(listed_study(owner, "image\na.png", *FILES, image_place="under"))
    assert client.get(page.context["trial"].scene.rules.underlay).content == picture()


def test_a_blank_trial_can_be_reviewed(researcher, owner):
    study = listed_study(owner, "text\nA cat", draw_seconds=4)
    enrolment.join(study)
    Scene.objects.update(deadline=F("created_at") - timedelta(minutes=1))
    catch_up.submit_overdue()
    for tail in ("", f"{study.trials.get().pk}/"):
        assert "Timed out</span>" in researcher.get(f"/studies/listed/review/{tail}").text


def test_a_study_whose_prompts_are_all_taken_is_full(owner):
    study = listed_study(owner, "text\nA cat")
    enrolment.join(study)
    with pytest.raises(enrolment.Full):
        enrolment.join(study)


@pytest.mark.parametrize("kind", ["objects", "prompts"])
def test_a_blank_trial_is_counted_apart_everywhere_and_fills_no_quota(researcher, owner, kind):
    if kind == "prompts":
        study = listed_study(owner, "label\ncat", draw_seconds=4)
    else:
        study = prompted_study(owner, ["cat"], quota=1, each=1, draw_seconds=4)
    person, home = enrolment.join(study), f"/studies/{study.slug}/"
    Scene.objects.update(deadline=F("created_at") - timedelta(minutes=1))
    catch_up.submit_overdue()
    figures, people = researcher.get(home).context, researcher.get(reverse("study-people", args=[study.slug]))
    assert (figures["scenes"]["kept"], figures["scenes"]["blank"], figures["groups"][0].value) == (0, 1, 0)
    assert people.context["rows"][0].scenes == 0 and "1 blank" in people.text and "It includes 1 who" in people.text
    export = researcher.get(f"{home}export/").text
    assert "0 scenes" in export and "1 left out: 1 blank" in export
    assert "0 scenes" in researcher.get("/studies/").text and not enrolment.is_full(study)
    enrolment.withdraw(person)
    assert fresh(person).withdrawn_scenes == 0


def test_a_column_of_another_name_that_holds_files_gets_a_hint(researcher, owner):
    listed_study(owner, "text\nOld")
    files = [SimpleUploadedFile(*file) for file in (*FILES, ("new.csv", b"text,Bild,Ton,Ort\nA,a.png,a.wav,Ulm"))]
    image, heard = researcher.post("/studies/listed/prompts/", {"files": files}, follow=True).context["remarks"]
    assert '"Bild"' in image and 'Call it "image"' in image and '"Ton"' in heard and 'Call it "sound"' in heard


def test_live_labels_that_conditions_set_are_reported_so(researcher, owner):
    listed_study(owner, "text\nA", conditions=[{"name": "live", "live_labels": True}, {"name": "bare"}])
    assert all("live labels by condition" in researcher.get(f"/studies/listed/{tail}").text for tail in ("", "edit/"))


def test_a_new_cap_and_quota_are_said_to_apply_at_once(researcher, owner):
    listed_study(owner, "text\nA")
    send(researcher, "/studies/listed/edit/")
    researcher.get("/studies/listed/")
    send(researcher, "/studies/listed/edit/", cap="7", quota="3")
    page = researcher.get("/studies/listed/").text
    assert "The new cap and quota apply at once." in page and "their own version" not in page


@pytest.mark.parametrize("allowed", [True, False])
def test_the_list_of_things_to_draw_says_whether_own_words_are_fine(owner, allowed):
    assert ("Your own words are fine too." in joined(small_study(owner, own_labels=allowed))[1].text) == allowed
