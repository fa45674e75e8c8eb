"""A study's language and wording, from the researcher's forms to the participant's pages."""

import pytest
from django.test import Client

from frontend.studies.researcher.forms.wording import field_name
from studies.design import protocols
from studies.design.presets import CONSENT, PRESETS
from studies.models import Study
from studies.participation import links
from tests.frontend.studies.test_devices import consent, person_at
from tests.frontend.studies.test_setup import send
from tests.lab import listed_study, prompted_study, scene_of, small_study

WORDING = "/studies/small/wording/"
AGREE, TAKES = field_name("I agree"), field_name("This takes about %(duration)s.")


def shown(client):
    return {field.name: field.value() or "" for field in client.get(WORDING).context["form"]}


def test_pages_and_errors_are_in_the_version_that_was_consented_to_and_never_the_browsers(owner, researcher):
    study = small_study(owner, language="de")
    guest = Client(headers={"Accept-Language": "es"})
    take = consent(guest, f"/join/{study.code}/")
    protocols.revise(study, language="zh-Hans")
    page = guest.get(take).text
    assert '<html lang="de" dir="ltr">' in page and "Zur Auswahl: Baum, Haus, Sonne." in page
    assert "Die Zeit ist um." in page and 'data-offline="Sie sind offline.' in page
    assert "Hier ist nichts" in guest.get(f"{take}nowhere/").text
    assert "nicht verstanden" in guest.post(f"{take}finish/").text
    guest.handler.enforce_csrf_checks = True
    assert "Formular ist abgelaufen" in guest.post(f"{take}next/").text
    assert "我同意" in Client().get(f"/join/{study.code}/").text
    assert "我同意" in Client().get(f"/p/{links.invite(study, [''])[0].token}/").text
    assert "我同意" in researcher.get("/studies/small/preview/").text
    assert "Skip to the content" in researcher.get("/studies/small/", headers={"Accept-Language": "de"}).text
    protocols.delete_study(study)
    assert "Diese Studie wurde gelöscht" in guest.get(take).text


def test_numbers_in_markup_are_not_localised(owner):
    study, guest = listed_study(owner, "text\nEin Bär", language="de", view_seconds=2.5), Client()
    take = consent(guest, f"/join/{study.code}/")
    guest.post(f"{take}start/", {"trial": person_at(study, take).trials.get().pk})
    page = guest.get(take).text
    assert 0 <= float(page.split('data-viewing="')[1].split('"')[0]) <= 2.5 and "Ein Bär" in page


def test_a_presets_texts_follow_the_language_and_the_researchers_stay(researcher):
    typed = {"consent": f"{CONSENT}\n\nWrite to Olga.", "questions__1__text": "Hand", "order": "fixed"}
    send(researcher, "/studies/new/?preset=captions", name="Small", language="de", practice="", **typed)
    study, guest = Study.objects.get(), Client()
    german = study.protocol()
    assert german.consent.startswith("Wir laden") and german.consent.endswith("zurückholen.\n\nWrite to Olga.")
    assert [question["text"] for question in german.questions] == ["Altersgruppe", "Hand", "Zeichenkenntnisse"]
    take = consent(guest, f"/join/{study.code}/")
    assert "Eine Frau führt ihren Hund" in guest.post(f"{take}answers/", follow=True).text
    send(researcher, "/studies/small/edit/")
    assert study.protocol() == german
    send(researcher, "/studies/small/edit/", language="en")
    assert study.protocol().instructions == PRESETS["captions"]["instructions"]


def test_a_prompt_is_shown_by_its_display_name_and_stored_by_its_own(owner):
    named = prompted_study(owner, ["cat"], quota=1, each=1, language="de", display_names={"cat": "<Mieze>"})
    for study, name in ((named, "&lt;Mieze&gt;"), (listed_study(owner, "label\nCat", language="es"), "gato")):
        guest = Client()
        take = consent(guest, f"/join/{study.code}/")
        assert f">{name}</strong>" in guest.get(take).text
        rules = scene_of(person_at(study, take)).rules
        assert (rules.prompt, list(rules.display_names)) == ("cat", ["cat"])


def test_any_language_is_had_by_rewording_and_reaches_no_other_study(researcher, study, owner):
    other = small_study(owner, "Other")
    assert researcher.post(WORDING, shown(researcher)).status_code == 302 and study.protocol().version == 1
    typed = {"language": "AR", AGREE: "أوافق", TAKES: '100% "{ duration }"', "display_names": "sun = شمس"}
    researcher.post(WORDING, shown(researcher) | typed)
    send(researcher, "/studies/small/edit/", min_objects=1)
    page = Client().get(f"/join/{study.code}/").text
    assert '<html lang="ar" dir="rtl">' in page and "أوافق" in page and "I do not agree" in page
    assert "100% “5 to 6 minutes”" in page and study.protocol().display_names == {"sun": "شمس"}
    assert "I agree" in Client().get(f"/join/{other.code}/").text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({TAKES: "Quick"}, "Keep {duration} in this text"),
        ({TAKES: "{dauer}"}, "cannot fill {dauer}. It can have {duration}"),
        ({AGREE: "<b>Yes</b>"}, "Write plain text"),
        ({"language": "../de"}, "is not a language code"),
        ({"language": "de", "display_names": "sun = haus"}, "would both be called"),
    ],
)
def test_a_faulty_wording_is_refused_with_its_cause(researcher, study, typed, message):
    assert message in researcher.post(WORDING, shown(researcher) | typed).text
    assert study.protocol().version == 1


def test_a_stale_wording_page_is_refused_and_keeps_both_peoples_words(researcher, study):
    old = shown(researcher)
    researcher.post(WORDING, old | {AGREE: "Yes"})
    refused = researcher.post(WORDING, old | {TAKES: "About {duration}"})
    assert "changed while this page was open" in refused.text and study.protocol().wording == {"I agree": "Yes"}
    researcher.post(WORDING, {field.name: field.value() or "" for field in refused.context["form"]})
    assert sorted(study.protocol().wording.values()) == ["About {duration}", "Yes"]
