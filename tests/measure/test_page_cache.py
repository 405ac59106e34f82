from flopwatch.measure.page_cache import move_in_memory, share_libraries


def install(environment, **libraries):
    site = environment / "lib/python3.11/site-packages"
    (site / "pkg-1.dist-info").mkdir(parents=True)
    for name, content in libraries.items():
        (site / f"{name}.so").write_text(content)
    record = "".join(f"{name}.so,,\n" for name in libraries if name != "unrecorded")
    (site / "pkg-1.dist-info/RECORD").write_text(record)
    return site


def test_only_identical_installed_libraries_become_one_file(tmp_path):
    base = install(tmp_path / "base", same="1", changed="2", unrecorded="3")
    head = install(tmp_path / "head", same="1", changed="4", unrecorded="3", added="5")

    unshared = share_libraries(tmp_path / "base", tmp_path / "head")
    move_in_memory(unshared)

    assert set(unshared) == {base / "changed.so", head / "changed.so", head / "added.so"}
    assert [p.name for p in base.glob("*.so") if p.samefile(head / p.name)] == ["same.so"]
    assert (head / "changed.so").read_text() == "4"
