"""Use asv from within flopwatch's own commands."""

import contextlib
import logging
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.plugin_manager import plugin_manager

from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.project.commits import require_git
from flopwatch.project.config import load_conf


@contextlib.contextmanager
def asv_session(config: Path | None, *, builds: bool = True) -> Iterator[tuple[Any, Project]]:
    """Work as asv's own program does, with only warnings printed."""
    conf, project = load_conf(config)
    if builds:
        require_git(conf, project.config)
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    log.enable()
    root.setLevel(logging.WARNING)
    with contextlib.chdir(project.config.parent), contextlib.redirect_stdout(sys.stderr):
        try:
            for plugin in conf.plugins:
                plugin_manager.import_plugin(plugin)
            yield conf, project
        except (util.UserError, util.ProcessError, re.error) as error:
            if is_interrupt(error):
                raise KeyboardInterrupt from None
            raise UserError(str(error)) from None
        finally:
            log.flush()
            root.handlers[:] = handlers
            root.setLevel(level)


def is_interrupt(error: BaseException) -> bool:
    """asv raises an error of its own while it handles Ctrl-C."""
    earlier = error.__cause__ or error.__context__
    return isinstance(error, KeyboardInterrupt) or bool(earlier and is_interrupt(earlier))
