"""Brings the database up to this version of Sketchweb."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from scenes import assets
from studies.jobs import catch_up

_LOCK = (0x5EB, 1)  # two numbers: a key space apart from the single ones that workers lock


def prepare() -> None:
    """Migrate, store the bundled model and graph, and finish what the last run left undone.

    Several servers may start at once.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s, %s)", _LOCK)
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        assets.store_bundled()
        catch_up.record_submissions()
    finally:
        connection.close()  # which frees the lock
