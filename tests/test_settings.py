import json

import pytest

from flopwatch.core.errors import UserError
from flopwatch.project.config import load_project


def load(folder, **keys):
    (folder / "asv.conf.json").write_text(json.dumps({"version": 1, "repo": ".", **keys}))
    return load_project(folder / "asv.conf.json")


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"flopwatch": {"requirement": "pins.txt"}}, "requirement`"),
        ({"flopwatch": {"install_timeout": -1}}, r"\$.install_timeout"),
        ({"flopwatch": {"better": {"[": "higher"}}}, '"better"'),
        (
            {"flopwatch": {"accepted": [{"commit": "a", "reason": "", "benchmarks": "("}]}},
            '"accepted"',
        ),
        ({"flopwach": {}}, "flopwach"),
        ({"Flopwatch": {}}, "Flopwatch"),
        ({"regressions_thresholds": {"(": 0.1}}, "regressions_thresholds"),
        ({"regressions_thresholds": {".*": "much"}}, "regressions_thresholds"),
        ({"regressions_thresholds": {".*": -1}}, "regressions_thresholds"),
        ({"regressions_first_commits": ["abc"]}, "regressions_first_commits"),
        ({"version": "1"}, '"version": 1'),
        ({"branches": "main"}, "branches"),
        ({"results_dir": None}, "results_dir"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, keys, named):
    with pytest.raises(UserError, match=named):
        load(tmp_path, **keys)


def test_what_asv_takes_is_taken(tmp_path):
    project = load(tmp_path, regressions_thresholds={"a": "0.1"}, branches=[None], other_tool=1)
    assert (project.regressions_thresholds, project.branches) == ({"a": 0.1}, ("HEAD",))
