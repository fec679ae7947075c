"""Drives the prompts of `promote` in a pseudo-terminal, on invented notes. Exits 1 if they misbehave."""

import argparse
import json
import os
import pty
import select
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DOWN, ENTER, INTERRUPT = "\x1b[B", "\r", "\x03"
POSTPONE, APPROVE, REWORD, REJECT, APPROVE_ALL = (DOWN * steps + ENTER for steps in range(5))
NOTES = (
    "Close every socket",
    "Name tests after bugs",
    "Keep money in cents",
    "Pin each dependency",
    "Sort imports first",
)
LOCAL_MODES = 3
# Only so that a hang ends.
PATIENCE_SECONDS = 120


class Terminal:
    def __init__(self, screen: int) -> None:
        self.screen, self.unread = screen, b""

    def expect(self, text: str) -> None:
        while text.encode() not in self.unread:
            if not select.select([self.screen], [], [], PATIENCE_SECONDS)[0]:
                raise SystemExit(f"{text!r} never came; the screen has {self.unread!r}")
            self.unread += os.read(self.screen, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def menu(self) -> None:
        self.expect("+++ b/CLAUDE.md")
        self.expect("esc to stop")

    def press(self, keys: str) -> None:
        # A prompt is drawn before it turns the terminal raw, and until then the driver would swallow Ctrl-C.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while termios.tcgetattr(self.screen)[LOCAL_MODES] & termios.ISIG:
            require(time.monotonic() < deadline, "the prompt waits for a key")
            time.sleep(0.005)
        os.write(self.screen, keys.encode())

    def choose(self, keys: str) -> None:
        self.menu()
        self.press(keys)


@contextmanager
def terminal(command: list[str], env: dict[str, str]) -> Iterator[Terminal]:
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (50, 120))
    process = subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=env, start_new_session=True)
    try:
        yield Terminal(screen)
        require(process.wait(PATIENCE_SECONDS) == 0, "it exits 0")
    finally:
        process.kill()
        os.close(screen)
        os.close(device)


def require(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"not so: {claim}")


def drive(binary: Path, folder: Path) -> None:
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "xterm", "PRECEDENT_JUDGE": "builtin"}
    precedent, rules = [str(binary), "-C", str(folder)], folder / "CLAUDE.md"
    subprocess.run(["git", "init", "--quiet", folder], check=True, env=env)
    rules.write_text("# Shop\n")
    for note in NOTES:
        subprocess.check_output([*precedent, "note", note, "--because", "invented"], env=env)
    listed = json.loads(subprocess.check_output([*precedent, "promote", "--json"], env=env))
    order = [proposal["rule"] for proposal in listed["proposals"]]

    with terminal([*precedent, "promote"], env) as user:
        user.menu()
        rules.write_text("# Shop\n\nEdited meanwhile.\n")
        user.press(APPROVE)
        user.expect("has changed since")
        user.choose(APPROVE)
        user.choose(REWORD)
        user.expect("Rule:")
        user.press(", always" + ENTER)
        user.choose(APPROVE)
        user.choose(REJECT)
        user.choose(POSTPONE)
        user.choose(INTERRUPT)
        user.expect("2 rules written, 1 rejected, 2 open")
    written = f"# Shop\n\nEdited meanwhile.\n\n## Rules for AI Agents\n\n- {order[0]}\n- {order[1]}, always\n"
    require(rules.read_text() == written, "the file has the other edit and the two rules")

    with terminal([*precedent, "promote"], env) as user:
        user.choose(APPROVE_ALL)
        user.expect("2 rules written, 0 rejected, 0 open")
    require(rules.read_text() == f"{written}- {order[3]}\n- {order[4]}\n", "only what was left open came back")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("binary", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        drive(options.parse_args().binary.resolve(), Path(folder))
    print("The prompts work in a terminal.")


if __name__ == "__main__":
    main()
