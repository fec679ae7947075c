use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use serde_json::json;

use super::Context;
use super::findings::{self, Format};
use super::output::{Exit, Report};
use crate::domain::error::{Error, OrFail, Result};
use crate::domain::finding::Level;
use crate::domain::text::counted;
use crate::flows::check::{Checked, Options, check};
use crate::repo::change::Origin;

const NO_CHECKS: &str = "No lesson has a check that runs, so nothing was checked. `precedent learn` finds some, and \
                         `precedent note RULE --because WHY --forbid REGEX` adds your own.";

/// Run the lessons' checks on the lines that a change adds
///
/// By default the change is all that differs from HEAD, untracked files included. It needs no network and no model.
#[derive(Args)]
#[command(group(ArgGroup::new("change").args(["staged", "base", "diff"])))]
#[command(after_help = "Examples:\n  precedent check --fix\n  precedent check --base origin/main --format github\n\n\
                        To let one finding through, put `precedent: ignore ID` in a comment on its line.")]
pub struct CheckArgs {
    /// Check what is staged
    #[arg(long)]
    staged: bool,
    /// Check all since this branch left REF, by the tracked lessons of REF
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Check a diff or a patch; - reads standard input
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Apply the checks' replacements to the working tree
    #[arg(long)]
    fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

pub fn run(args: CheckArgs, context: &Context) -> Result<Report> {
    if context.global.json && matches!(args.format, Format::Sarif | Format::Github) {
        return Err(Error::usage("--json and --format ask for different output", "leave out --json"));
    }
    let project = context.project()?;
    let origin = match (args.base, args.diff) {
        (Some(base), _) => Origin::Base(base),
        (_, Some(file)) => patch(&file, context)?,
        _ if args.staged => Origin::Staged,
        _ => Origin::Worktree,
    };
    let checked = check(&project, &Options { origin, fix: args.fix, strict: args.strict })?;
    if checked.checks == 0 && checked.problems.is_empty() {
        project.progress.notice(NO_CHECKS);
    }
    let Checked { findings, skipped, fixed, silenced, checks, files, .. } = &checked;
    let text = findings::render(args.format, findings, skipped, &summary(&checked));
    let json = json!({
        "findings": findings, "skipped": skipped, "fixed": fixed, "silenced": silenced, "checks": checks, "files": files,
    });
    let fails = checked.fails();
    let report = Report::new(text, json).lacking(checked.problems);
    Ok(if fails { Report { exit: Exit::Findings, ..report } } else { report })
}

fn patch(file: &Path, context: &Context) -> Result<Origin> {
    if file == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).or_fail("cannot read standard input", "pass the diff as a file")?;
        return Ok(Origin::Patch { name: "standard input".to_owned(), bytes });
    }
    let name = file.display().to_string();
    let bytes = fs::read(context.dir().join(file)).map_err(|error| {
        Error::usage(format!("cannot read {name}: {error}"), "name a diff file, or - to pipe one in")
    })?;
    Ok(Origin::Patch { name, bytes })
}

fn summary(Checked { findings, fixed, silenced, skipped, checks, files, .. }: &Checked) -> String {
    let mut parts: Vec<String> = [Level::Error, Level::Warning]
        .into_iter()
        .map(|level| (findings.iter().filter(|finding| finding.level == level).count(), level))
        .filter(|(count, _)| *count > 0)
        .map(|(count, level)| counted(count, &level.to_string()))
        .collect();
    parts.extend(parts.is_empty().then(|| "No findings".to_owned()));
    for (list, state) in [(fixed, "fixed"), (silenced, "silenced")] {
        parts.extend((!list.is_empty()).then(|| format!("{} {state}", list.len())));
    }
    parts.extend((!skipped.is_empty()).then(|| format!("{} skipped", counted(skipped.len(), "file"))));
    let fixable = findings.iter().filter(|finding| finding.fix.is_some()).count();
    let offer = if fixable > 0 && fixed.is_empty() { format!(" `--fix` mends {fixable}.") } else { String::new() };
    format!("{} ({} on {}).{offer}", parts.join(", "), counted(*checks, "check"), counted(*files, "changed file"))
}
