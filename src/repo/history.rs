//! What git's log says about the files of a change. A history that cannot be read, as in a partial clone, is empty.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::change::{DIFF_OPTIONS, PATHS_PER_COMMAND};
use super::git::{Git, is_object_id};
use crate::domain::diff::{self, Diff};
use crate::domain::pattern;
use crate::domain::text::one_line;

const LOG: &[&str] = &[
    "--literal-pathspecs",
    "-c",
    "log.follow=false",
    "log",
    "--no-merges",
    "--no-show-signature",
    "--no-notes",
    "--encoding=UTF-8",
    "--format=%x00%H%x00%as%x00%s%x00%b%x00",
];
/// How far back fixes are looked for, in each batch of files.
const MAX_FIXES: &str = "--max-count=150";

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    pub date: String,
    pub subject: String,
    body: String,
    /// Empty unless it was asked for.
    pub diff: Diff,
}

impl Commit {
    pub fn is_fix(&self) -> bool {
        let is_fix = pattern!(r"(?i)\b((hot|bug)?fix(e[sd])?|revert|bug|crash|regression|CVE-\d+|vulnerability)\b");
        let is_cosmetic = pattern!(
            r"(?i)\b(typos?|spelling|format(ting)?|style|lint(er|ing)?|whitespace|indent\w*|comments?|docs?|merge)\b"
        );
        is_fix.is_match(&self.subject) && !is_cosmetic.is_match(&self.subject)
    }

    /// Its body on one line, without trailers and the subjects that a squash lists.
    pub fn explanation(&self) -> String {
        one_line(&pattern!(r"(?im)^([\w-]+-(by|id):|\* |-{3,}).*$").replace_all(&self.body, ""))
    }
}

/// The commits that say they fix something in these files, newest first, with their changes to them.
pub fn fixes(git: &Git, base: &str, paths: &[&str]) -> Vec<Commit> {
    let wanted = ["--patch", MAX_FIXES, "-i", "-E", "--grep=fix|revert|bug|crash|regress|CVE-|vulnerab", base];
    let batches = paths.chunks(PATHS_PER_COMMAND);
    let mut commits: Vec<Commit> = batches
        .flat_map(|paths| log(git, &[DIFF_OPTIONS, &["--unified=0"], &wanted, &["--"], paths].concat()))
        .collect();
    commits.retain(Commit::is_fix);
    commits
}

pub fn latest(git: &Git, base: &str, path: &str, count: usize) -> Vec<Commit> {
    log(git, &[&format!("--max-count={count}"), base, "--", path])
}

/// Oldest first.
pub fn between(git: &Git, base: &str, head: &str, most: usize) -> Vec<Commit> {
    log(git, &[&format!("--max-count={most}"), "--reverse", &format!("{base}..{head}"), "--"])
}

/// The commits that last wrote these lines, each with the text of its lines.
pub fn blame(git: &Git, base: &str, path: &str, ranges: &[RangeInclusive<u32>]) -> Vec<(Commit, Vec<String>)> {
    let ranges: Vec<String> = ranges.iter().map(|lines| format!("-L{},{}", lines.start(), lines.end())).collect();
    let mut args = vec!["blame", "--porcelain", "-w", "--no-textconv", "--ignore-revs-file="];
    args.extend(ranges.iter().map(String::as_str).chain([base, "--", path]));
    let printed = (!ranges.is_empty()).then(|| git.ask(&args).ok()).flatten().flatten().unwrap_or_default();
    let (mut written, mut commit) = (BTreeMap::<&str, Vec<String>>::new(), "");
    for row in printed.lines() {
        match row.strip_prefix('\t') {
            Some(text) => written.entry(commit).or_default().push(text.to_owned()),
            None => commit = row.split(' ').next().filter(|id| id.len() >= 40 && is_object_id(id)).unwrap_or(commit),
        }
    }
    if written.is_empty() {
        return Vec::new();
    }
    let args: Vec<&str> = ["--no-walk"].into_iter().chain(written.keys().copied()).chain(["--"]).collect();
    log(git, &args).into_iter().filter_map(|commit| Some((commit.clone(), written.remove(&*commit.id)?))).collect()
}

fn log(git: &Git, args: &[&str]) -> Vec<Commit> {
    let printed = git.bytes(&[LOG, args].concat()).unwrap_or_default();
    let fields: Vec<&[u8]> = printed.split(|byte| *byte == 0).skip(1).collect();
    let commit = |fields: &[&[u8]]| {
        let [id, date, subject, body] = [0, 1, 2, 3].map(|at| diff::decode(fields[at]).trim().to_owned());
        is_object_id(&id).then(|| Commit { id, date, subject, body, diff: diff::parse(fields[4]).unwrap_or_default() })
    };
    fields.chunks_exact(5).filter_map(commit).collect()
}
