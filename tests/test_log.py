from flopwatch.store import log
from flopwatch.store.entries import BuildFailure, Removal


def test_a_torn_line_and_a_newer_format_cost_only_themselves(tmp_path):
    entries = [Removal(machine="m", environment="e", commit="c" * 40, time=t) for t in (2, 1)]
    path = log.log_path(tmp_path, "m", "e", "c" * 40)
    log.write(tmp_path, entries[0])
    whole = path.read_bytes()
    path.write_bytes(whole + whole.replace(b'"format":1', b'"format":99') + whole[:40])
    log.write(tmp_path, entries[1])

    found = log.read(path)

    assert found.entries == (entries[1], entries[0])
    assert "line 2: format 99" in found.problems[0] and "line 3" in found.problems[1]


def test_half_a_character_does_not_cost_the_entry(tmp_path):
    entry = BuildFailure(
        machine="m", environment="e", commit="c", reason="a\udcff /root", retry=False
    )
    log.append(tmp_path, entry)
    assert log.read(log.log_path(tmp_path, "m", "e", "c")).entries[0].reason == "a? ~"
