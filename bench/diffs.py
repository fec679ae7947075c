#!/usr/bin/env python3
"""Runs `precedent check --diff` on other projects' awkward diffs, and compares the added lines with a reference.

The reference is the expected parse beside the file where there is one, and else the totals of `git apply --numstat`.
"""

import json
import subprocess
from pathlib import Path

import harness
from harness import show

ADDED = 1


def expected_lines(reference: Path) -> list[int]:
    files = json.loads(reference.read_text(encoding="utf-8")) or []
    lines = [line for file in files for hunk in file["Hunks"] or [] for line in hunk["Lines"]]
    return sorted(line["LnumNew"] for line in lines if line["Type"] == ADDED and line["Content"].strip("\r"))


def added_by_git(repository: Path, diff: Path) -> int | None:
    """Without empty lines, which no check can match. None if git refuses the diff."""
    result = subprocess.run(["git", "apply", "--numstat", "-p0", diff], cwd=repository, capture_output=True)
    if result.returncode:
        result = subprocess.run(["git", "apply", "--numstat", diff], cwd=repository, capture_output=True)
    if result.returncode:
        return None
    counts = (row.split(b"\t")[0] for row in result.stdout.splitlines())
    empty = sum(row.rstrip(b"\r") == b"+" for row in diff.read_bytes().split(b"\n"))
    return sum(int(count) for count in counts if count.isdigit()) - empty


def main() -> None:
    bench = harness.bench(harness.parser(__doc__).parse_args())
    repository = bench.checkout("diffs")
    bench.run(repository, "note", "Every line", "--because", "to list added lines", "--forbid", ".")
    diffs = sorted((bench.shared / "data" / "diffs").rglob("*.diff"))
    agreed = 0
    for diff in diffs:
        result = bench.run(repository, "check", "--diff", diff, expect=(0, 1, 3)).json()
        lines = None if "error" in result else sorted(finding["line"] for finding in result["findings"])
        # git counts the target of a link as a line.
        links = sum(skip["reason"] == "symbolic link" for skip in result.get("skipped", []))
        count = None if lines is None else len(lines) + links
        reference = diff.with_suffix(".diff.json")
        by_git = added_by_git(repository, diff)
        agrees = lines == expected_lines(reference) if reference.exists() else count == by_git
        agreed += agrees
        paths = sorted({finding["path"] for finding in result.get("findings", [])})
        read = "refused" if count is None else f"{count} added lines in {paths}"
        show(f"{diff.parent.name}/{diff.name}", f"{'agrees' if agrees else f'DIFFERS (git: {by_git})'}: {read}")
    show("Diffs read as the reference reads them", f"{agreed} of {len(diffs)}")


if __name__ == "__main__":
    main()
