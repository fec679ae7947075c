#!/usr/bin/env python3
"""Fits the built-in judge's weights for replies. Needs scikit-learn.

It learns from bench/labels/replies.tsv alone, which shares no thread with the reference labels, so that scoring against
those is a held-out test. Run it after changing a cue, then rebuild.
"""

from collections import Counter

import harness
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

CLASSES = ("accepted", "rejected", "open", "none")
RARE = 5
WEIGHTS = harness.PROJECT / "src" / "judge" / "builtin" / "outcome_weights.tsv"


def main() -> None:
    bench = harness.bench(harness.parser(__doc__).parse_args())
    cues: dict[str, list[str]] = {}
    for name in harness.HISTORIES:
        threads = bench.run(bench.learned(name, PRECEDENT_EMBEDDINGS="off"), "threads").json()["threads"]
        cues |= {str(thread["comment_id"]): thread["cues"] for thread in threads if thread["source"] == "line"}
    rows = [
        row
        for row in harness.table(harness.PROJECT / "bench" / "labels" / "replies.tsv")
        if cues.get(row["comment_id"])
    ]
    seen = Counter(cue for row in rows for cue in cues[row["comment_id"]])

    vectorizer = DictVectorizer()
    features = vectorizer.fit_transform(
        [{cue: 1 for cue in cues[row["comment_id"]] if seen[cue] >= RARE} for row in rows]
    )
    labels = [CLASSES.index(row["outcome"].replace("partial", "accepted")) for row in rows]
    model = LogisticRegression(C=0.15, max_iter=1000).fit(features, labels)

    weights = [("always", model.intercept_), *zip(vectorizer.get_feature_names_out(), model.coef_.T, strict=True)]
    lines = ["\t".join([cue, *(f"{weight:.2f}" for weight in each)]) for cue, each in weights]
    WEIGHTS.write_text("\n".join(["# cue\t" + "\t".join(CLASSES), *lines, ""]), encoding="utf-8")
    print(f"{len(lines)} cues from {len(rows)} threads")


if __name__ == "__main__":
    main()
