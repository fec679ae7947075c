"""As much of GitHub's runner as the sample workflows and action.yml use. Anything else is refused, not skipped."""

import glob
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

PLACEHOLDER = "OWNER/precedent@v0"
Context = dict[str, Any]


def evaluate(expression: str, context: Context) -> Any:
    """`||`, `&&`, `==` and `!=` on names and strings, with no brackets. A name that is not set is empty."""
    for operator, stops_at in ((" || ", True), (" && ", False)):
        if operator in expression:
            values = [evaluate(part, context) for part in expression.split(operator)]
            return next((value for value in values if bool(value) == stops_at), values[-1])
    if compared := re.fullmatch(r"(.+) ([=!])= (.+)", expression):
        return (evaluate(compared[1], context) == evaluate(compared[3], context)) == (compared[2] == "=")
    if literal := re.fullmatch(r"'([^']*)'", expression):
        return literal[1]
    if expression == "always()":
        return True
    if not re.fullmatch(r"(github|inputs|steps|vars|secrets)(\.[\w-]+)+", expression):
        raise SystemExit(f"this runner cannot read `{expression}`")
    value: Any = context
    for name in expression.split("."):
        value = value.get(name, "") if value else ""
    return value


def expand(values: dict[str, Any], context: Context) -> dict[str, str]:
    def text(value: Any) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    def filled(value: Any) -> str:
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: text(evaluate(found[1], context)), text(value))

    return {name: filled(value) for name, value in values.items()}


@dataclass
class Job:
    """One run of a workflow's only job. `cache` outlasts it."""

    action: Path
    folder: Path
    remote: str
    context: Context
    env: dict[str, str]
    cache: dict[str, dict[str, bytes]]
    more_inputs: dict[str, str]
    failed: bool = False
    log: str = ""
    saved: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    sarif: str = ""
    outputs: dict[str, str] = field(default_factory=dict)

    def run(self, workflow: Path) -> "Job":
        # As on a hosted runner, each job starts empty at the same path.
        shutil.rmtree(self.folder, ignore_errors=True)
        self.checkout = self.folder / "checkout"
        self.checkout.mkdir(parents=True)
        (job,) = yaml.safe_load(workflow.read_text())["jobs"].values()
        self.steps(job["steps"], self.context, self.env | {"RUNNER_TEMP": str(self.folder / "temp")})
        return self

    def steps(self, steps: list[Any], context: Context, outer: dict[str, str]) -> Context:
        context = context | {"steps": {}}
        for step in steps:
            condition = step.get("if", "'yes'")
            if (self.failed and "always()" not in condition) or not evaluate(condition, context):
                continue
            env, given = outer | expand(step.get("env", {}), context), expand(step.get("with", {}), context)
            outputs = self.shell(step["run"], env) if "run" in step else self.use(step["uses"], given, env)
            context["steps"][step.get("id")] = {"outputs": outputs}
        return context

    def shell(self, script: str, env: dict[str, str]) -> dict[str, str]:
        if "${{" in script:
            raise SystemExit(f"an expression in a shell line: {script}")
        outputs = self.folder / "outputs"
        outputs.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.checkout,
            env=env | {"GITHUB_OUTPUT": str(outputs)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log += done.stdout
        self.failed |= done.returncode != 0
        return dict(line.split("=", 1) for line in outputs.read_text().splitlines())

    def use(self, name: str, given: dict[str, str], env: dict[str, str]) -> dict[str, str]:
        match name.partition("@")[0]:
            case _ if name == PLACEHOLDER:
                action = yaml.safe_load((self.action / "action.yml").read_text())
                defaults = {key: each.get("default", "") for key, each in action["inputs"].items()}
                context = self.context | {"inputs": expand(defaults, self.context) | given | self.more_inputs}
                ended = self.steps(action["runs"]["steps"], context, env | {"GITHUB_ACTION_PATH": str(self.action)})
                self.outputs = expand({key: each["value"] for key, each in action["outputs"].items()}, ended)
            case "actions/checkout":
                fetch = 'git fetch -q origin "$REF" && git checkout -q --detach FETCH_HEAD'
                script = 'git clone -q --no-local "$REMOTE" .' + (f" && {fetch}" if "ref" in given else "")
                self.shell(script, env | {"REMOTE": self.remote, "REF": given.get("ref", "")})
            case "actions/cache/save":
                files = [Path(found) for path in given["path"].splitlines() for found in glob.glob(path)]
                self.cache[given["key"]] = {str(file): file.read_bytes() for file in files if file.is_file()}
                self.saved.append(given["key"])
            case "actions/cache/restore":
                wanted = given.get("restore-keys", given["key"])
                for key in [key for key in self.cache if key.startswith(wanted)][-1:]:
                    for path, contents in self.cache[key].items():
                        os.makedirs(os.path.dirname(path), exist_ok=True)
                        Path(path).write_bytes(contents)
                        os.chmod(path, 0o755)
                        self.restored.append(os.path.basename(path))
                    return {"cache-hit": str(key == given["key"]).lower()}
            case "github/codeql-action/upload-sarif":
                self.sarif = Path(given["sarif_file"]).read_text()
            case _:
                raise SystemExit(f"this runner has no {name}")
        return {}
