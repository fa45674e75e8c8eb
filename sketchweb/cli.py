"""The `sketchweb` command."""

import os
import sys
from importlib.metadata import version

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "sketchweb.settings"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on our small arrays its idle threads only burn time
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(version("sketchweb"))
    elif arguments in ([], ["-h"], ["--help"]):
        print(overview())
    else:
        execute_from_command_line(["sketchweb", *arguments])


def overview() -> str:
    django.setup()
    names = sorted(name for name, app in get_commands().items() if app == "sketchweb")
    return "\n".join(
        [
            "usage: sketchweb COMMAND [options]\n",
            *(f"  {name:<13}{load_command_class('sketchweb', name).help.split('. ')[0].rstrip('.')}" for name in names),
            "\n`sketchweb COMMAND --help` explains one. `sketchweb help` lists Django's own commands too.",
        ]
    )
