from scenes import assets
from tests.frontend.studies.test_setup import send

EDIT = "/studies/small/edit/"


def test_the_form_offers_the_full_model_when_it_meets_a_name_that_the_network_lacks(researcher, study):
    assert not researcher.get(EDIT).context["form"].offers_full
    refused = send(researcher, EDIT, groups__0__categories="wombat, house")
    assert refused.context["form"].offers_full and "tick “Use the full model" in refused.text
    assert "813 MB" in refused.context["form"].protocol["use_full"].help_text
    assert send(researcher, EDIT, groups__0__categories="wombat, house", use_full="on").status_code == 302
    assert study.protocol().model == assets.shipped_model("full")

    assert send(researcher, EDIT, groups__0__categories="igloo").status_code == 302
    slip = send(researcher, EDIT, groups__0__categories="elephnt")
    assert "did you mean &quot;elephant&quot;" in slip.text and not slip.context["form"].offers_full
    assert "did you mean &quot;table&quot;" in send(researcher, EDIT, groups__0__categories="tabel").text


def test_either_shipped_model_can_be_chosen(researcher, study):
    for name in ("full", "fast"):
        send(researcher, EDIT, model=assets.shipped_digest(name))
        assert (assets.load_model(study.protocol().model_id).accepted_names is None) == (name == "full")


def test_the_full_model_is_refused_where_its_weights_cannot_be_had(researcher, study, monkeypatch, tmp_path):
    monkeypatch.setenv("SKETCHWEB_SIGLIP", str(tmp_path))
    assert "model.safetensors is missing" in send(researcher, EDIT, model=assets.shipped_digest("full")).text
    assert study.protocols.count() == 1
