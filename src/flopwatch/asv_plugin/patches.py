"""Every place where the plugin attaches to asv."""

import contextlib
import functools
import inspect
import os
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util
from asv.config import Config

from flopwatch.asv_plugin.processes import guarded_subprocess
from flopwatch.core.errors import UserError
from flopwatch.core.git import leave_hook
from flopwatch.project.commits import is_mercurial
from flopwatch.project.discovery import LAUNCHER, host_variables
from flopwatch.project.session import is_interrupt

# What asv has, and the function here that takes its place and gets the original first.
FUNCTIONS = {
    "asv.commands.run:Run.run": "run:run",
    "asv.commands.continuous:Continuous.run": "run:continuous",
    "asv.commands.find:Find.run": "run:find",
    "asv.commands.compare:Compare.print_table": "compare:print_table",
    "asv.commands.publish:Publish.run": "publish:publish",
    "asv.commands.asv_profiling:Profile.run": "environments:profile",
    "asv.commands.asv_profiling:run_benchmarks": "environments:profiled_results",
    "asv.environment:get_env_name": "environments:public_name",
    "asv.environment:Environment.__init__": "environments:init",
    "asv.environment:Environment.install_project": "environments:install_project",
    "asv.util:write_json": "storage:write_json",
    "asv.util:load_json": "storage:load_json",
    "asv.commands.compare:load_json": "storage:load_json",
    "asv.commands.show:load_json": "storage:load_json",
    "asv.results:Results.load": "storage:load",
    "asv.results:Results.remove_result": "storage:remove_result",
    "asv.results:Results.save": "storage:save",
    "asv.results:Results.rm": "storage:rm",
}
VALUES = {
    "asv.runner:BENCHMARK_RUN_SCRIPT": LAUNCHER,
    "asv.util:subprocess": guarded_subprocess(),
}
_UNDO = contextlib.ExitStack()


@functools.cache
def install() -> None:
    leave_hook()
    os.environ.update(host_variables())
    replacements = {name: _replacement(name, ours) for name, ours in FUNCTIONS.items()}
    for name, value in {**replacements, **VALUES}.items():
        split = max(name.rfind(":"), name.rfind("."))
        owner, attribute = pkgutil.resolve_name(name[:split]), name[split + 1 :]
        _UNDO.callback(setattr, owner, attribute, inspect.getattr_static(owner, attribute))
        setattr(owner, attribute, value)


def _replacement(name: str, ours: str) -> Callable[..., Any]:
    original = pkgutil.resolve_name(name)

    @functools.wraps(original)
    def replacement(*args: Any, **options: Any) -> Any:
        given = (*args, *options.values())
        if any(isinstance(each, Config) and is_mercurial(each, Path()) for each in given):
            _UNDO.close()  # partners and checkouts need git, so asv is left to itself
            return original(*args, **options)
        # Imported only now: most of asv's commands have no use for most of it.
        function = pkgutil.resolve_name(f"{__package__}.{ours}")
        if not name.startswith("asv.commands."):
            return function(original, *args, **options)
        try:
            return function(original, *args, **options)
        except (UserError, OSError, util.ProcessError, KeyboardInterrupt) as error:
            raise util.UserError("Interrupted." if is_interrupt(error) else str(error)) from None

    # A class method is already bound to its class.
    return staticmethod(replacement) if inspect.ismethod(original) else replacement
