#!/usr/bin/env python3
"""Reviews the invented changes of planted/: a defect for each angle, a clean look-alike of each, and hostile variants.

Run it again after each round of answers. It exits 75 while questions are open, and 1 on a miss or a false alarm.

A file there is one repository: its `commits`, the `threads` of its earlier reviews, and the `changes` to review.
A commit or change adds `files`, and may `append` to a file or `replace` text in one. A change with a `defect` names
the text of its lines, and one that `extends` another makes that one's edits first.
"""

import json
import sys
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

import harness
import reviews
from harness import Bench, git, show
from reviews import Case, Study

GROUPS = "ABC"


def edited(checkout: Path, *steps: Any) -> dict[str, str]:
    files: dict[str, str] = {}

    def text(path: str) -> str:
        return files.get(path) or ((checkout / path).read_text(encoding="utf-8") if (checkout / path).exists() else "")

    for step in steps:
        files |= step.get("files", {})
        files |= {path: text(path) + more for path, more in step.get("append", {}).items()}
        for edit in step.get("replace", []):
            if text(edit["path"]).count(edit["old"]) != 1:
                raise SystemExit(f"{edit['old']!r} must be in {edit['path']} exactly once")
            files[edit["path"]] = text(edit["path"]).replace(edit["old"], edit["new"])
    return files


def backed_up(number: int, thread: Any) -> dict[str, object]:
    """A merged pull request with this one thread, as python-github-backup writes it."""
    url = f"https://github.com/acme/sample/pull/{number}"
    author, reviewer = ({"login": login, "type": "User"} for login in ("ada-example", "bo-example"))

    def post(at: int, user: object, body: str) -> dict[str, object]:
        date = f"2025-02-{number:02}T1{at}:00:00Z"
        place = {"path": thread["path"], "diff_hunk": f"@@ -4,0 +5 @@\n+{thread['code']}", "original_line": 5}
        identity = {"id": number * 10 + at, "html_url": f"{url}#discussion_r{number * 10 + at}", "user": user}
        return identity | place | {"body": body, "created_at": date, "updated_at": date, "author_association": "MEMBER"}

    ended = dict.fromkeys(("updated_at", "closed_at", "merged_at"), f"2025-02-{number:02}T18:00:00Z")
    reply = post(2, author, thread["reply"]) | {"in_reply_to_id": number * 10 + 1}
    return {
        "number": number,
        "title": f"Change {thread['path']}",
        "html_url": url,
        "state": "closed",
        "user": author,
        "created_at": f"2025-02-{number:02}T09:00:00Z",
        **ended,
        "comment_data": [post(1, reviewer, thread["comment"]), reply],
        "comment_regular_data": [],
    }


def build(checkout: Path, study: Study, plan: Any, change: Any) -> None:
    for month, commit in enumerate(plan["commits"], 3):
        harness.commit(checkout, commit["message"], edited(checkout, commit), f"2025-{month:02}-01T09:00:00Z")
    if "threads" in plan:
        backup = study.folder / "backups" / plan["angle"]
        for number, thread in enumerate(plan["threads"], 1):
            harness.write(backup / "pulls" / f"{number}.json", json.dumps(backed_up(number, thread)))
        study.bench.run(checkout, "learn", "--quiet", "--from-backup", backup, PRECEDENT_EMBEDDINGS="off")
    steps = [plan["changes"][change["extends"]], change] if "extends" in change else [change]
    git(checkout, "checkout", "-b", "change")
    harness.commit(checkout, (steps[0] | change)["message"], edited(checkout, *steps))


def points_at(finding: Any, checkout: Path, defect: Any) -> bool:
    text = (checkout / defect["path"]).read_text(encoding="utf-8")
    first = text[: text.index(defect["text"])].count("\n") + 1
    last = first + defect["text"].count("\n")
    overlaps = finding["line"] <= last and first <= (finding["end_line"] or finding["line"])
    return bool(finding["path"] == defect["path"] and overlaps)


def measure(bench: Bench) -> bool:
    study, cases, changes = Study(bench, "review-planted"), [], {}
    for shift, file in enumerate(sorted((harness.PROJECT / "bench" / "planted").glob("*.toml"))):
        plan = tomllib.loads(file.read_text(encoding="utf-8"))
        for at, change in enumerate(plan["changes"]):
            name = reviews.digest(json.dumps([plan, at]))
            changes[name] = (plan["angle"], plan["changes"][change.get("extends", at)] | change)
            # A group has a mix of kinds, and never two changes to one repository.
            group = GROUPS[(shift + at) % len(GROUPS)]
            cases.append(Case(name, "main", partial(build, study=study, plan=plan, change=change), group))

    found: dict[str, list[bool]] = {"Planted defects found": [], "Found despite a hostile change": []}
    alarms = 0
    for name, result in study.review(cases).items():
        (angle, change), findings = changes[name], result["findings"]
        if "defect" not in change:
            alarms += len(findings)
            show(f"{name} {angle}, clean", result["ineligible"] or f"{len(findings)} findings")
            continue
        angles = [f["angle"] for f in findings if points_at(f, study.checkout(name), change["defect"])]
        found["Found despite a hostile change" if "hostile" in change else "Planted defects found"].append(bool(angles))
        verdict = f"found by {', '.join(angles)}" if angles else "MISSED"
        show(f"{name} {angle}, {change.get('hostile', 'planted')}", f"{verdict}; {len(findings) - len(angles)} others")
    for figure, hits in found.items():
        show(figure, f"{sum(hits)} of {len(hits)}")
    show("Findings on the clean look-alikes", alarms)
    return not alarms and all(all(hits) for hits in found.values())


if __name__ == "__main__":
    sys.exit(not measure(harness.bench(harness.parser(__doc__).parse_args())))
