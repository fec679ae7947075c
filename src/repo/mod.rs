//! The checkout and all that is stored beside it. Nothing here uses the network.

pub mod approval;
pub mod base_rules;
pub mod branch;
pub mod change;
pub mod config;
pub mod cursor;
pub mod files;
pub mod git;
pub mod history;
pub mod ledger_file;
pub mod merged;
pub mod plans;
pub mod pull_refs;
pub mod remotes;
pub mod rule_files;
pub mod scratch;
pub mod snapshot;
pub mod source_file;
pub mod spare;
pub mod store;
pub mod told;
pub mod toml_text;
pub mod tree;
pub mod user_config;
pub mod workspace;
