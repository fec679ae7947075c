"""A real disk, a small tmpfs, that is nearly full or read-only. It holds the checkout and the temporary folder."""

import itertools
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faults import audit
from faults.scene import ON_A_PULL, Ended, Stage
from harness import show

PAGE = 4096
MOST_PAGES = 4096
# How SQLite and git say it.
OTHER_WORDS = ("disk is full", "Out of diskspace", "couldn't write", "unable to write")


@contextmanager
def mounted(stage: Stage) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=stage.bench.work) as disk:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
        try:
            yield Path(disk)
        finally:
            subprocess.run(["umount", disk], check=True)


@contextmanager
def filled(disk: Path, free_pages: int) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=disk) as ballast:
        room = os.statvfs(disk)
        os.posix_fallocate(ballast.fileno(), 0, room.f_bavail * room.f_frsize - free_pages * PAGE)
        yield


@contextmanager
def frozen(disk: Path) -> Iterator[None]:
    subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["mount", "-o", "remount,bind,rw", disk], check=True)


def explained(ended: Ended, *causes: str) -> Iterator[str]:
    is_named = "hint: " in ended.stderr and any(cause in ended.stderr for cause in causes)
    if ended.returncode and not (ended.returncode in (1, 3, 4) and is_named):
        yield f"exit code {ended.returncode}: {ended.stderr[-500:]}"


def readers(stage: Stage, disk: Path, title: str, is_full: bool) -> None:
    """Each must print what it prints on a sound disk."""
    commands = [
        *(("lessons",), ("why", stage.learned[0]), ("threads",), ("search", "root"), ("check",), ("verify",)),
        *(("review",), ("promote", "--dry-run"), ("promote", "--plan"), ("doctor", "--offline")),
    ]
    misses = 0
    with stage.copy(stage.template.path, disk) as checkout:
        if not is_full:
            checkout.temporary = stage.bench.work
        with filled(disk, 0) if is_full else frozen(disk):
            ends = [checkout.run(command) for command in commands]
        for command, ended in zip(commands, ends, strict=True):
            calm = checkout.run(command)
            is_same = (ended.returncode, ended.stdout) == (calm.returncode, calm.stdout) and calm.returncode < 2
            misses += stage.count(f"{command[0]} on {title}", [] if is_same else [ended.stderr or ended.stdout])
    show(f"Reading on {title}", f"{len(commands)} commands, {misses} misses")


def next_degree(codes: dict[int, int]) -> int | None:
    """Twice the room until the command goes through. Then halfway between any two degrees that ended differently."""
    tried = sorted(codes)
    if 0 not in codes.values():
        return pages if (pages := max(1, 2 * tried[-1]) if tried else 0) <= MOST_PAGES else None
    gaps = (pair for pair in itertools.pairwise(tried) if pair[1] - pair[0] > 1 and codes[pair[0]] != codes[pair[1]])
    return next((sum(pair) // 2 for pair in gaps), None)


def full(stage: Stage) -> None:
    with mounted(stage) as disk:
        readers(stage, disk, "a full disk", is_full=True)
        for name in stage.chosen((*stage.jobs, *ON_A_PULL)):
            codes: dict[int, int] = {}
            misses = 0
            while (pages := next_degree(codes)) is not None:
                with stage.trial(name, disk) as trial:
                    with filled(disk, pages):
                        ended = trial.checkout.run(trial.args)
                    codes[pages] = ended.returncode
                    complaints = [*explained(ended, "No space", *OTHER_WORDS), *trial.stopped(ended.returncode)]
                    complaints += trial.recovered(detour=len(codes) % 2 == 0)
                    misses += stage.count(f"{name} with {pages * PAGE} bytes free", complaints)
            is_fair = codes[0] and 0 in codes.values()
            misses += stage.count(name, [] if is_fair else ["it never failed, or never went through"])
            exits = ", ".join(f"{times} exit {code}" for code, times in sorted(Counter(codes.values()).items()))
            show(f"A full disk under {name}", f"{len(codes)} degrees, {exits}, {misses} misses")


def read_only(stage: Stage) -> None:
    with mounted(stage) as disk:
        readers(stage, disk, "a read-only disk", is_full=False)
        names, misses = (*stage.jobs, *ON_A_PULL), 0
        for name in names:
            with stage.trial(name, disk) as trial:
                before = audit.files(trial.checkout.path)
                with frozen(disk):
                    ended = trial.checkout.run(trial.args)
                complaints = [*explained(ended, "Read-only file system"), *trial.stopped(ended.returncode)]
                complaints += [] if ended.returncode else ["it did not fail"]
                complaints += [*audit.same(audit.files(trial.checkout.path), before), *trial.recovered(detour=False)]
                misses += stage.count(f"{name} on a read-only disk", complaints)
        show("Writing on a read-only disk", f"{len(names)} commands, {misses} misses")
