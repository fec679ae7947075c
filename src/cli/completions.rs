use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use super::Cli;
use super::output::Report;

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:\n  precedent completions bash > ~/.local/share/bash-completion/completions/precedent")]
pub struct CompletionsArgs {
    shell: Shell,
}

pub fn run(args: &CompletionsArgs) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "precedent", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    Report::new(script.clone(), json!({"script": script}))
}
