"""Brings the database up to this version of Sketchweb."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from scenes import assets

_LOCK = (0x5EB, 1)  # two numbers: a key space apart from the single ones that workers lock


def prepare() -> None:
    """Migrate, and store the bundled model and graph. Several servers may start at once."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s, %s)", _LOCK)
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        assets.store_bundled()
    finally:
        connection.close()  # which frees the lock
