#!/usr/bin/env python3
"""Measures `precedent respond` on a pull request of 200 threads, with a fault or a kill at the push and at every reply.

The judge is scripted. Replies and commits are read back from the GitHub stand-in. It exits 1 on any miss.
"""

import itertools
import os
import shutil
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import harness
import review_posting
from harness import Bench, Run, StandIn, git, show
from review_posting import AUTHOR, READER, VIEWER, filler

# `partial` spoils only GraphQL, and no write goes that way.
FAULTS = (*(kind for kind in review_posting.FAULTS if kind != "partial"), "kill", "write_then_kill")
MISSES = ("lost", "twice", "wrong replies", "fixes missing", "writes with no fault", "runs that never ended well")
MOST_REQUESTS = 10
PER_FILE, SPACING = 10, 10
PUSH = "/push"
HOOK = """#!{python}
import http.client, os, signal
connection = http.client.HTTPConnection("{address}")
connection.request("POST", "{path}/{stage}")
if connection.getresponse().status != 200:
    {failure}
"""
# Once the push is stored it can no longer be refused, so the hook cuts the connection by ending its receive-pack.
FAILURES = {"pre-receive": "raise SystemExit(1)", "post-receive": "os.kill(os.getppid(), signal.SIGKILL)"}


@dataclass
class Saboteur:
    """Gives the first try of each write the next of its kinds of fault."""

    bench: Bench
    forge: StandIn
    kinds: Sequence[str]
    struck: dict[str, str] = field(default_factory=dict)
    fired: int = 0

    def next_kind(self) -> str:
        return self.kinds[len(self.struck) % len(self.kinds)]

    def kill(self) -> None:
        if pid := self.bench.running:
            os.kill(pid, signal.SIGKILL)
            self.fired += 1

    def lets_push(self, stage: str) -> bool:
        kind = self.next_kind()
        if PUSH in self.struck or kind.startswith("write_then") != (stage == "post-receive"):
            return True
        self.struck[PUSH] = kind
        if kind.endswith("kill"):
            self.kill()
        else:
            self.fired += 1
        return False

    @contextmanager
    def at_write(self, path: str) -> Iterator[bool]:
        """Around the passing on of a write. It yields whether to pass it on at all."""
        kind = "" if path in self.struck else self.struck.setdefault(path, self.next_kind())
        if kind in review_posting.FAULTS:
            self.forge.request("/_control/faults", {"rules": [{"kind": kind}]})
        yield kind != "kill"
        if kind.endswith("kill"):
            self.kill()
        self.fired += self.forge.take_stats()["faults_fired"]


