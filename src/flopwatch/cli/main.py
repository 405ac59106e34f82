"""The `flopwatch` program. Commands import lazily, to keep --help quick."""

import importlib
import io
import pkgutil
import signal
import sys

import typer

from flopwatch.cli import commands
from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.git import leave_hook


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )

    @app.callback()
    def _() -> None:
        """Track the speed of array operations on CPUs and GPUs.

        Exit status: 0 fine, 1 a regression or a failed case, 2 could not run or measured nothing.
        """

    for module in pkgutil.iter_modules(commands.__path__):
        function = importlib.import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name)(function)
    return app


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    leave_hook()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not cost the report in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(prog_name="flopwatch")
    except (UserError, OSError) as error:
        named = (
            isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        )
        notice(f"flopwatch: {named or error}")
        sys.exit(2)
    except Exception:
        # Status 1 would tell a merge gate that something got slower.
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
