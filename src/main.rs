//! precedent learns from a repository's pull-request reviews. ARCHITECTURE.md is the map of this code.

mod cli;
mod domain;
mod flows;
mod forge;
mod judge;
mod mcp;
mod repo;

fn main() -> std::process::ExitCode {
    cli::main()
}
