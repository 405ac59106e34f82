"""Use asv from within flopwatch's own commands."""

import contextlib
import logging
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asv import environment, util
from asv.console import log
from asv.plugin_manager import plugin_manager

from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.project.building import adopt
from flopwatch.project.config import load_conf


@contextlib.contextmanager
def asv_session(config: Path | None) -> Iterator[tuple[Any, Project]]:
    """Work as asv's own program does, with only warnings printed."""
    conf, project = load_conf(config)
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


def environments_of(conf: Any, spec: Any = None, *, existing: bool = False) -> list[Any]:
    """`spec` is asv's `--environment`. An `existing` Python cannot install other commits."""
    conf.environment_type = conf.environment_type or "virtualenv"
    try:
        found = list(environment.get_environments(conf, spec))
    except environment.EnvironmentUnavailable as error:
        raise UserError(str(error)) from None
    if not found:
        raise UserError('no environment can be made; see "pythons" and "environment_type"')
    if not (existing or all(env.can_install_project() for env in found)):
        raise UserError('an "environment_type" of "existing" cannot install other commits')
    for env in found:
        adopt(env, conf)
    return found
