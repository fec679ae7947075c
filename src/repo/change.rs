//! The change that is to be judged, from git or from a diff.

use std::path::Path;

use super::git::Git;
use super::source_file::{self, SourceFile, Unread};
use super::workspace::Workspace;
use crate::domain::diff::{self, Broken, Content, Diff, FileDiff, Hunk, Line, Status};
use crate::domain::error::{Error, Result};
use crate::domain::finding::Skipped;
use crate::domain::limits;

/// Every setting that a user can have for `git diff`, and that would change what it says, is overridden.
pub const DIFF_OPTIONS: &[&str] = &[
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
    "--find-renames",
    "--diff-algorithm=myers",
    "--unified=3",
];
/// Keeps a command line within every platform's limit.
pub const PATHS_PER_COMMAND: usize = 50;

const TAKE_LESS: &str = "give a part of it, as with `git diff -- PATH | precedent check --diff -`";

pub enum Origin {
    /// All that differs from `HEAD`, untracked files included.
    Worktree,
    Staged,
    /// All in tracked files since the branch left this commit.
    Base(String),
    /// `name` is for errors.
    Patch {
        name: String,
        bytes: Vec<u8>,
    },
}

impl Origin {
    pub fn base(&self) -> Option<&str> {
        match self {
            Self::Base(base) => Some(base),
            _ => None,
        }
    }
}

pub struct Change {
    pub diff: Diff,
    /// Files that the diff does not hold.
    pub skipped: Vec<Skipped>,
}

impl Change {
    pub fn read(workspace: &Workspace, origin: &Origin) -> Result<Self> {
        let git = &workspace.git;
        let top = || source_file::top(workspace);
        let mut change = Self { diff: Diff::default(), skipped: Vec::new() };
        match origin {
            Origin::Patch { name, bytes } => {
                change.diff = parse(bytes, name, "make the diff again with `git diff --output=FILE`")?;
            }
            Origin::Staged => change.diff = git_diff(git, &["--cached"], in_worktree(top()?))?,
            Origin::Base(base) => {
                change.diff = git_diff(git, &[&fork_point(git, base, "HEAD")?], in_worktree(top()?))?;
                change.skipped = untracked(git)?.iter().map(|path| Skipped::new(path, "untracked")).collect();
            }
            Origin::Worktree => {
                let top = top()?;
                let head = git.ask(&["rev-parse", "--quiet", "--verify", "HEAD"])?;
                let head = head.map_or_else(|| git.run(&["hash-object", "-t", "tree", "--stdin"]), Ok)?;
                change.diff = git_diff(git, &[&head], in_worktree(top))?;
                let mut room = (limits::DIFF.bytes(), limits::DIFF_LINES);
                untracked(git)?.into_iter().for_each(|path| change.add_untracked(top, path, &mut room));
            }
        }
        Ok(change)
    }

    /// `room` is the bytes and the lines that are left for such files.
    fn add_untracked(&mut self, top: &Path, path: String, room: &mut (usize, usize)) {
        let mut hunks = Vec::new();
        let content = match source_file::read(top, &path) {
            Ok(file) => {
                let lines = memchr::memchr_iter(b'\n', file.text.as_bytes()).count();
                let Some(left) = room.0.checked_sub(file.text.len()).zip(room.1.checked_sub(lines)) else {
                    return self.skipped.push(Skipped::new(&path, "untracked, and the change is too large with it"));
                };
                *room = left;
                let line = |(text, number): (&str, u32)| Line { old: None, new: Some(number), text: text.to_owned() };
                hunks.push(Hunk { lines: file.text.lines().zip(1..).map(line).collect() });
                Content::Text
            }
            Err(Unread::Binary) => Content::Binary,
            Err(reason) => return self.skipped.push(Skipped::new(&path, reason.to_string())),
        };
        self.diff.files.push(FileDiff { path, old_path: None, status: Status::Added, content, hunks });
    }
}

/// The commit that a user's name for it stands for.
pub fn commit(git: &Git, name: &str) -> Result<String> {
    let found = git.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])?;
    found.ok_or_else(|| {
        Error::usage(format!("`{name}` names no commit in this clone"), "check the name, or `git fetch` that branch")
    })
}

pub fn fork_point(git: &Git, base: &str, head: &str) -> Result<String> {
    git.ask(&["merge-base", &commit(git, base)?, head])?.ok_or_else(|| {
        Error::failed(
            format!("`{base}` and {head} have no commit in common"),
            "in a shallow clone, run `git fetch --unshallow`; in Actions, check out with `fetch-depth: 0`",
        )
    })
}

fn untracked(git: &Git) -> Result<Vec<String>> {
    git.paths(&["ls-files", "-z", "--others", "--exclude-standard"])
}

pub fn between(git: &Git, old: &str, new: &str) -> Result<Diff> {
    let mut objects = git.objects()?;
    git_diff(git, &[old, new], |path| objects.blob(new, path).is_some_and(|bytes| SourceFile::decode(bytes).is_ok()))
}

fn in_worktree(top: &Path) -> impl Fn(&str) -> bool {
    |path| source_file::read(top, path).is_ok()
}

fn git_diff(git: &Git, against: &[&str], mut is_text: impl FnMut(&str) -> bool) -> Result<Diff> {
    let run = |more: &[&str]| {
        // Left to itself, git rewrites the index here, which a full disk refuses and a kill leaves locked.
        let args = [&["-c", "diff.autoRefreshIndex=false", "--literal-pathspecs", "diff"], DIFF_OPTIONS, against, more]
            .concat();
        let bytes = git.bytes_within(&args, limits::DIFF)?.ok_or_else(|| too_large("the change"))?;
        parse(&bytes, "the output of `git diff`", "finish any merge that is under way, and see what `git diff` prints")
    };
    let mut diff = run(&["--"])?;
    // An attribute can make git call any file binary, and the change itself may have set it.
    let mislabelled: Vec<FileDiff> =
        diff.files.extract_if(.., |file| file.content == Content::Binary && is_text(&file.path)).collect();
    for files in mislabelled.chunks(PATHS_PER_COMMAND) {
        let paths = files.iter().flat_map(FileDiff::touched_paths);
        diff.files.extend(run(&["--text", "--"].into_iter().chain(paths).collect::<Vec<_>>())?.files);
    }
    Ok(diff)
}

fn parse(bytes: &[u8], name: &str, next_step: &str) -> Result<Diff> {
    diff::parse(bytes).map_err(|Broken { line, problem }| {
        Error::failed(
            format!("{name}:{line}: {problem}"),
            if line > limits::DIFF_LINES { TAKE_LESS } else { next_step },
        )
    })
}

pub fn too_large(name: &str) -> Error {
    Error::failed(format!("{name} is over {}, the most that precedent reads of a diff", limits::DIFF), TAKE_LESS)
}
