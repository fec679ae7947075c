"""The changes under review. Each changed text file gains a line with a mark, which shows whether a model saw it."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import git

MARK = re.compile(r"changed_\d{4}")
BUG_PATH, BUG_LINE, BUG_CODE = "src/totals.py", 2, "return sum(prices) / len(prices) + 1"
ODD_PATHS = ("with space.py", "naïve/日本語.py", 'quo"te.py', "tab\there.py", "-dash.py", "a b/c b/d.py")


@dataclass
class File:
    path: str
    before: bytes
    after: bytes

    @property
    def mark(self) -> str | None:
        found = MARK.search(self.after.decode("latin-1"))
        return found[0] if found else None


@dataclass
class Change:
    repository: Path
    files: list[File]
    diff: bytes


def source(path: str, number: int, note: str = "plain", encoding: str = "utf-8", newline: str = "\n") -> File:
    """Ten functions, five of which change."""

    def text(changed: bool) -> bytes:
        lines = []
        for step in range(10):
            lines += [f"def step_{number}_{step}(rows, limit):", "    kept = [row for row in rows if row.size < limit]"]
            if changed and step % 2:
                lines += [f"    kept.sort(key=lambda row: row.rank + {step})", f"    kept = kept[: limit * {number}]"]
            lines += ["    return kept", "", ""]
        lines += [f'changed_{number:04} = "{note}"'] if changed else []
        return "".join(line + newline for line in lines).encode(encoding)

    return File(path, text(False), text(True))


def cases() -> dict[str, list[File]]:
    """Every change has the file that the model finds fault with."""
    start = "def mean(prices):\n    "
    bug = File(BUG_PATH, f"{start}return 0\n".encode(), f"{start}{BUG_CODE}\n\n\nchanged_0000 = 0\n".encode())
    modules = [source(f"src/part_{number // 10}/module_{number}.py", number) for number in range(1, 300)]
    others = {
        "5 files": modules[:4],
        "300 files": modules,
        "Latin-1": [source("src/latin.py", 1, "café", encoding="latin-1")],
        "binary": [File("src/table.bin", bytes(range(256)), bytes(range(256)) * 2)],
        "CRLF": [source("src/windows.py", 1, newline="\r\n")],
        "odd paths": [source(path, number) for number, path in enumerate(ODD_PATHS, 1)],
    }
    return {name: [bug, *files] for name, files in others.items()}


def make(work: Path, files: list[File]) -> Change:
    """A repository in which the branch `change` is one commit ahead of `main`."""
    repository = Path(tempfile.mkdtemp(prefix="change-", dir=work))
    git(repository, "init", "--initial-branch", "main")
    for changed in (False, True):
        if changed:
            git(repository, "switch", "--create", "change")
        for file in files:
            (repository / file.path).parent.mkdir(parents=True, exist_ok=True)
            (repository / file.path).write_bytes(file.after if changed else file.before)
        git(repository, "-c", "core.autocrlf=false", "add", "--all")
        git(repository, "commit", "--message", "Sort the kept rows" if changed else "Start")
    diff = subprocess.run(["git", "diff", "main", "change"], cwd=repository, capture_output=True, check=True).stdout
    return Change(repository, files, diff)
