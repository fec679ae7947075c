"""A scripted OpenAI-compatible model on loopback. It reports one finding, in the form that each reviewer asks for."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import scripted_judge
from peers.changes import BUG_CODE, BUG_LINE, BUG_PATH

PROBLEM = "The mean is too high by one."
LARGEST_GROUP = 10
"""The most files that open-code-review allows in a group, which gives it the fewest requests."""
FAULTS = ("code that is not there", "a file that is not there", "prose for an answer", "a cut-off answer")


@dataclass
class Model:
    fault: str = ""
    base: str = ""
    requests: list[bytes] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    """Requests for any other address. The server is also the reviewers' proxy, and refuses them."""

    def finding(self) -> dict[str, Any]:
        finding = {"tag": PROBLEM, "problem": PROBLEM, "path": BUG_PATH, "line": BUG_LINE, "quote": BUG_CODE}
        if self.fault in FAULTS[:2]:
            finding |= {"line": 900, "quote": "return median(costs)"}
        if self.fault == FAULTS[1]:
            finding |= {"path": "src/absent.py"}
        return finding

    def choice(self, request: Any) -> dict[str, Any]:
        shown = "\n".join(text(message) for message in request["messages"])
        findings = [self.finding()] if BUG_CODE in shown else []
        if self.fault == FAULTS[2]:
            message: dict[str, Any] = {"content": "I had a look, and I have some thoughts about it."}
        elif "response_format" in request and "json_schema" in request["response_format"]:
            message = for_precedent(request["response_format"]["json_schema"]["name"], shown, findings)
        elif "key_issues_to_review" in shown:
            message = for_pr_agent(findings)
        else:
            message = for_open_code_review(request, shown, findings)
        ending = "tool_calls" if "tool_calls" in message else "stop"
        if self.fault == FAULTS[3]:
            ending = "length"
            holder, key = (
                (message["tool_calls"][0]["function"], "arguments") if "tool_calls" in message else (message, "content")
            )
            holder[key] = holder[key][: len(holder[key]) // 2]
        return {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": ending}


def text(message: Any) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def for_precedent(kind: str, shown: str, findings: list[Any]) -> dict[str, Any]:
    # The scripted judge reports only code that it is shown, and a bad anchor is not.
    shown += "".join(finding["quote"] for finding in findings)
    return {"content": json.dumps(scripted_judge.answer({"kind": kind, "input": shown}, findings))}


def for_pr_agent(findings: list[Any]) -> dict[str, Any]:
    lines = ["review:", "  estimated_effort_to_review_[1-5]: 2", "  relevant_tests: 'No'"]
    lines += ["  key_issues_to_review:" + ("" if findings else " []")]
    for finding in findings:
        lines += [f"    - relevant_file: {finding['path']}", "      issue_header: Possible Bug"]
        lines += [f"      issue_content: {finding['problem']}"]
        lines += [f"      {end}_line: {finding['line']}" for end in ("start", "end")]
    return {"content": "\n".join([*lines, "  security_concerns: 'No'"])}


def for_open_code_review(request: Any, shown: str, findings: list[Any]) -> dict[str, Any]:
    def call(name: str, **arguments: object) -> dict[str, Any]:
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"content": None, "tool_calls": [{"id": f"call_{name}", "type": "function", "function": function}]}

    tools = {tool["function"]["name"] for tool in request.get("tools", [])}
    if "code_comment" in tools:
        if findings and PROBLEM not in json.dumps(request["messages"]):
            comments = [{"path": f["path"], "content": f["problem"], "existing_code": f["quote"]} for f in findings]
            return call("code_comment", comments=[c | {"category": "bug", "severity": "high"} for c in comments])
        return call("task_done", state="DONE")
    if "approve_all_comments" in tools:
        return call("approve_all_comments")
    if "Group the following changed files" in shown:
        files = [int(index) for index in re.findall(r"^\[(\d+)\] ", shown, re.MULTILINE)]
        groups = [files[start : start + LARGEST_GROUP] for start in range(0, len(files), LARGEST_GROUP)]
        return {"content": json.dumps([{"label": f"from {group[0]}", "files": group} for group in groups])}
    # It is asked for a plan, or for the place of a comment, and has neither.
    return {"content": "{}"}


@contextmanager
def serve(fault: str = "") -> Iterator[Model]:
    model = Model(fault)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if self.path != "/v1/chat/completions":
                return self.refuse()
            body = self.rfile.read(int(self.headers["Content-Length"]))
            model.requests.append(body)
            request = json.loads(body)
            usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 50, "total_tokens": len(body) // 4 + 50}
            answer = {"id": "scripted", "object": "chat.completion", "created": 0, "model": request["model"]}
            data = json.dumps(answer | {"choices": [model.choice(request)], "usage": usage}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def refuse(self) -> None:
            model.strays.append(self.requestline)
            self.send_error(404)

        do_GET = do_CONNECT = refuse

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        model.base = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()