@contextmanager
def proxy(saboteur: Saboteur) -> Iterator[StandIn]:
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: Any) -> None:
            pass

        def pass_on(self, body: bytes) -> tuple[int, list[tuple[str, str]], bytes] | None:
            with closing(HTTPConnection(urlsplit(saboteur.forge.base).netloc)) as forge, suppress(ConnectionError):
                forge.request(self.command, self.path, body, dict(self.headers))
                answer = forge.getresponse()
                return answer.status, answer.getheaders(), answer.read()
            return None

        def relay(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            answer: tuple[int, list[tuple[str, str]], bytes] | None
            if self.path.startswith(PUSH):
                answer = (200 if saboteur.lets_push(self.path.rpartition("/")[2]) else 502, [], b"")
            elif self.command == "GET" or self.path == "/api/graphql":
                answer = self.pass_on(body)
            else:
                with saboteur.at_write(self.path) as passes:
                    answer = self.pass_on(body) if passes else None
            if answer:
                with suppress(ConnectionError):
                    self.send_response_only(answer[0])
                    for name, value in (*answer[1], ("Connection", "close")):
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(answer[2])

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield StandIn(f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


def scripted(threads: int) -> list[dict[str, Any]]:
    """Every other comment is right, and has a fix."""
    comments = []
    for at in range(threads):
        unit, row = f"unit{at // PER_FILE}", at % PER_FILE * SPACING
        quote = f"{unit}_{row} = compute({row}, rate)"
        fix = "" if at % 2 else quote.replace("rate", "net_rate")
        comments.append({"tag": f"point{at}x", "path": f"shop/{unit}.py", "line": row + 1, "quote": quote, "fix": fix})
    return comments


@dataclass
class Trial:
    bench: Bench
    forge: StandIn
    author: Path
    origin: Path
    script: list[dict[str, Any]]

    def respond(self, through: StandIn, *flags: str) -> Run:
        env = review_posting.judge(self.bench, self.script) | {"PRECEDENT_TOKEN": f"token-{AUTHOR}"}
        command = ("respond", "1", "--max-wait", "0", "--quiet", *flags, *through.flags)
        return self.bench.run(self.author, *command, expect=(0, 1, 3, 4, -signal.SIGKILL), **env)

    def audit(self, head: str) -> Counter[str]:
        pages = (self.forge.rest(READER, f"pulls/1/comments?per_page=100&page={n}") for n in itertools.count(1))
        posts = [post for page in itertools.takewhile(bool, pages) for post in page]
        commits = git(self.origin, "rev-list", f"{head}..small").split()
        code = git(self.origin, "diff", head, "small")
        counts = Counter({"commits": len(commits)})
        for comment in self.script:
            thread = next(post["id"] for post in posts if comment["tag"] in post["body"])
            replies = [post["body"] for post in posts if post.get("in_reply_to_id") == thread]
            counts["lost"] += not replies
            counts["twice"] += len(replies) > 1
            counts["fixes missing"] += bool(comment["fix"]) and f"\n+{comment['fix']}\n" not in code
            for reply in replies:
                names_commit = any(commit[:7] in reply for commit in commits)
                counts["wrong replies"] += comment["tag"] not in reply or names_commit != bool(comment["fix"])
        return counts


@contextmanager
def opened(bench: Bench, threads: int) -> Iterator[Trial]:
    script, author = scripted(threads), review_posting.started(bench, "respond")
    paths = sorted({comment["path"] for comment in script})
    harness.commit(author, "Add the units", {path: filler(Path(path).stem, PER_FILE * SPACING) for path in paths})
    origin = author / ".git" / "forge" / "origin.git"
    git(author, "clone", "--bare", "--branch=main", ".", origin)
    git(author, "remote", "add", "origin", origin)
    for key, value in (("user.name", "Ada Example"), ("user.email", "ada@example.test"), ("commit.gpgsign", "false")):
        git(author, "config", key, value)
    with bench.stand_in("--git", origin) as forge:
        forge.rest(AUTHOR, "pulls", {"title": "Add the units", "head": "small", "base": "main"})
        comments = [{"path": c["path"], "line": c["line"], "body": f"The rate is wrong: {c['tag']}."} for c in script]
        # Only an approval may have no body, which would be one more item.
        forge.rest(VIEWER, "pulls/1/reviews", {"event": "APPROVE", "comments": comments})
        forge.take_stats()
        yield Trial(bench, forge, author, origin, script)
    shutil.rmtree(author)


def reading(bench: Bench, threads: int) -> bool:
    with opened(bench, threads) as trial:
        items = len(trial.respond(trial.forge, "--dry-run").json()["items"])
        requests: int = trial.forge.take_stats()["requests"]
    show(f"Requests to read {threads} threads", f"{requests}, for {items} items")
    return items == threads and requests <= MOST_REQUESTS


def faults(bench: Bench, threads: int, kinds: Sequence[str]) -> bool:
    with opened(bench, threads) as trial, proxy(saboteur := Saboteur(bench, trial.forge, kinds)) as through:
        for stage, failure in FAILURES.items():
            hook, address = trial.origin / "hooks" / stage, urlsplit(through.base).netloc
            text = HOOK.format(python=sys.executable, address=address, path=PUSH, stage=stage, failure=failure)
            harness.write(hook, text)
            hook.chmod(0o755)
        head, writes = git(trial.author, "rev-parse", "HEAD"), threads + 1
        runs = next((run for run in range(1, writes + 3) if trial.respond(through).code == 0), 0)
        # One more, which must add nothing.
        ended = trial.respond(through).code == 0 and runs > 0
        counts = trial.audit(head)
    counts.update({"writes with no fault": writes - saboteur.fired, "runs that never ended well": int(not ended)})
    figures = [f"{counts[name]} {name}" for name in ("commits", *MISSES) if counts[name] or name in MISSES[:2]]
    title = f"{kinds[0] if len(kinds) == 1 else 'The kinds by turns'} at each of {writes} writes"
    show(title, ", ".join([f"{saboteur.fired} faults", f"{runs} runs", *figures]))
    return counts["commits"] == 1 and not any(counts[miss] for miss in MISSES)


def main() -> None:
    options = harness.parser(__doc__)
    options.add_argument("--threads", type=int, default=200)
    options.add_argument(
        "--only", action="append", choices=("reading", *FAULTS, "mixed"), help="mixed gives each write the next kind"
    )
    args = options.parse_args()
    bench = harness.bench(args)
    met = [
        reading(bench, args.threads)
        if part == "reading"
        else faults(bench, args.threads, FAULTS if part == "mixed" else [part])
        for part in args.only or ("reading", *FAULTS)
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
