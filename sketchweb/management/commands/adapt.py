import os
from argparse import ArgumentParser
from functools import lru_cache
from typing import Any

from ink.errors import InputError
from sketchweb.management import base


class Command(base.Command):
    help = "Learn a new model and graph from a study's accepted scenes. It runs at low priority, beside the server."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY", help="its name, or the short name in its address")
        parser.add_argument("--include-test", action="store_true", help="learn from the test split too")
        then = parser.add_mutually_exclusive_group()
        then.add_argument("--activate", action="store_true", help="learn, then switch the study to the result")
        then.add_argument("--use", type=int, metavar="N", help="do not learn: switch the study to earlier result N")
        then.add_argument("--go-back", action="store_true", help="do not learn: return to the model it had before")

    def handle(self, *args: Any, **given: Any) -> None:
        from studies.access import study_named
        from studies.jobs import adapt, runner
        from studies.models import Job

        study = study_named(given["study"])
        if given["go_back"]:
            adapt.go_back(study)
        elif given["use"] is not None:
            if not (job := study.jobs.exclude(new_model=None).filter(pk=given["use"]).first()):
                raise InputError(f'"{study}" has no result {given["use"]}. Its Learn page lists them.')
            adapt.activate(job)
            self.stdout.write(adapt.offered(job))
        else:
            os.nice(19)
            job = runner.create(study, Job.Kind.ADAPT, {"include_test": given["include_test"]})
            runner.run(job.pk, lru_cache(1)(lambda step: self.stderr.write(step, str)))  # each step once
            job = study.jobs.filter(pk=job.pk).first()
            if job is None or job.finished_at is None:
                raise InputError("It was cancelled." if job is None else "It is already running; see the Learn page.")
            if job.state == Job.State.FAILED:
                raise InputError(job.message)
            self.stdout.write(f"{job.message}\n\n{'Top-1 accuracy':<36}{'Objects':>8}{'Before':>8}{'After':>8}")
            for row in job.figures:
                self.stdout.write("{name:<36}{objects:>8,}{before:>7.1f}%{after:>7.1f}%".format(**row))
            if given["activate"]:
                adapt.activate(job)
                self.stdout.write(adapt.offered(job))
            else:
                self.stdout.write(f"\nTo activate it: sketchweb adapt {study.slug} --use {job.pk}")
        self.stdout.write(f'"{study}" uses {study.protocol().model}.')
