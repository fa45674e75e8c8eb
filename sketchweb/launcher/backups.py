"""A whole installation in one zip file: the database as SQL, and the secret that its sessions are signed with."""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection
from psycopg2.extensions import make_dsn, parse_dsn

from ink.errors import InputError
from sketchweb.launcher import programs, servers

FORMAT = 1
_NEEDS_17 = b"SET transaction_timeout = 0;\n"  # the one line of a dump that older servers refuse


def back_up(target: Path) -> None:
    if target.exists():
        raise InputError(f"{target} exists already.")
    if _own_database() and not (settings.PATHS.data / "postgres").exists():
        raise InputError(f"There is no installation in {settings.PATHS.data}.")
    with _database(alone=False), tempfile.TemporaryDirectory(dir=target.parent) as folder:
        dump, draft = Path(folder, "database.sql"), Path(folder, "backup.zip")
        _run("pg_dump", "--no-owner", "--no-privileges", "--no-comments", f"--file={dump}")
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            about = {"format": FORMAT, "sketchweb": version("sketchweb"), "secret": settings.PATHS.secret()}
            archive.writestr("backup.json", json.dumps(about))
            archive.write(dump, dump.name)
        draft.rename(target)


def restore(source: Path, *, replace: bool) -> None:
    """In one transaction, so that a failure leaves what was there."""
    settings.PATHS.prepare()
    with tempfile.TemporaryDirectory(dir=settings.PATHS.data) as folder:
        dump = Path(folder, "database.sql")
        secret = _unpack(source, dump)
        with _database(alone=True):
            tables = [connection.ops.quote_name(name) for name in connection.introspection.table_names()]
            if tables and not replace:
                raise InputError("This installation is not empty. --replace deletes what it holds.")
            clear = [f"--command=SET client_min_messages = error; DROP TABLE {', '.join(tables)} CASCADE"]
            strict = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1"]
            _run("psql", *strict, *(clear if tables else []), f"--file={dump}")
            if secret:
                settings.PATHS.secret_file.touch(mode=0o600)
                settings.PATHS.secret_file.write_text(secret)


def _unpack(source: Path, dump: Path) -> str:
    try:
        with zipfile.ZipFile(source) as archive, archive.open(dump.name) as packed, dump.open("wb") as out:
            about = json.loads(archive.read("backup.json"))
            if about["format"] > FORMAT:
                raise InputError(f"{source} needs Sketchweb {about['sketchweb']} or newer.")
            out.write(packed.read(2000).replace(_NEEDS_17, b""))
            shutil.copyfileobj(packed, out)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise InputError(f"{source} is not a whole Sketchweb backup.") from error
    return about["secret"]


def _own_database() -> bool:
    return settings.PATHS.database_url == settings.DATABASE_URL


def _answers() -> bool:
    try:
        connection.ensure_connection()
    except OperationalError:
        return False
    return True


@contextmanager
def _database(*, alone: bool) -> Iterator[None]:
    """Sketchweb's own database is started for the occasion, unless it is running and may be shared."""
    if not _own_database() or (not alone and _answers()):
        yield
        return
    with servers.claim(settings.PATHS) as supervisor:
        servers.start_postgres(supervisor, settings.PATHS)
        yield
        connection.close()


def _run(tool: str, *arguments: str) -> None:
    address = parse_dsn(settings.DATABASE_URL)
    hidden = {"PGPASSWORD": address.pop("password")} if "password" in address else {}  # others can read a command line
    command = [str(programs.servers() / tool), f"--dbname={make_dsn(**address)}", *arguments]
    done = subprocess.run(command, env=os.environ | hidden, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(done.stderr.strip())
