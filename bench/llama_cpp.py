#!/usr/bin/env python3
"""Runs `precedent learn` on the demo history against a real llama.cpp server, and says whether the protocol held.

Any small model will do. Its answers may be wrong; they must be asked for, delivered and counted correctly.
"""

import argparse
import json
import os
import shlex
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness import PROJECT, show

LOOPBACK = "127.0.0.1"
STARTUP_SECONDS = 120
QUESTION_SECONDS = 1800


@dataclass
class Exchange:
    request: Any
    status: int
    response: Any

    @property
    def finish(self) -> str:
        return str(self.response["choices"][0]["finish_reason"]) if self.status == 200 else f"HTTP {self.status}"

    def show(self) -> None:
        kind = self.request["response_format"].get("json_schema", {}).get("name", "no schema")
        tokens = [self.response.get("usage", {}).get(key) for key in ("prompt_tokens", "completion_tokens")]
        show(f"{kind}: tokens in / out, and why it ended", f"{tokens[0]} / {tokens[1]}, {self.finish}")

    def fits_schema(self) -> bool:
        try:
            answer = json.loads(self.response["choices"][0]["message"]["content"])
        except ValueError:
            return False
        return fits(answer, self.request["response_format"]["json_schema"]["schema"])


def fits(value: Any, schema: Any) -> bool:
    """Knows only the part of JSON Schema that precedent sends."""
    if "anyOf" in schema:
        return any(fits(value, option) for option in schema["anyOf"])
    if "enum" in schema:
        return value in schema["enum"]
    allowed = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return "object" in allowed and value.keys() == fields.keys() and all(fits(value[k], fields[k]) for k in value)
    if isinstance(value, list):
        return "array" in allowed and all(fits(item, schema["items"]) for item in value)
    names = {str: ["string"], bool: ["boolean"], int: ["integer", "number"], float: ["number"], type(None): ["null"]}
    return any(name in allowed for name in names[type(value)])


def call(port: int, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
    with closing(HTTPConnection(LOOPBACK, port, timeout=QUESTION_SECONDS)) as connection:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()


@contextmanager
def llama_server(args: argparse.Namespace, log: Path) -> Iterator[int]:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    command = [args.server, "--model", args.model, "--host", LOOPBACK, "--port", port, "--parallel", 1, "--seed", 1]
    command += ["--ctx-size", args.context, *shlex.split(args.server_flags)]
    with log.open("w") as output, subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while server.poll() is None and time.monotonic() < deadline:
                with suppress(ConnectionError):
                    if call(port, "GET", "/health")[0] == 200:
                        break
                time.sleep(0.2)
            else:
                raise SystemExit(f"llama-server did not start; check the model's path:\n{log.read_text()[-2000:]}")
            yield port
        finally:
            server.kill()


@contextmanager
def recorder(port: int, exchanges: list[Exchange]) -> Iterator[str]:
    """Passes each request on unchanged, and keeps it with its response."""

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            status, response = call(port, "POST", self.path, request)
            exchanges.append(Exchange(json.loads(request), status, json.loads(response)))
            exchanges[-1].show()
            self.send_response(status)
            self.send_header("Content-Length", str(len(response)))
            self.end_headers()
            self.wfile.write(response)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{relay.server_port}/v1"
        finally:
            relay.shutdown()


def learn(args: argparse.Namespace, work: Path, url: str) -> subprocess.CompletedProcess[str]:
    config, demo = work / "config.toml", work / "demo"
    config.write_text(f"[judges.openai]\ncontext = {args.context}\ntimeout = {QUESTION_SECONDS}\n")
    # Built from nothing, so that none of the user's keys or settings take part.
    env = {"PATH": os.environ["PATH"], "HOME": str(work), "PRECEDENT_EMBEDDINGS": "off"}
    env["PRECEDENT_CONFIG"] = str(config)
    subprocess.run([args.binary, "demo", demo], env=env, check=True, stdout=subprocess.DEVNULL)
    command = [args.binary, "-C", demo, "--json", "--quiet", "--judge", "openai", "--judge-url", url, "learn"]
    return subprocess.run([*command, "--from-backup", "review-history"], env=env, text=True, capture_output=True)


def report(run: subprocess.CompletedProcess[str], exchanges: list[Exchange]) -> bool:
    show("Exit code", run.returncode)
    print(run.stderr, end="")
    served = [each for each in exchanges if each.status == 200]
    finished = [each for each in served if each.finish == "stop"]
    used = json.loads(run.stdout or "{}").get("usage", {})
    checks = {
        "The server took every request": bool(served) and served == exchanges,
        "Every finished answer fits its schema": bool(finished) and all(each.fits_schema() for each in finished),
        "The output limit was obeyed": all(
            each.response["usage"]["completion_tokens"] <= each.request["max_tokens"] for each in served
        ),
        "precedent counted the tokens that the server did": [used.get("input_tokens"), used.get("output_tokens")]
        == [sum(each.response["usage"][key] for each in served) for key in ("prompt_tokens", "completion_tokens")],
        "The run ended done, or partly done if an answer was cut off": run.returncode
        in ((0, 4) if finished == served else (4,)),
    }
    for check, held in checks.items():
        show(check, "yes" if held else "NO")
    return all(checks.values())


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("server", type=Path, help="the llama-server program")
    options.add_argument("model", type=Path, help="an instruction-tuned model, as GGUF")
    options.add_argument("--binary", type=Path, default=PROJECT / "target" / "debug" / "precedent")
    options.add_argument("--context", type=int, default=8192, help="in tokens")
    options.add_argument("--server-flags", default="", help="more flags for llama-server, as one string")
    args = options.parse_args()
    exchanges: list[Exchange] = []
    with (
        tempfile.TemporaryDirectory(prefix="precedent-llama-") as work,
        llama_server(args, Path(work) / "server.log") as port,
        recorder(port, exchanges) as url,
    ):
        run = learn(args, Path(work), url)
    if not report(run, exchanges):
        raise SystemExit("The protocol did not hold.")
    print("The protocol held.")


if __name__ == "__main__":
    main()
