"""What the plugin takes for granted in asv and asv_runner. A new version must pass this first."""

import inspect
import pkgutil
import subprocess
import sys

import pytest

# The leading parameters of each function that the plugin wraps or calls behind asv's back.
SIGNATURES = {
    "asv.commands.run:Run.run": "conf range_spec steps date_period bench",
    "asv.commands.find:Find.run": "conf range_spec bench",
    "asv.commands.run:get_existing_hashes": "results",
    "asv.commands.run:run_benchmarks": "benchmarks env results show_stderr quick profile "
    "extra_params record_samples append_samples run_rounds launch_method",
    "asv.commands.find:run_benchmarks": "benchmarks env results",
    "asv.commands.run:skip_benchmarks": "benchmarks env results",
    "asv.commands.run:iter_results_for_machine_and_hash": "results machine_name commit",
    "asv.commands.asv_profiling:Profile.run": "conf benchmark",
    "asv.commands.asv_profiling:run_benchmarks": "benchmarks env results",
    "asv.commands.continuous:results.get_filename": "machine commit_hash env_name",
    "asv.runner:Spawner.create_setup_cache": "self benchmark_id timeout params_str",
    "asv.commands.compare:load_json": "path",
    "asv.commands.show:load_json": "path",
    "asv.machine:Machine.load": "interactive force_interactive _path machine_name",
    "asv.environment:Environment.__init__": "self conf",
    "asv.environment:Environment.checkout_project": "self repo commit_hash",
    "asv.environment:Environment.install_project": "self conf repo commit_hash",
    "asv.environment:Environment._set_installed_commit_hash": "self commit_hash",
    "asv.runner:Spawner.run": "self name params_str profile_path result_file_name timeout cwd",
    "asv.runner:ForkServer.run": "self name",
    "asv.runner:BenchmarkResult": "result samples number errcode stderr profile",
    "asv.runner:_combine_profile_data": "datasets",
    "asv.runner:log_benchmark_result": "results benchmark show_stderr",
    "asv.util:write_json": "path data api_version compact",
    "asv.util:load_json": "path api_version js_comments",
    "asv.results:Results.load": "path machine_name",
    "asv.results:Results.load_data": "self result_dir",
    "asv.results:Results.remove_result": "self key",
    "asv.results:Results.save": "self result_dir",
    "asv.results:Results.rm": "self result_dir",
    "asv_runner.discovery:get_benchmark_from_name": "root name extra_params",
    "asv_runner.benchmarks._base:get_source_code": "items",
    "asv_runner.benchmarks.peakmem:get_maxrss": "",
    "asv_runner.benchmarks._base:_get_first_attr": "sources name default",
    "asv_runner._aux:update_sys_path": "root",
    "asv_runner._aux:set_cpu_affinity_from_params": "extra_params",
}


@pytest.mark.parametrize(("name", "expected"), SIGNATURES.items())
def test_signature(name, expected):
    found = list(inspect.signature(pkgutil.resolve_name(name)).parameters)
    assert found[: len(expected.split())] == expected.split()


def test_we_know_every_table_of_a_result():
    from asv.results import Results

    from flopwatch.asv_plugin.keeping import _TABLES

    tables = {name for name, value in vars(Results.unnamed()).items() if value == {}}
    assert tables - set(_TABLES) == {"_params", "_requirements", "_env_vars", "_stderr", "_errcode"}


def test_the_log_is_named_after_the_result_file(tmp_path):
    from asv.results import get_filename

    from flopwatch.store.log import log_path

    for environment in ("short", "long" * 40):
        expected = tmp_path / (get_filename("m", "0123456789", environment) + "l")
        assert log_path(tmp_path, "m", environment, "0123456789") == expected


def test_private_attributes_of_an_environment_and_a_benchmark():
    from asv.config import Config
    from asv.environment import ExistingEnvironment
    from asv_runner.benchmarks.time import TimeBenchmark

    env = vars(ExistingEnvironment(Config(), "same", {}, {}))
    wanted = "_path _build_root _repo_subdir _project _build_command _install_command"
    assert {*wanted.split(), "_default_benchmark_timeout"} <= set(env)
    benchmark = vars(TimeBenchmark("time_x", test_signature, [test_signature]))
    wanted = "_params _current_params _current_cache _skip_tuples _setups _teardowns _attr_sources"
    assert set(wanted.split()) <= set(benchmark)


def test_asv_starts_its_processes_through_our_stand_ins():
    script = """
from asv import runner, util
import flopwatch.asv_plugin
flopwatch.asv_plugin.setup()
print(type(util.check_output(["true"], return_popen=True)).__name__, runner.BENCHMARK_RUN_SCRIPT)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "_GuardedPopen" in output and "launcher.py" in output
