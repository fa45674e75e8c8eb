"""The process that takes second looks. It is imported before Django is set up, and ends with the worker."""

import os
from contextlib import suppress
from multiprocessing.connection import Connection

import django


def serve(worker: Connection) -> None:
    """Answers each (model's digest, names, drawings) with logits, or with why there are none."""
    os.nice(19)
    django.setup()
    from django.db import connection

    from scenes import assets

    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            digest, names, drawings = worker.recv()
            try:
                answer: object = assets.load_model(digest).knowing(names).logits(drawings)
            except Exception as error:
                answer = str(error) or repr(error)
            connection.close()
            worker.send(answer)
