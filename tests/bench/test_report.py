"""Reports and plots of made-up results, for a GPU that is not here."""

import json
import math
from xml.etree import ElementTree

import pytest

from flopwatch.core.case import Case, Choice
from flopwatch.core.errors import UserError
from flopwatch.core.records import (
    CaseResult,
    Ceilings,
    DeviceInfo,
    GpuClocks,
    MachineInfo,
    Speedup,
    Work,
)
from flopwatch.report.bench import bench_json, bench_report
from flopwatch.report.document import Format, Table, as_markdown, as_text, show
from flopwatch.report.grid import Cell, Outcome
from flopwatch.report.plot import draw_figure, write_plot

MACHINE = MachineInfo("Linux", "x86_64", "3.11.7", "Some CPU", 2, 8 * 10**9)
NUMPY = DeviceInfo("numpy", cache=10**6, ceilings=Ceilings(1e10, {"float32": 1e11}))
GPU = DeviceInfo("cupy", gpu=True, model="A GPU", ceilings=Ceilings(1e12, {"float32": 1e13}))
SOFTWARE = DeviceInfo("vulkan", software=True)
MISSING = DeviceInfo("torch-mps", available=False, reason="not macOS; get a Mac")


def cell(device, size, seconds=None, *, benchmark="a.A.time_a", status="ok", **result):
    case = Case(benchmark, (repr(device.name), "'float32'", repr(size)), device.name)
    work = Work(flops=size, bytes=10 * size) if seconds else None
    return Cell(case, CaseResult(case.name, status, value=seconds, work=work, **result), device)


def outcome(*cells):
    return Outcome(MACHINE, tuple({c.device.name: c.device for c in cells}.values()), cells, False)


MIXED = outcome(
    cell(NUMPY, 10**6, 2e-3, error=1e-7),
    cell(NUMPY, 1000, 5e-7, error=3e-7),
    cell(GPU, 1000, 1e-5, device_seconds=2e-6, error=0.0),
    cell(GPU, 10**6, 2e-5, clocks=GpuClocks(900, 2000, ("power cap",))),
    cell(SOFTWARE, 1000, status="failed", reason="wrong <b>result</b>"),
    cell(SOFTWARE, 10**6, status="skipped", reason="too much work"),
    cell(MISSING, 1000, status="skipped", reason=MISSING.reason),
)


def test_the_table_and_its_notes():
    *_, missing, _, table, throttled, failed, skipped, wins, legend = bench_report(MIXED)
    assert table.header == ["", "size", "numpy", "cupy", "vulkan (software)"]
    assert table.rows == [
        ["time", "1,000", "[*] 500 ns", "10 µs", "FAILED"],
        ["", "1,000,000", "2 ms", "[*t] 20 µs", "skipped"],
        ["device time", "1,000", "", "2 µs", ""],
        ["rate", "1,000", "2 GFLOP/s", "100 MFLOP/s", ""],
        ["", "1,000,000", "500 MFLOP/s", "50 GFLOP/s", ""],
        ["of peak B/s", "1,000", "[c!] 200%", "<1%", ""],
        ["", "1,000,000", "50%", "50%", ""],
        ["error", "worst", "3.0e-07", "0", ""],
    ]
    assert missing == "Missing: torch-mps (not macOS). See flopwatch devices."
    assert throttled == "Throttled on cupy at 1,000,000: power cap, at 900 MHz"
    assert failed == "Failed on vulkan at 1,000: wrong <b>result</b>"
    assert skipped == "Skipped on vulkan at 1,000,000: too much work"
    assert wins == "Faster than numpy: cupy from 1,000,000."
    assert all(word in legend for word in ("fastest", "cache", "above", "throttled"))
    assert "<b>" not in as_markdown(bench_report(MIXED))


def test_facts_come_with_the_cpu_time(capsys):
    found = outcome(cell(NUMPY, 10, 1.0, cpu_seconds=2.0, facts={"sanity": 1.0002, "x": math.nan}))
    table = [block for block in bench_report(found) if isinstance(block, Table)][-1]
    assert ["CPU time", "10", "2 s"] in table.rows
    assert ["sanity", "10", "1.0002"] in table.rows
    show(Format.JSON, (), bench_json(found))
    assert json.loads(capsys.readouterr().out)["cases"][0]["facts"]["x"] is None


def test_shapes_sort_by_their_elements_and_other_sizes_stay_as_they_are():
    sizes = [(3, 40, 221, 193), "small", 5000]
    cases = [Case("a.A.time_a", ("'numpy'", "'uint8'", repr(size))) for size in sizes]
    cells = [Cell(case, CaseResult(case.name, "ok", value=1.0), NUMPY) for case in cases]
    assert outcome(*cells).grids()[0].sizes == ["'small'", "5,000", "3x40x221x193"]


