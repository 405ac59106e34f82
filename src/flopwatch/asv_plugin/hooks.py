"""Every place where the plugin attaches to asv."""

import functools
import os

from asv import environment, machine, results, runner, util
from asv.commands import asv_profiling, compare, continuous, find, run, show

from flopwatch.asv_plugin import commands, processes, publish, running, storage
from flopwatch.asv_plugin.patch import wrap
from flopwatch.project import building, machines
from flopwatch.project.discovery import LAUNCHER, host_variables

_init_global_locks = util._init_global_locks


def _start_builder(*args: object) -> None:
    """With --parallel, asv builds in new processes, which are not forks on every system."""
    _init_global_locks(*args)
    install()


@functools.cache
def install() -> None:
    wrap(run.Run, "run", commands.run)
    wrap(find.Find, "run", commands.find)
    wrap(run, "get_existing_hashes", commands.existing_hashes)
    wrap(asv_profiling.Profile, "run", commands.profile)
    wrap(run, "iter_results_for_machine_and_hash", commands.existing_results)
    continuous.results = commands.just_measured()
    wrap(machine.Machine, "load", machines.load)

    wrap(environment.Environment, "__init__", building.init)
    wrap(environment.Environment, "checkout_project", building.checkout_project)
    wrap(environment.Environment, "install_project", building.install_project)
    util._init_global_locks = _start_builder
    wrap(run, "skip_benchmarks", running.skip_benchmarks)

    os.environ.update(host_variables())
    runner.BENCHMARK_RUN_SCRIPT = LAUNCHER
    for module in (run, find, asv_profiling):
        wrap(module, "run_benchmarks", running.run_benchmarks)
    wrap(runner.Spawner, "create_setup_cache", processes.run_setup_cache)
    wrap(runner.Spawner, "run", processes.run_plain_case)
    wrap(runner.ForkServer, "run", processes.run_forked_case)
    util.subprocess = processes.guarded_subprocess()

    wrap(util, "write_json", storage.write_json)
    wrap(util, "load_json", storage.load_json)
    compare.load_json = show.load_json = util.load_json
    wrap(results.Results, "load", storage.load)
    wrap(results.Results, "load_data", storage.load_data)
    wrap(results.Results, "remove_result", storage.remove_result)
    wrap(results.Results, "save", storage.save)
    wrap(results.Results, "rm", storage.rm)
    publish.install()
