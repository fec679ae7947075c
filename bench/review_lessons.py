#!/usr/bin/env python3
"""Measures how many of the human reviewers' points `precedent review` makes with lessons, and how many without.

The cases are nvim-lspconfig's newest small pull requests that have a reviewer's line comment and whose first-reviewed
commit is in the clone, which needs the `refs/pull/*` heads. Lessons come from what was closed and said before the
earliest of them was opened. Run it again after each round of answers: it exits 75 while any are open.
"""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import harness
import reviews
from harness import git, show
from reviews import Case, Study, share

HISTORY = "nvim-lspconfig"
CASES = 15
MOST_LINES = 150
# The control comes first, so that a question which both arms ask goes to a model that has seen no lesson.
ARMS = ("control", "lessons")
LEARNED = (".precedent/lessons.toml", ".git/precedent/history.db", ".git/info/exclude")


@dataclass
class Reviewed:
    number: int
    opened: str
    base: str
    head: str
    points: list[dict[str, object]]


def login(post: Any) -> str | None:
    """None for a bot or a deleted account."""
    user = post.get("user") or {}
    return user.get("login") if user.get("type") == "User" else None


def as_first_reviewed(source: Path, pull: Any) -> Reviewed | None:
    comments = [c for c in pull["comment_data"] if login(c) not in (None, login(pull)) and not c.get("in_reply_to_id")]
    if not comments:
        return None
    head = min(comments, key=lambda comment: comment["created_at"])["original_commit_id"]
    fork = subprocess.run(["git", "merge-base", pull["base"]["sha"], head], cwd=source, capture_output=True, text=True)
    if fork.returncode:
        return None
    base = fork.stdout.strip()
    counts = re.findall(r"(\d+) (?:insertion|deletion)", git(source, "diff", "--shortstat", base, head, LC_ALL="C"))
    if not 0 < sum(map(int, counts)) <= MOST_LINES:
        return None
    points = [
        {"path": c["path"], "line": c.get("original_line"), "code": c["diff_hunk"].split("\n")[-4:], "text": c["body"]}
        for c in comments
        if c["original_commit_id"] == head
    ]
    return Reviewed(pull["number"], pull["created_at"], base, head, points)


def choose(source: Path, pulls: list[Any]) -> list[Reviewed]:
    chosen = []
    for pull in sorted(pulls, key=lambda pull: -pull["number"]):
        if reviewed := as_first_reviewed(source, pull):
            chosen.append(reviewed)
        if len(chosen) == CASES:
            return chosen
    raise SystemExit(f"Only {len(chosen)} pull requests fit. Fetch refs/pull/*/head into {source}.")


def write_earlier(backup: Path, pulls: list[Any], cutoff: str) -> None:
    for pull in pulls:
        if (pull.get("closed_at") or cutoff) < cutoff:
            said = {
                key: [comment for comment in pull[key] if comment["created_at"] < cutoff]
                for key in ("comment_data", "comment_regular_data")
            }
            harness.write(backup / "pulls" / f"{pull['number']}.json", json.dumps(pull | said))


def build(checkout: Path, source: Path, head: str, learned: Path | None) -> None:
    reviews.borrow(checkout, source, head)
    if learned:
        for path in LEARNED:
            (checkout / path).parent.mkdir(exist_ok=True)
            shutil.copy(learned / path, checkout / path)


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument(
        "--learned",
        type=Path,
        help="a repository where another judge has learned from WORK/review-lessons/earlier, which --prepare writes",
    )
    options.add_argument("--prepare", action="store_true", help="write that backup and a checkout as of then, and stop")
    args = options.parse_args()
    bench = harness.bench(args)
    source = bench.clones.get(HISTORY) or options.error(f"pass --clone {HISTORY}=PATH")
    study = Study(bench, "review-lessons")
    pulls = [json.loads(file.read_bytes()) for file in (bench.backup(HISTORY) / "pulls").glob("*.json")]
    chosen = choose(source, pulls)
    cutoff, earlier = min(pull.opened for pull in chosen), study.folder / "earlier"

    def as_of_cutoff(checkout: Path) -> None:
        write_earlier(earlier, pulls, cutoff)
        reviews.borrow(checkout, source, git(source, "rev-list", "-1", "--first-parent", f"--before={cutoff}", "HEAD"))

    def learn(checkout: Path) -> None:
        as_of_cutoff(checkout)
        bench.run(checkout, "learn", "--quiet", "--from-backup", earlier)

    if args.prepare:
        checkout = reviews.build_once(study.folder / "learning", as_of_cutoff)
        print(f"Run: precedent -C {checkout} learn --judge JUDGE --from-backup {earlier}\nThen pass it as --learned.")
        return
    learned = args.learned or reviews.build_once(study.folder / "learned", learn)
    results = study.review(
        [
            Case(f"{arm}/{pull.number}", pull.base, partial(build, source=source, head=pull.head, learned=known), arm)
            for pull in chosen
            for arm, known in zip(ARMS, (None, learned), strict=True)
        ]
    )
    points = {str(pull.number): pull.points for pull in chosen}
    made = {name: [(arm, f) for arm in ARMS for f in results[f"{arm}/{name}"]["findings"]] for name in points}
    pairs = study.match(points, {name: [finding for _, finding in made[name]] for name in points})
    if pairs is None:
        sys.exit(reviews.WAITING)
    show(f"Pull requests, with lessons from before {cutoff[:10]}", " ".join(sorted(points)))
    for arm, title in zip(ARMS, ("Without lessons", "With lessons"), strict=True):
        links = [(name, f, c) for name in pairs for f, c in pairs[name] if made[name][f][0] == arm]
        findings = sum(len(results[f"{arm}/{name}"]["findings"]) for name in points)
        found = len({(name, c) for name, _, c in links})
        show(f"{title}: reviewers' points made", share(found, sum(map(len, points.values()))))
        show(f"{title}: findings that make one", share(len({(name, f) for name, f, _ in links}), findings))


if __name__ == "__main__":
    main()
