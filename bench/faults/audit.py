"""What counts as lost, written twice or left behind. Each function yields its complaints."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import git

LEDGER, VIEW = ".precedent/lessons.toml", ".agents/review-lessons.md"
RULE_FILES = ("CLAUDE.md", "REVIEW_CHECKLIST.md")
TEMPORARY = ".precedent-tmp-*"
Files = dict[str, str]


def files(repository: Path) -> Files:
    """All of the worktree, ignored or not, with the checkout's own path taken out."""
    names = (path.relative_to(repository) for path in repository.rglob("*") if path.is_file())
    texts = {str(name): (repository / name).read_text() for name in names if name.parts[0] != ".git"}
    return {name: text.replace(str(repository), "") for name, text in texts.items()}


def lessons(now: Files) -> dict[str, Any]:
    found: dict[str, Any] = tomllib.loads(now[LEDGER])["lessons"]
    return found


def between(before: Files, now: Files, after: Files) -> Iterator[str]:
    """A run that stops early has lost no line that a whole run keeps, and has none that a whole run would not write."""
    for name in before.keys() - {VIEW}:
        old, present, new = (Counter(state.get(name, "").splitlines()) for state in (before, now, after))
        yield from (f"{name} lost: {line}" for line in (old & new) - present)
        yield from (f"{name} gained: {line}" for line in present - (old | new))


def same(now: Files, after: Files) -> Iterator[str]:
    yield from (f"{name} differs" for name in sorted(now.keys() | after.keys()) if now.get(name) != after.get(name))


def rules_agree(now: Files) -> Iterator[str]:
    """Each approved rule is written once, and each written one is on record. The scene's all start with `Always`."""
    written = [line for name in RULE_FILES for line in now[name].splitlines() if "Always " in line]
    approved = [lesson["promoted"]["text"] for lesson in lessons(now).values() if "promoted" in lesson]
    yield from (f"not written once: {rule}" for rule in approved if sum(rule in line for line in written) != 1)
    yield from (f"not in the ledger: {line}" for line in written if not any(rule in line for rule in approved))


def strays(repository: Path, temporary: Path, worktrees: int = 1) -> Iterator[str]:
    """The lock files in the store's folder stay by design: only a live process holds them."""
    patterns = (TEMPORARY, "scratch-*", "*.lock", "*.corrupt", "imported-*", "approval-*")
    found = [path for pattern in patterns for path in repository.rglob(pattern)] + list(temporary.iterdir())
    yield from (f"left: {path}" for path in found if (path.parent.name, path.suffix) != ("precedent", ".lock"))
    if len(git(repository, "worktree", "list").splitlines()) != worktrees:
        yield "a worktree is left"
