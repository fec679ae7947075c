"""Each of the stand-in's faults at each request in turn. review_posting.py does the same for `review --post`."""

import itertools
from collections import Counter

from faults.disk import explained
from faults.scene import Stage
from harness import show
from review_posting import FAULTS

COMMANDS = ("learn", "promote --policy validated", "respond")
FOR_GOOD = 10_000


def run(stage: Stage) -> None:
    for name, count in itertools.product(stage.chosen(COMMANDS), (1, FOR_GOOD)):
        codes: Counter[int] = Counter()
        misses = 0
        for kind in FAULTS:
            for nth in itertools.count(1):
                with stage.trial(name) as trial:
                    trial.forge.request("/_control/faults", {"rules": [{"kind": kind, "nth": nth, "count": count}]})
                    ended = trial.checkout.run(trial.args)
                    if not trial.forge.take_stats()["faults_fired"]:
                        misses += stage.count(f"{name} with {kind}", [] if nth > 1 else ["it never fired"])
                        break
                    codes[ended.returncode] += 1
                    complaints = [*explained(ended, ""), *trial.stopped(ended.returncode), *trial.recovered(False)]
                    misses += stage.count(f"{name} with {kind} at request {nth}", complaints)
        exits = ", ".join(f"{times} exit {code}" for code, times in sorted(codes.items()))
        title = f"{len(FAULTS)} faults, {'once' if count == 1 else 'for good'}, under {name}"
        show(title, f"{codes.total()} trials, {exits}, {misses} misses")
