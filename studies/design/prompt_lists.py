"""Changing a study's prompts. An upload makes a draft, and using the draft makes a version of the protocol."""

from collections.abc import Iterable
from dataclasses import asdict
from difflib import get_close_matches

from django.db import transaction

from ink import limits
from ink.checks import check_count
from ink.errors import InputError
from ink.names import list_unknown
from studies.design import media
from studies.design.conditions import Condition
from studies.design.presets import SAMPLES
from studies.design.prompt_table import COLUMNS, CUES, PromptTable
from studies.design.protocols import revise
from studies.design.spreadsheets import column_name, read_sheet
from studies.design.uploads import File, sort_out
from studies.locking import lock_study
from studies.models import Prompt, PromptList, Protocol, Study


def draft_of(study: Study) -> PromptList | None:
    return study.prompt_lists.filter(protocols=None).first()


def upload(study: Study, files: Iterable[File]) -> list[str]:
    """Makes a new draft, and returns which files were left out and why. After an `InputError`, nothing has changed.

    Without a table, the last one is read again, so images and sounds can follow it or be replaced.
    """
    sorted_out = sort_out(files)
    with transaction.atomic():
        study = lock_study(study)
        media.store(study, sorted_out.media)
        draft, table = draft_of(study), sorted_out.table
        if table is None and (last := draft or study.protocol().prompts):
            table = last.name, bytes(last.file)
        if draft:
            draft.delete()
        if table:
            _make_draft(study, *table)
    return sorted_out.left_out


def _make_draft(study: Study, name: str, data: bytes) -> None:
    sheet = read_sheet(name, data, CUES)
    table = PromptTable(name, sheet, media.Library(study))
    check_count(len(table.conditions), limits.CONDITIONS_PER_STUDY, "conditions", name)
    draft = study.prompt_lists.create(
        name=name,
        file=data,
        size=len(table.prompts),
        extra_columns=table.extra_columns,
        conditions=list(table.conditions.values()),
        faults=table.faults,
    )
    for prompt in table.prompts:
        prompt.prompt_list = draft
    Prompt.objects.bulk_create(table.prompts, 1000)


def new_conditions(prompts: PromptList, protocol: Protocol) -> list[str]:
    known = {condition["name"].lower() for condition in protocol.conditions}
    return [name for name in prompts.conditions if name.lower() not in known]


def _misplaced_files(draft: PromptList) -> list[str]:
    """Columns of another name, such as "Bild", that name uploaded files where the list shows none."""
    library, found = media.Library(draft.study), []
    rows = list(draft.prompts.order_by("row").values_list("extra", flat=True)[:50])
    for meant, kind in {"image": "image", "sound": "audio"}.items():
        if not draft.prompts.exclude(**{meant: None}).exists():
            found += [
                f'The column "{column}" names uploaded {meant}s, but is only carried into the export. '
                f'Call it "{meant}" for participants to get them.'
                for column in draft.extra_columns
                if any(library.has(row[column], kind) for row in rows if column in row)
            ]
    return found


def remarks(draft: PromptList, protocol: Protocol) -> list[str]:
    """What is no fault, but may not be meant."""
    found = []
    for column in draft.extra_columns:
        for meant in get_close_matches(column_name(column), COLUMNS, 1, 0.8):
            found.append(f'The column "{column}" is only carried into the export. Did you mean "{meant}"?')
    found += _misplaced_files(draft)
    if added := new_conditions(draft, protocol):
        found.append(f"These conditions will be added to the study: {', '.join(added)}.")
    if not draft.faults and not draft.prompts.filter(condition="").exists():
        named = {name.lower() for name in draft.conditions}
        if empty := [each["name"] for each in protocol.conditions if each["name"].lower() not in named]:
            found.append(f"No row is for these conditions, so nobody will get them: {', '.join(empty)}.")
    labels = set(draft.prompts.exclude(label="").values_list("label", flat=True))
    if unknown := sorted(labels - set(protocol.model.categories)):
        found.append(f"The model does not know {list_unknown(unknown, protocol.model.categories)}.")
    return found


@transaction.atomic
def use(study: Study, draft_id: int) -> Protocol:
    """`draft_id` is the draft that was looked at, which someone may have replaced since."""
    draft, protocol = _draft(study, draft_id), study.protocol()
    if draft.faults:
        raise InputError("Mend the faults in the list first")
    conditions = protocol.conditions + [asdict(Condition(name)) for name in new_conditions(draft, protocol)]
    check_count(len(conditions), limits.CONDITIONS_PER_STUDY, "conditions", "The study with this list")
    revised = revise(study, prompts=draft, conditions=conditions)
    _delete_unused_media(study)
    return revised


@transaction.atomic
def discard(study: Study, draft_id: int) -> None:
    _draft(study, draft_id).delete()
    _delete_unused_media(study)


def _draft(study: Study, draft_id: int) -> PromptList:
    draft = draft_of(lock_study(study))
    if draft is None or draft.pk != draft_id:
        raise InputError("The list was changed while this page was open. This is how it stands now")
    return draft


def _delete_unused_media(study: Study) -> None:
    study.media.filter(image_of=None, sound_of=None).delete()


@transaction.atomic
def add_samples(study: Study, preset: str) -> None:
    """Gives the newest version its preset's sample prompts, if there are any. Call before anyone has joined it."""
    if files := [(path.name, path.read_bytes()) for path in sorted(SAMPLES.glob(f"{preset}/*"))]:
        upload(study, files)
        study.protocols.filter(pk=study.protocol().pk).update(prompts=draft_of(study))
