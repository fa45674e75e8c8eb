"""`sketchweb worker`: Celery alone."""

import gc
import os
import warnings
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from classifier.devices import check_device
from sketchweb.launcher import services
from sketchweb.launcher.supervisor import Supervisor, interrupt_on_signals
from sketchweb.management import base
from sketchweb.management.options import add_device


class Command(base.Command):
    help = "Run the workers on the database and broker that are already running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=services.QUEUES, help="run only this one (default: one of each)")
        add_device(parser)

    def handle(self, *args: Any, queue: str | None, **options: Any) -> None:
        check_device()
        if queue:
            self.work(queue)
            return
        interrupt_on_signals()
        with suppress(KeyboardInterrupt), Supervisor() as supervisor:
            for name in services.QUEUES:
                supervisor.start(services.worker(name))
            supervisor.keep_running()

    def work(self, queue: str) -> None:
        if queue == "background":
            os.nice(19)
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # they import every page
        warnings.filterwarnings("ignore", "You're running the worker with superuser")  # it accepts only JSON

        from celery.signals import setup_logging

        from scenes.tasks import start_sweeping
        from sketchweb.celery import app
        from studies.tasks import start_catching_up

        setup_logging.connect(lambda **_: None, weak=False)  # Django has done it
        if queue == "live":
            start_sweeping()
        else:
            start_catching_up()
        gc.freeze()
        # The solo pool runs tasks in this process: no fork for CUDA to survive, and the caches last.
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", "--pool=solo", f"--queues={queue}", f"--hostname={os.getpid()}@%h", *quiet])
