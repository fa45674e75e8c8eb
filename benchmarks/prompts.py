"""How quickly a participant's pages answer in a large study with a prompt list: `python benchmarks/prompts.py`.

The study has 5,000 prompts in four conditions, and 20,000 finished trials by 1,000 people. Requests go through Django's
test client to a real PostgreSQL. Beside the time that passed is the CPU time of this process and its database backend.
"""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from tests.stack import Stack

PROMPTS, TRIALS, TRIALS_A_PERSON, NEWCOMERS = 5_000, 20_000, 20, 7


def large_study() -> Any:
    from django.db import connection
    from django.utils import timezone

    from frontend.system import owner
    from studies.design.presets import PRESETS
    from studies.models import Allocation, Participant, Trial
    from tests.lab import listed_study

    rows = "".join(f"{number},Caption {number} with a house and a tree\n" for number in range(PROMPTS))
    conditions = PRESETS["timed"]["conditions"]
    study = listed_study(owner(), f"id,text\n{rows}", each=3, quota=5, conditions=conditions, assignment="within")
    names, now = [condition["name"] for condition in conditions], timezone.now()
    alike = {"study": study, "protocol": study.protocol()}
    people = Participant.objects.bulk_create(
        Participant(**alike, status="completed", split="test", order=[0]) for _ in range(TRIALS // TRIALS_A_PERSON)
    )
    Allocation.objects.bulk_create(Allocation(participant=person, conditions=names) for person in people)
    done = {"finished_at": now, "measured_at": now, "min_label_probability": 1, "stroke_count": 50, "labels": ["house"]}
    trials = (
        Trial(
            name=str(number),
            participant=people[number // TRIALS_A_PERSON],
            prompt_key=str(number // len(names)),
            condition=names[number % len(names)],
            **alike | done,
        )
        for number in range(TRIALS)
    )
    Trial.objects.bulk_create(trials, 2000)
    connection.cursor().execute("ANALYZE")
    return study


def main() -> None:
    from django.db import connection
    from django.test import Client

    from tests.lab import scene_of, submit

    study, times = large_study(), defaultdict(list)
    backend = psutil.Process(connection.connection.get_backend_pid())

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + sum(backend.cpu_times()[:2])

    def timed(name: str, request: Callable[..., Any], *arguments: object) -> Any:
        before, response, after = clocks(), request(*arguments), clocks()
        assert response.status_code < 400, name
        times[name].append([1000 * (end - start) for start, end in zip(before, after, strict=True)])
        return response

    client, link = Client(headers={"host": "localhost"}), f"/join/{study.code}/"
    for _ in range(NEWCOMERS):
        client.cookies.clear()
        timed("consent page", client.get, link)
        page = timed("joining, with the first trial", client.post, link, {"agree": ""}).url
        person = study.participants.latest("pk")
        timed("trial page", client.get, page)
        timed("Start", client.post, f"{page}start/", {"trial": person.trials.get().pk})
        submit(scene_of(person))
        timed("dealing the next trial", client.post, f"{page}next/")
    for name, samples in times.items():
        wall, cpu = (statistics.median(column) for column in zip(*samples, strict=True))
        print(f"{name:32}{wall:6.0f} ms, CPU {cpu:4.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.attach()
        main()
