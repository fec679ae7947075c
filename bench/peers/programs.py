"""Installs the other programs at pinned versions, and measures a run that sees nothing of the user's environment."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

OPEN_CODE_REVIEW = "@alibaba-group/open-code-review@1.12.4"
PR_AGENT = ("pr-agent==0.49.0", "litellm==1.105.1")
ONNXRUNTIME = ("onnxruntime==1.32.0", "tokenizers==0.23.3")
TIMEOUT_SECONDS = 150


@dataclass
class Usage:
    code: int
    stdout: str
    stderr: str
    cpu_seconds: float
    seconds: float
    peak_mb: float


def open_code_review(work: Path) -> Path:
    """The native program. Its Node launcher checks for updates, and would add to its time and memory."""
    folder = work / "ocr"
    if not folder.exists():
        flags = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
        subprocess.run(["npm", "install", "--prefix", folder, *flags, OPEN_CODE_REVIEW], check=True)
    return next(folder.glob("node_modules/@alibaba-group/ocr-*/bin/opencodereview"))


def python(work: Path, packages: Sequence[str]) -> Path:
    """Python 3.12 with the packages, in an environment of their own."""
    base, folder = work / "python", work / packages[0].replace("==", "-")
    if not base.exists():
        create = ("create", "--yes", "--quiet", "--root-prefix", work / "mamba", "--prefix", base)
        subprocess.run(["micromamba", *map(str, create), "-c", "conda-forge", "python=3.12", "uv"], check=True)
    uv, program = base / "bin" / "uv", folder / "bin" / "python"
    if not folder.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", base / "bin" / "python", folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", program, *packages], check=True)
    return program


def measure(command: Sequence[str | Path], folder: Path, env: Mapping[str, str], stdin: bytes = b"") -> Usage:
    """GNU time gives the peak memory, as a direct child's would start from that of this script."""
    with tempfile.TemporaryDirectory() as scratch:
        home, peak, given, out, err = (Path(scratch, name) for name in ("home", "peak", "in", "out", "err"))
        home.mkdir()
        given.write_bytes(stdin)
        sealed = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **env}
        timed: list[str | Path] = ["time", "-q", "-f", "%M", "-o", peak, "timeout", str(TIMEOUT_SECONDS), *command]
        with given.open("rb") as source, out.open("wb") as stdout, err.open("wb") as stderr:
            began = time.monotonic()
            process = subprocess.Popen(timed, cwd=folder, env=sealed, stdin=source, stdout=stdout, stderr=stderr)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        printed, logged = (file.read_text(encoding="utf-8", errors="replace") for file in (out, err))
        cpu = usage.ru_utime + usage.ru_stime
        return Usage(process.returncode, printed, logged, cpu, seconds, int(peak.read_text()) / 1024)
