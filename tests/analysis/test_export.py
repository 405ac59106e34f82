import csv
import io

from asv_runner.statistics import compute_stats
from support.repo import Repo

from flopwatch.core.records import CaseResult


def test_every_value_is_a_row_and_every_parameter_a_column(stored):
    stored.listing({"time_a": {"param_names": ["value", "size"]}, "track_b": {"unit": "x"}})
    samples = [0.11, 0.13, 0.2]
    cases = [
        CaseResult("time_a('=é,\"', -1)", "ok", value=0.1 + 0.03, samples=samples),
        CaseResult("time_a('no', 2)", "failed", "broke"),
        CaseResult("track_b", "ok", value=1 / 3),
    ]
    stored.run(0, {case.name: case for case in cases})
    repo = Repo(stored.root)

    def rows(*flags):
        done = repo.flopwatch("export", "--results=results", *flags)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    timed, tracked = rows()
    stats = compute_stats(samples, 1)[1]
    assert (timed["param_value"], timed["size"], tracked["size"]) == ("'=é,\"", "-1", "")
    assert [float(timed[key]) for key in ("q25", "q75")] == [
        round(stats[k], 5) for k in ("q_25", "q_75")
    ]
    assert (float(tracked["value"]), tracked["unit"], tracked["q25"]) == (1 / 3, "x", "")
    assert (timed["commit"], timed["commit_date"]) == (stored.commit(0), "2023-11-14T22:13:20Z")
    assert [row["case"] for row in rows("-b", "track")] == ["track_b"]
    assert (
        "matches nothing"
        in repo.flopwatch("export", "--results=results", "-bnothing", status=2).stderr
    )
