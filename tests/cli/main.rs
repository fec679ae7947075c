//! Runs the real binary in a sealed environment. Every repository, person and comment here is invented.
#![cfg(unix)]

mod backups;
mod bad_input;
mod checks;
mod commands;
mod corrections;
mod diffs;
mod embeddings;
mod faults;
mod gitea;
mod gitea_resolution;
mod host;
mod hostile_text;
mod lessons;
mod mining;
mod model_lessons;
mod outcomes;
mod promote;
mod promote_triaged;
mod promote_validated;
mod reactions;
mod resolution;
mod respond_faults;
mod respond_fixes;
mod respond_health;
mod respond_triage;
mod review_local;
mod review_model;
mod review_posting;
mod sharing;
mod story;
mod support;
mod sync;
mod verify;
mod view;
mod worktrees;
