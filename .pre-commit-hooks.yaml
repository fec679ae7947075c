- id: precedent
  name: precedent
  description: Run the lessons' checks on the staged lines. pre-commit builds precedent.
  entry: precedent check --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  # pre-commit hides what a hook prints when it passes, and a warning passes.
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: precedent-system
  name: precedent
  description: Run the lessons' checks on the staged lines, with the precedent on PATH.
  entry: precedent check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  verbose: true
  minimum_pre_commit_version: "3.2.0"