def test_with_no_device_the_remedy_is_shown():
    assert "get a Mac" in as_text(bench_report(outcome(MIXED.cells[-1])))


def test_json_keeps_every_case():
    data = bench_json(MIXED)
    assert [case["status"] for case in data["cases"]] == ["ok"] * 4 + ["failed"] + ["skipped"] * 2
    first, last = data["cases"][0], data["cases"][-1]
    assert (first["flops_per_second"], first["bytes_per_second"]) == (5e8, 5e9)
    assert first["share"] == {
        "fraction": 0.5,
        "bound": "memory",
        "fits_in_cache": False,
        "above": False,
    }
    assert (last["seconds"], last["flops_per_second"], last["reason"]) == (
        None,
        None,
        MISSING.reason,
    )
    assert [(each["device"], each["start"]) for each in data["crossovers"]] == [("cupy", 10**6)]


def test_a_rate_plot_is_log_log_and_leaves_out_what_did_not_run():
    (axes,) = draw_figure(MIXED).axes
    assert (axes.get_xscale(), axes.get_yscale(), axes.get_ylabel()) == ("log", "log", "FLOP/s")
    assert [line.get_label() for line in axes.lines] == ["numpy", "cupy"]
    assert axes.lines[0].get_xydata().tolist() == [[1e3, 2e9], [1e6, 5e8]]


def test_a_plot_names_the_hardware():
    assert draw_figure(MIXED).get_suptitle() == "Some CPU, A GPU"


def test_read_back_shares_a_plot_with_its_twin():
    times = {"": (2.0, 0.5), "_readback": (3.0, 3.0)}
    cells = [
        cell(device, size, seconds if device is GPU else 1.0, benchmark=f"a.A.time_a{suffix}")
        for suffix, pair in times.items()
        for device in (NUMPY, GPU)
        for size, seconds in zip((10, 100), pair, strict=True)
    ]
    (axes,) = draw_figure(outcome(*cells)).axes
    assert [line.get_label() for line in axes.lines] == [
        "numpy",
        "cupy: beats numpy from 100",
        "numpy with read-back",
        "cupy with read-back: never beats numpy",
    ]


def test_a_name_stays_text_in_a_plot(tmp_path):
    odd = DeviceInfo("$\\frac{$ --> <script>")
    write_plot(outcome(cell(odd, 10, 1.0)), tmp_path / "plot.SVG")
    tags = {
        element.tag.rpartition("}")[2]
        for element in ElementTree.parse(tmp_path / "plot.SVG").iter()
    }
    assert "svg" in tags and "script" not in tags


def test_nothing_to_plot_is_an_error():
    with pytest.raises(UserError, match="nothing to plot"):
        draw_figure(outcome(MIXED.cells[-1]))


def rival(size, impl, seconds, baseline=(Choice(3, 1, "'eager'"),), **result):  # noqa: B008
    params = "'numpy'", "'float32'", repr(size), repr(impl)
    names = "device", "dtype", "size", "impl"
    case = Case(
        "a.A.time_a", params, "numpy", positions=(0,) * 4, param_names=names, baseline=baseline
    )
    return Cell(case, CaseResult(case.name, "ok", value=seconds, **result), NUMPY)


def test_implementations_share_one_table_and_one_plot():
    found = outcome(
        rival(10, "fused", 1e-6, error=1e-7, speedup=Speedup(2, 1.9, 2.1)),
        rival(10, "eager", 2e-6, error=0.0),
        rival((4, 5), "fused", 8e-6, speedup=Speedup(0.5, 0.45, 0.52)),
        rival((4, 5), "eager", 4e-6, error=0.0),
    )
    *_, table, unchecked, _ = bench_report(found)
    assert table.header == ["", "device", "dtype", "size", "eager", "fused", "speedup"]
    assert table.rows[:2] == [
        ["time", "numpy", "float32", "10", "2 µs", "1 µs", "2.00x (1.90 to 2.10)"],
        ["", "numpy", "float32", "4x5", "4 µs", "8 µs", "0.50x (0.45 to 0.52)"],
    ]
    assert unchecked.startswith("Unchecked (numpy float32 4x5 fused)")
    first = bench_json(found)["cases"][0]
    assert first["checked"] and first["speedup"] == {"ratio": 2, "low": 1.9, "high": 2.1}
    (axes,) = draw_figure(found).axes
    assert list(axes.containers[0][0].get_ydata()) == [2, 0.5]
    assert axes.get_ylabel() == "speedup over eager"


def test_a_further_axis_without_a_baseline_gives_one_table():
    cells = [rival(10, f"kind {n}", 1e-6, baseline=(), error=0.0) for n in range(23)]
    tables = [block for block in bench_report(outcome(*cells)) if isinstance(block, Table)]
    assert len(tables) == 2 and len(tables[1].rows) == 24
