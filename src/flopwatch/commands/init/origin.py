"""Find where this flopwatch came from, so that a runner can install the same. It is on no index."""

import importlib.metadata
import json
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from flopwatch.core.git import GitError, git


def public_url(url: str) -> str | None:
    """Return a remote's https address, without anything that could be a password."""
    found = re.fullmatch(r"(?:(?:https|ssh)://(?:[^/]*@)?|git@)([\w.-]+)(:\d+)?[:/]([^?#\s]+)", url)
    if not found:
        return None
    port = (found[2] or "") * url.startswith("https")
    return f"https://{found[1]}{port}/{quote(found[3], safe='/%+')}"


def remote_of(repo: Path) -> str | None:
    try:
        return public_url(git(repo, "config", "remote.origin.url"))
    except GitError:
        return None


def requirement(record: str | None) -> str | None:
    """Turn pip's direct_url.json into a line for pip, unless only this machine can reach it."""
    source = json.loads(record or "{}")
    url, commit = source.get("url", ""), source.get("vcs_info", {}).get("commit_id")
    address = public_url(url)
    if address and not commit:
        digest = source.get("archive_info", {}).get("hashes", {}).get("sha256")
        return f"flopwatch @ {address}" + f"#sha256={digest}" * bool(digest)
    if url.startswith("file:") and (clone := Path(unquote(urlsplit(url).path)) / ".git").exists():
        address = remote_of(clone.parent)
        commit = commit or (address and git(clone.parent, "rev-parse", "HEAD"))
    return f"flopwatch @ git+{address}@{commit}" if address else None


def own_requirement() -> str | None:
    return requirement(importlib.metadata.distribution("flopwatch").read_text("direct_url.json"))
