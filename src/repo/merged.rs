//! The code that passed review: from the merged commits where the clone has them, else from the hunks under comments.

use std::collections::HashSet;

use super::git::Git;
use super::store::Store;
use crate::domain::diff;
use crate::domain::error::Result;
use crate::domain::hunk::Spot;
use crate::domain::progress::Progress;
use crate::domain::proving::{Fragment, Passed};
use crate::domain::pull::Pull;

/// A change this large is an import or generated, and nobody read it line by line.
const MAX_DIFF_BYTES: usize = 400_000;
/// The newest pull requests are read until there is this much.
const MAX_TOTAL_BYTES: usize = 120 << 20;
const COMMITS_AT_ONCE: usize = 200;

pub fn passed(store: &Store, git: &Git, progress: &dyn Progress) -> Result<Passed> {
    let mut numbers: Vec<u64> = store.pull_statuses()?.into_keys().collect();
    numbers.sort_unstable_by_key(|number| std::cmp::Reverse(*number));
    progress.stage("Reading the merged code", Some(numbers.len() as u64));
    let (mut passed, mut objects) = (Passed::default(), git.objects()?);
    for batch in numbers.chunks(COMMITS_AT_ONCE) {
        let mut pulls: Vec<Pull> =
            batch.iter().filter_map(|number| store.pull(*number).transpose()).collect::<Result<_>>()?;
        pulls.retain(|pull| pull.merged_at.is_some());
        for pull in &pulls {
            let spots = pull.discussions.iter().map(|discussion| Spot::of(&discussion.anchor));
            passed
                .commented
                .extend(spots.flat_map(|spot| spot.commented).map(|line| (pull.number, line.trim().to_owned())));
        }
        let (in_clone, elsewhere): (Vec<Pull>, Vec<Pull>) = pulls
            .into_iter()
            .partition(|pull| pull.merge_commit.as_ref().is_some_and(|commit| objects.has_commit(commit)));
        passed.fragments.extend(elsewhere.iter().flat_map(from_hunks));
        passed.fragments.extend(from_commits(&in_clone, git)?);
        progress.advance(batch.len() as u64);
        if passed.fragments.iter().map(|fragment| fragment.text.len()).sum::<usize>() > MAX_TOTAL_BYTES {
            break;
        }
    }
    Ok(passed)
}

fn fragment(pull: &Pull, path: &str, lines: &[&str], is_final: bool) -> Fragment {
    Fragment {
        pr: pull.number,
        merged_at: pull.merged_at.unwrap_or_default(),
        path: path.to_owned(),
        text: lines.join("\n") + "\n",
        is_final,
    }
}

/// Hunks on one file overlap, so each added line is taken once.
fn from_hunks(pull: &Pull) -> Vec<Fragment> {
    let (mut seen, mut fragments) = (HashSet::new(), Vec::new());
    for anchor in pull.discussions.iter().rev().map(|discussion| &discussion.anchor) {
        let rows: Vec<&str> = anchor.hunk.lines().collect();
        for run in rows.split(|row| !row.starts_with('+')) {
            let added: Vec<&str> =
                run.iter().map(|row| &row[1..]).filter(|line| !seen.contains(&(&anchor.path, *line))).collect();
            seen.extend(added.iter().filter(|line| line.trim().len() > 4).map(|line| (&anchor.path, *line)));
            fragments.extend(
                added.iter().any(|line| line.trim().len() > 4).then(|| fragment(pull, &anchor.path, &added, false)),
            );
        }
    }
    fragments
}

fn from_commits(pulls: &[Pull], git: &Git) -> Result<Vec<Fragment>> {
    if pulls.is_empty() {
        return Ok(Vec::new());
    }
    let options = [
        "diff-tree",
        "--stdin",
        "-r",
        "-p",
        "-U0",
        "-M",
        "--diff-merges=first-parent",
        "--format=%x00%H",
        "--no-ext-diff",
    ];
    let commits: String =
        pulls.iter().filter_map(|pull| pull.merge_commit.as_deref()).flat_map(|commit| [commit, "\n"]).collect();
    let output = git.feed(&options, commits.as_bytes())?;
    let mut fragments = Vec::new();
    for shown in output.split(|byte| *byte == 0).filter(|shown| shown.len() <= MAX_DIFF_BYTES) {
        let Some(pull) = pulls
            .iter()
            .find(|pull| pull.merge_commit.as_ref().is_some_and(|commit| shown.starts_with(commit.as_bytes())))
        else {
            continue;
        };
        for file in diff::parse(shown).into_iter().flat_map(|diff| diff.files) {
            let runs = file.hunks.iter().map(|hunk| hunk.after().map(|(_, line)| line).collect::<Vec<_>>());
            fragments
                .extend(runs.filter(|lines| !lines.is_empty()).map(|lines| fragment(pull, &file.path, &lines, true)));
        }
    }
    Ok(fragments)
}
