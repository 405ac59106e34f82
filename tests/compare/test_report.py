from flopwatch.core.case import Case
from flopwatch.report.compare import show_comparison
from flopwatch.report.document import Format
from flopwatch.stats.verdicts import CaseVerdict, Comparison

FIGURES = {"low": 0.7, "high": 2.5, "base": 1e-3, "head": 2e-3, "pairs": 6}


def report(capsys, form, cases):
    show_comparison(Comparison("a" * 40, "b" * 40, False, "env", 0.02, False, tuple(cases)), form)
    return capsys.readouterr().out


def test_the_worst_comes_first_and_the_unchanged_are_only_counted(capsys):
    text = report(
        capsys,
        Format.TEXT,
        [
            CaseVerdict(Case("unchanged"), "same", ratio=1.0, **FIGURES),
            CaseVerdict(
                Case("gain"), "faster", ratio=0.8, base_error=1e-7, head_error=1e-6, **FIGURES
            ),
            CaseVerdict(Case("small"), "slower", fails_gate=True, ratio=1.1, **FIGURES),
            CaseVerdict(Case("large"), "slower", fails_gate=True, ratio=2.0, **FIGURES),
        ],
    )
    assert text.startswith("Fail: 2 slower, 1 faster, 1 same")
    assert text.index("large") < text.index("small") < text.index("gain")
    assert "faster, and less accurate" in text and "unchanged" not in text


def test_markdown_fits_a_pull_request_comment(capsys):
    cases = [
        CaseVerdict(Case(f"{i}" + "|" * 999), verdict, f"{i}" + "<" * 999, ratio=1.5, **FIGURES)
        for verdict in ("failed", "slower", "faster", "inconclusive", "new")
        for i in range(500)
    ]
    markdown = report(capsys, Format.MARKDOWN, cases)
    assert len(markdown) < 60_000 and "And 480 more" in markdown


def test_a_provisional_ratio_and_a_mishap_are_shown_without_a_verdict_of_change(capsys):
    few = {"base": 1e-3, "head": 1.5, "pairs": 1, "may_be_slower": True}
    cases = [
        CaseVerdict(Case("huge"), "inconclusive", ratio=1500, **few),
        CaseVerdict(Case("untried"), "inconclusive", may_be_slower=True),
        CaseVerdict(Case("flaky"), "same", "failed once", ratio=1.0, **FIGURES),
    ]
    text = report(capsys, Format.TEXT, cases)
    assert "1,500x" in text and "provisional, from 1 pair" in text and "failed once" in text
    assert "1 case had no pair" in text and "not ruled out in 2 cases" in text
    assert text.startswith("No verdict: 2 inconclusive, 1 same")


def test_markdown_keeps_the_end_of_a_long_reason(capsys):
    failed = CaseVerdict(Case("n" * 200), "failed", "x" * 400 + " expected", fails_gate=True)
    markdown = report(capsys, Format.MARKDOWN, [failed])
    assert "expected" in markdown and "n…" in markdown
