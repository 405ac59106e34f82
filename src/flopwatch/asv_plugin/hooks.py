"""Every place where the plugin attaches to asv."""

import functools
import os

from asv import environment, machine, results, runner, util
from asv.commands import compare, find, run

from flopwatch.asv_plugin import (
    building,
    commands,
    machines,
    processes,
    publish,
    running,
    storage,
)
from flopwatch.asv_plugin.local import LAUNCHER, host_variables
from flopwatch.asv_plugin.patch import wrap


@functools.cache
def install() -> None:
    wrap(run.Run, "run", commands.run)
    wrap(find.Find, "run", commands.find)
    wrap(run, "get_existing_hashes", commands.existing_hashes)
    wrap(machine.Machine, "load", machines.load)

    wrap(environment.Environment, "__init__", building.init)
    wrap(environment.Environment, "checkout_project", building.checkout_project)
    wrap(environment.Environment, "install_project", building.install_project)
    wrap(run, "skip_benchmarks", running.skip_benchmarks)

    os.environ.update(host_variables())
    runner.BENCHMARK_RUN_SCRIPT = LAUNCHER
    wrap(run, "run_benchmarks", running.run_benchmarks)
    wrap(find, "run_benchmarks", running.run_benchmarks)
    wrap(runner.Spawner, "run", processes.run_plain_case)
    util.subprocess = processes.guarded_subprocess()

    wrap(util, "write_json", storage.write_json)
    wrap(util, "load_json", storage.load_json)
    compare.load_json = util.load_json
    wrap(results.Results, "load", storage.load)
    wrap(results.Results, "load_data", storage.load_data)
    wrap(results.Results, "remove_result", storage.remove_result)
    wrap(results.Results, "save", storage.save)
    wrap(results.Results, "rm", storage.rm)
    publish.install()
