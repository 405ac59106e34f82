"""Put a new site in the place of an old one, so that a failure at any point leaves one whole.

Everything but the page and the feed is in a folder named after its content. The new folder goes
in beside the old, and replacing index.html switches from one to the other. The target itself
never moves, so neither does a `.git` in it, and `asv preview` keeps serving it.
"""

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flopwatch.core.errors import UserError
from flopwatch.core.files import write_atomically

FEED = "regressions.xml"  # asv's name, so that subscriptions carry on
FOLDER_MARK = "@FOLDER@"

_KEPT = {".git", "CNAME", ".nojekyll", ".DS_Store"}
_DRAFT = ".flopwatch-draft"
_OWN = re.compile(rf"flopwatch-[0-9a-f]{{12}}|{_DRAFT}|\.(index\.html|{FEED})\.\d+\.tmp")
_ASV = re.compile(
    r"(asv|asv_ui|graphdisplay|regressions|summarygrid|summarylist)\.(js|css)"
    r"|jquery\.flot\.axislabels\.js|swallow\.(ico|png)|(index|error)\.html"
    r"|(index|info|regressions)\.json|regressions\.xml|graphs/.*\.json|vendor/.*\.(js|css)",
    re.DOTALL,
)


def _old_site(target: Path) -> list[Path]:
    """List what an earlier site left in `target`, and refuse to go on if there is more."""
    names = sorted({path.name for path in target.iterdir()} - _KEPT)
    index = target / "index.html"
    page = index.read_bytes() if index.is_file() else b""
    ours = b'<meta name="generator" content="flopwatch">' in page
    from_asv = (target / "asv.js").is_file() and (ours or not page or b"asv.js" in page)

    def known(name: str) -> bool:
        if _OWN.fullmatch(name) or (ours and name in ("index.html", FEED)):
            return True
        path = target / name
        if from_asv and name in ("graphs", "vendor") and path.is_dir():
            files = (file for file in path.rglob("*") if not file.is_dir())
            return all(_ASV.fullmatch(str(file.relative_to(target))) for file in files)
        return from_asv and bool(_ASV.fullmatch(name))

    foreign = [name for name in names if not known(name)]
    if foreign:
        shown = ", ".join(foreign[:5]) + ", ..." * (len(foreign) > 5)
        raise UserError(
            f"{target} holds files that are no part of an earlier site ({shown}); "
            "publish to another folder, or move them away"
        )
    # asv.js marks the others as asv's, so it is the last to go.
    return [target / name for name in sorted(names, key=lambda name: name == "asv.js")]


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def draft_in(target: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, with index.html and the feed among the rest. Then swap."""
    try:
        target.mkdir(parents=True, exist_ok=True)
    except FileExistsError, NotADirectoryError:
        raise UserError(f"the site needs a folder, and a file is in the way of {target}") from None
    draft = target / _DRAFT
    lock = os.open(target, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        old = _old_site(target)
        _remove(draft)
        draft.mkdir()
        try:
            yield draft
            current = _swap(draft, target)
        finally:
            _remove(draft)
        for path in old:
            if path.name not in current:
                _remove(path)
    finally:
        os.close(lock)


def _swap(draft: Path, target: Path) -> set[str]:
    """Return the names that make up the new site."""
    files = sorted(path for path in draft.rglob("*") if path.is_file())
    digest = hashlib.sha256()
    for path in files:
        digest.update(path.read_bytes())
    folder = f"flopwatch-{digest.hexdigest()[:12]}"
    for path in files:
        if path.name not in ("index.html", FEED):
            moved = target / folder / path.relative_to(draft)
            moved.parent.mkdir(exist_ok=True)
            path.replace(moved)
    page = (draft / "index.html").read_bytes().replace(FOLDER_MARK.encode(), folder.encode())
    write_atomically(target / "index.html", page)
    write_atomically(target / FEED, (draft / FEED).read_bytes())
    return {folder, "index.html", FEED}
