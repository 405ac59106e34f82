import pytest
from markdown_it import MarkdownIt

from flopwatch.core import units
from flopwatch.report.document import Heading, Table, as_markdown, as_text

AWKWARD = ["<b>x</b>", "a|b", "`c`", "*d* _e_", "[f](g)", "# h", "it's &amp; é", "[red]i", "j\\|"]


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text(text):
    blocks = [Heading(text), text, Table([text], [[text]])]
    tokens = MarkdownIt("js-default", {"html": True}).parse(as_markdown(blocks))
    spans = [token.children for token in tokens if token.type == "inline"]
    assert [[(s.type, s.content) for s in span] for span in spans] == [[("text", text)]] * 4
    assert as_text(blocks).count(text) == 4


def test_nothing_controls_a_terminal_or_mentions_anyone():
    assert "\x1b" not in as_text(["\x1b[2J", Table(["a"], [["\x1b[2J"]])])
    assert "@x" not in as_markdown(["@x"])


def test_units():
    assert units.seconds(0.00099996) == "1 ms"
    assert units.seconds(2.5e-7) == "250 ns"
    assert units.metric(2.5e9, "FLOP/s") == "2.5 GFLOP/s"
    assert [units.change(ratio) for ratio in (1.05, 3.0, 1234)] == ["+5.0%", "3x", "1,230x"]
