"""Reads what a client sends."""

from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Meta, Struct

from ink.errors import InputError
from scenes.editing.changes import Changes, Edit, Key, Name, Number


class _Edit(Struct, tag="edit"):
    client: Key
    seq: Annotated[int, Meta(ge=1, le=2**31 - 1)]
    changes: msgspec.Raw = msgspec.Raw(b"null")  # read apart, so that bad changes still use up their `seq`


class Ping(Struct, tag="ping"):
    pass


class Sync(Struct, tag="sync"):
    pass


class Suggest(Struct, tag="suggest"):
    id: Key | int
    box: tuple[Number, Number, Number, Number]

    def __post_init__(self) -> None:
        if self.box[0] > self.box[2] or self.box[1] > self.box[3]:
            raise ValueError("box must be left, top, right, bottom")


class Guess(Struct, tag="guess"):
    id: Key | int
    stroke: Key


class Explain(Struct, tag="explain"):
    id: Key | int
    stroke: Key
    label: Name


Message = Edit | Ping | Sync | Suggest | Guess | Explain
_messages = msgspec.json.Decoder(_Edit | Ping | Sync | Suggest | Guess | Explain)
_changes = msgspec.json.Decoder(Changes)


def parse(text: str | bytes, scene_id: UUID) -> Message:
    try:
        message = _messages.decode(text)
    except (ValueError, RecursionError) as error:
        raise InputError(_brief(error)) from error
    if not isinstance(message, _Edit):
        return message
    try:
        return Edit(scene_id, message.client, message.seq, _changes.decode(message.changes))
    except ValueError as error:
        return Edit(scene_id, message.client, message.seq, (), fault=_brief(error).replace("`$", "`changes"))


def _brief(error: Exception) -> str:
    return str(error)[:200]  # it may quote the input
