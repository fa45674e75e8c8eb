import pytest

from ink import limits
from ink.errors import InputError
from studies.design import prompt_lists, protocols
from studies.models import Media, Prompt
from studies.participation import enrolment
from tests.lab import complete, listed_study, picture, sound, zipped


@pytest.fixture
def listed(owner):
    return listed_study(owner, "text\nA cat")


def drafted(study, table=None, *files):
    prompt_lists.upload(study, [*([("list.csv", table.encode())] if table else []), *files])
    return prompt_lists.draft_of(study)


def test_text_stays_as_typed_and_a_lone_label_is_shown_as_typed(listed):
    caption = "Eine Katze, die sehr lange und sehr geduldig vor einem Mauseloch sitzt."
    draft = drafted(listed, f"Text;Label;Draw seconds;Set\n{caption};;1,5;A\n;Katze;;\n")
    assert list(draft.prompts.order_by("row").values_list("text", "label", "draw_seconds", "extra")) == [
        (caption, "", 1.5, {"Set": "A"}),
        ("Katze", "katze", None, {}),
    ]


def test_every_fault_is_named_with_its_row_and_the_list_cannot_be_used(listed):
    rows = ["a,ok,,", "a,again,,", "b,,gone.png,", "c,,beep.wav,", "d,x,,soon", "e,,,3", "f,x,,0", "g,x,,4,stray"]
    draft = drafted(listed, "\n".join(["id,text,image,draw_seconds", *rows, "h,#N/A,,"]), ("beep.wav", sound()))
    causes = ["repeated from row 2", "not been uploaded", "not an image", "not a number", "no text", "at least 1"]
    for row, (fault, cause) in enumerate(zip(draft.faults, [*causes, "no name", "formula"], strict=True), 3):
        assert fault.startswith(f"Row {row}") and cause in fault
    with pytest.raises(InputError, match="Mend"):
        prompt_lists.use(listed, draft.pk)


def test_files_can_follow_their_table_and_be_replaced_without_changing_an_earlier_version(listed):
    assert drafted(listed, "image\nC:\\pics\\Bär.PNG").faults
    first = prompt_lists.use(listed, drafted(listed, None, ("ba\u0308r.png", picture("red"))).pk)
    second = prompt_lists.use(listed, drafted(listed, None, ("Bär.png", picture("blue"))).pk)
    assert [bytes(p.prompts.prompts.get().image.data) for p in (first, second)] == [picture("red"), picture("blue")]


def test_a_zip_is_read_without_its_clutter_and_folders_tell_files_apart(listed):
    files = {"s/list.csv": "image\na/1.png\nb/1.png\n1.png", "s/a/1.png": picture(), "s/b/1.png": picture("blue")}
    clutter = {"__MACOSX/s/._list.csv": "x", "s/README.txt": "x", "s/.DS_Store": "x", "s/x.png": "<svg/>"}
    [left_out] = prompt_lists.upload(listed, [("all.zip", zipped(files | clutter))])
    draft = prompt_lists.draft_of(listed)
    assert [str(row) for row in draft.prompts.order_by("row")] == ["s/a/1.png", "s/b/1.png"]
    assert "Row 4" in draft.faults[0] and "could be" in draft.faults[0] and "s/x.png: not a JPEG" in left_out


@pytest.mark.parametrize("limit", ["UNPACKED_UPLOAD_BYTES", "MEDIA_BYTES_PER_STUDY", "FILES_PER_ZIP"])
def test_an_upload_past_a_limit_changes_nothing(listed, monkeypatch, limit):
    draft = drafted(listed, "text\nKept")
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="limit"):
        drafted(listed, "image\na.png", ("all.zip", zipped({"a.png": picture(), "b.png": picture()})))
    assert (prompt_lists.draft_of(listed), Media.objects.count()) == (draft, 0)


def test_a_draft_that_a_colleague_replaced_is_not_used(listed):
    seen = drafted(listed, "text\nMine").pk
    drafted(listed, "text\nTheirs")
    with pytest.raises(InputError, match="changed while"):
        prompt_lists.use(listed, seen)


def test_versions_share_a_list_and_drawings_still_count_in_the_next_one(listed):
    complete(listed)
    assert protocols.revise(listed, instructions="New").prompts == listed.prompt_lists.get()
    prompt_lists.use(listed, drafted(listed, "text\nA dog\nA cat").pk)
    protocols.revise(listed, order="fixed", groups=[{"name": "prompts", "categories": [], "fewest": 2, "most": 2}])
    assert [trial.prompt for trial in complete(listed).trials.all()] == ["A dog"]


def test_deleting_a_study_takes_its_prompts_and_media(owner):
    study = listed_study(owner, "image,condition\na.png,x", ("a.png", picture()))
    enrolment.join(study)
    enrolment.preview(study)
    protocols.delete_study(study)
    assert not (Media.objects.exists() or Prompt.objects.exists())
