"""The PostgreSQL and Valkey that Sketchweb runs for itself. Both listen only on sockets in a private folder."""

import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import redis
from filelock import FileLock, Timeout

from ink.errors import InputError
from sketchweb.launcher import programs
from sketchweb.launcher.supervisor import Service, Supervisor
from sketchweb.paths import Paths


@contextmanager
def claim(paths: Paths) -> Iterator[Supervisor]:
    """Take sole charge of a data folder, and end whatever its last supervisor left running."""
    paths.prepare()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(paths.data / "lock", timeout=0))
        except Timeout:
            raise InputError(f"Sketchweb is already running on {paths.data}.") from None
        yield stack.enter_context(Supervisor(paths.data / "processes.json"))


def start_postgres(supervisor: Supervisor, paths: Paths) -> None:
    cluster = paths.data / "postgres"
    if not cluster.exists():
        _create_cluster(cluster)
    options = {
        "listen_addresses": "",
        "port": 5432,
        "unix_socket_directories": f'"{paths.sockets}"',
        "max_connections": 300,  # Django opens one for each request under way
        "jit": "off",
        "log_min_messages": "fatal",  # errors reach the application's log; here they would quote users' data
        "log_min_error_statement": "panic",
    }
    command = _postgres_tool("postgres", "-D", str(cluster), *(f"--{name}={value}" for name, value in options.items()))
    pid = supervisor.start(Service("database", command, stop_signal=signal.SIGINT))
    supervisor.wait_until(lambda: _postgres_ready(cluster, pid), "the database")


def start_valkey(supervisor: Supervisor, paths: Paths) -> None:
    options = {
        "port": "0",
        "unixsocket": str(paths.sockets / "valkey.sock"),
        "unixsocketperm": "600",
        "dir": str(paths.sockets),
        "save": "",  # it holds nothing that may not be lost
        "loglevel": "nothing",
    }
    arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
    supervisor.start(Service("broker", [str(programs.servers() / "valkey-server"), *arguments]))
    supervisor.wait_until(lambda: _redis_answers(paths.redis_url), "the broker")


def _postgres_tool(name: str, *arguments: str) -> list[str]:
    """PostgreSQL refuses root, so root runs it as `nobody`, with the one capability that lets it into root's folders.

    The application's role is no superuser, so SQL cannot use that capability to reach files.
    """
    command = [str(programs.servers() / name), *arguments]
    if os.geteuid() != 0:
        return command
    nobody = pwd.getpwnam("nobody")
    identity = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    reach = ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    return ["setpriv", *identity, *reach, *command]


def _create_cluster(cluster: Path) -> None:
    draft = cluster.with_suffix(".new")  # renamed when whole, so an interrupted first start does no harm
    shutil.rmtree(draft, ignore_errors=True)
    layout = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
    layout += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    _run(_postgres_tool("initdb", "-D", str(draft), *layout))
    statements = "CREATE ROLE sketchweb LOGIN CREATEDB\nCREATE DATABASE sketchweb OWNER sketchweb\n"
    _run(_postgres_tool("postgres", "--single", "-D", str(draft), "--exit_on_error=on", "postgres"), statements)
    draft.rename(cluster)


def _run(command: list[str], text: str = "") -> None:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"Could not create the database: {done.stderr.strip()}")


def _postgres_ready(cluster: Path, pid: int) -> bool:
    """Asks as `pg_ctl` does: a connection tried too early would print an alarming line."""
    try:
        words = (cluster / "postmaster.pid").read_bytes().split()
    except FileNotFoundError:
        return False
    return words[:1] == [b"%d" % pid] and words[-1] == b"ready"


def _redis_answers(url: str) -> bool:
    try:
        with redis.Redis.from_url(url) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
