"""What the plugin writes, read back."""

from support.repo import ADD

from flopwatch.store.reader import read_history

CASE = f"{ADD}('numpy', 'float32', 10)"


def test_each_run_counts_once_and_asv_rm_hides_it(repo):
    def purposes():
        history = read_history(repo.results, repo.path)
        assert history.reading.left_out == ()
        found = [s.points["run"] for s in history.series if s.case.name == CASE]
        return [history.runs[run].purpose for runs in found for run in runs]

    repo.asv("run", "HEAD^!", "--quick")
    assert purposes() == ["quick"]
    repo.asv("run", "HEAD^!")
    assert purposes() == ["quick", "history"]
    repo.asv("rm", "-y", f"benchmark={ADD}")
    assert purposes() == []
