"""What flopwatch takes for granted in asv and asv_runner. A new version must pass this first."""

import inspect
import pkgutil
import subprocess
import sys

import pytest

from flopwatch.asv_plugin.patches import FUNCTIONS, VALUES

# The leading parameters of each function that the plugin replaces.
PATCHED = {
    "asv.commands.run:Run.run": "conf range_spec steps date_period bench attribute parallel "
    "show_stderr quick profile env_spec set_commit_hash dry_run machine _machine_file "
    "skip_successful skip_failed skip_existing_commits record_samples append_samples pull "
    "interleave_rounds launch_method durations _returns",
    "asv.commands.continuous:Continuous.run": "conf branch base factor split only_changed sort "
    "use_stats show_stderr bench attribute machine env_spec record_samples append_samples quick",
    "asv.commands.find:Find.run": "conf range_spec bench invert show_stderr parallel machine "
    "env_spec _machine_file launch_method skip_save",
    "asv.commands.compare:Compare.print_table": "conf hash_1 hash_2 factor split resultset_1 "
    "resultset_2 machine only_changed sort use_stats env_names commit_names",
    "asv.commands.publish:Publish.run": "conf range_spec pull",
    "asv.commands.asv_profiling:Profile.run": "conf benchmark",
    "asv.commands.asv_profiling:run_benchmarks": "benchmarks env results",
    "asv.environment:get_env_name": "tool_name python requirements tagged_env_vars build",
    "asv.environment:Environment.__init__": "self conf",
    "asv.environment:Environment.install_project": "self conf repo commit_hash",
    "asv.util:write_json": "path data api_version compact",
    "asv.util:load_json": "path api_version js_comments",
    "asv.commands.compare:load_json": "path",
    "asv.commands.show:load_json": "path",
    "asv.results:Results.load": "path machine_name",
    "asv.results:Results.remove_result": "self key",
    "asv.results:Results.save": "self result_dir",
    "asv.results:Results.rm": "self result_dir",
}
# The same for those that are called behind asv's back.
CALLED = {
    "asv.environment:Environment._install_project": "self repo commit_hash build_dir",
    "asv.environment:Environment._interpolate_and_run_commands": "self commands default_cwd "
    "extra_env",
    "asv.environment:iter_matrix": "environment_type pythons conf",
    "asv.environment:get_environments": "conf env_specifiers verbose",
    "asv.environment:Environment._set_installed_commit_hash": "self commit_hash",
    "asv.environment:Environment._set_build_dirs": "self build_dir cache_dir",
    "asv.build_cache:BuildCache._cleanup_build_cache": "self",
    "asv.build_cache:BuildCache._get_cache_dir": "self commit_hash",
    "asv.commands.run:Run.format_durations": "durations num_durations",
    "asv.commands.find:draw_graph": "lo mid hi total",
    "asv.commands.compare:unroll_result": "benchmark_name params values",
    "asv.runner:BenchmarkResult": "result samples number errcode stderr profile",
    "asv.runner:log_benchmark_result": "results benchmark show_stderr",
    "asv_runner.discovery:get_benchmark_from_name": "root name extra_params",
    "asv_runner.discovery:update_sys_path": "root",
    "asv_runner.statistics:compute_stats": "samples number",
    "asv_runner.benchmarks._base:get_source_code": "items",
    "asv_runner.benchmarks._base:code_fingerprint": "code",
    "asv_runner.benchmarks._base:_get_first_attr": "sources name default",
    "asv_runner.benchmarks._base:Benchmark._build_params": "self",
    "asv_runner.benchmarks.time:TimeBenchmark._load_vars": "self",
    "asv_runner.benchmarks.time:TimeBenchmark._get_timer": "self param",
    "asv_runner.benchmarks.time:TimeBenchmark._get_interleaved_timer": "self param",
    "asv_runner.benchmarks.peakmem:get_maxrss": "",
    "asv_runner._aux:set_cpu_affinity_from_params": "extra_params",
}


@pytest.mark.parametrize("name", [*FUNCTIONS, *CALLED])
def test_signature(name):
    expected = (PATCHED | CALLED)[name].split()
    assert (
        list(inspect.signature(pkgutil.resolve_name(name)).parameters)[: len(expected)] == expected
    )


def test_asv_starts_its_processes_through_our_stand_ins():
    script = """
from asv import runner, util
assert runner.BENCHMARK_RUN_SCRIPT.endswith("benchmark.py")
import flopwatch.asv_plugin
flopwatch.asv_plugin.setup()
print(type(util.check_output(["true"], return_popen=True)).__name__, runner.BENCHMARK_RUN_SCRIPT)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "_GuardedPopen" in output and "launcher.py" in output
    assert set(VALUES) == {"asv.runner:BENCHMARK_RUN_SCRIPT", "asv.util:subprocess"}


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
    wanted = "_path _build_root _repo_subdir _project _build_command _install_command _is_setup"
    assert {*wanted.split(), "_default_benchmark_timeout", "_global_env_vars"} <= set(env)
    assert env["_cache"]._cache_size == 2
    benchmark = TimeBenchmark("time_x", test_signature, [test_signature])
    wanted = "_params _current_params _current_cache _skip_tuples _setups _teardowns _attr_sources"
    assert {*wanted.split(), "min_run_count"} <= set(vars(benchmark))
    assert benchmark._setup_isolates_timed_calls
