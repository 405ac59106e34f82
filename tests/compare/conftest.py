import json

import pytest


@pytest.fixture
def verdicts(repo):
    """Run `flopwatch compare`. Return its cases by name, and the whole report."""

    def compare(*args, status, where=repo, **options):
        done = where.flopwatch("compare", *args, "--format", "json", status=status, **options)
        report = json.loads(done.stdout)
        return {case["name"]: case for case in report["cases"]}, report

    return compare
