//! The files of the checkout: which there are, which hold written rules, and which names they still use.

use std::collections::HashSet;
use std::path::Path;

use globset::GlobSet;

use super::files;
use super::git::Git;
use super::workspace::{LEDGER, Workspace};
use crate::domain::error::Result;
use crate::domain::rules::{WrittenRule, rules_in};
use crate::domain::scope;

/// Where people and coding agents look for a project's rules.
const RULE_FILES: &[&str] = &[
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    "GEMINI.md",
    "REVIEW.md",
    "REVIEW_CHECKLIST*.md",
    "STYLE*.md",
    "implementation-patterns*.md",
    ".claude/rules/**/*.md",
    "**/.cursor/BUGBOT.md",
    ".cursor/rules/**/*.mdc",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.md",
    "ai/rules/**/*.md",
];
pub const OTHER_PEOPLES: &[&str] = &["node_modules", "third_party", "vendor", "testdata", "fixtures"];
pub const MAX_RULE_FILE_BYTES: u64 = 1 << 20;

/// Tells the files that hold written rules by their names.
pub struct RuleFiles {
    wanted: GlobSet,
    foreign: GlobSet,
}

impl RuleFiles {
    pub fn new(more_globs: &[String]) -> Self {
        let compile = |globs: &[&str], more: &[String]| {
            scope::compile(&globs.iter().map(|glob| (*glob).to_owned()).chain(more.iter().cloned()).collect::<Vec<_>>())
                .unwrap_or_default()
        };
        Self { wanted: compile(RULE_FILES, more_globs), foreign: compile(OTHER_PEOPLES, &[]) }
    }

    pub fn has(&self, path: &str) -> bool {
        self.wanted.is_match(path) && !self.foreign.is_match(path)
    }
}

pub struct Tree<'a> {
    workspace: &'a Workspace,
    /// The files of the commit that is checked out.
    pub committed: Vec<String>,
}

impl<'a> Tree<'a> {
    pub fn read(workspace: &'a Workspace) -> Result<Self> {
        let listed = workspace.git.ask(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", "HEAD"])?;
        Ok(Self {
            workspace,
            committed: listed.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect(),
        })
    }

    /// As they stand in the worktree, committed or not. `None` if there is no worktree to tell.
    pub fn rules(&self, more_globs: &[String]) -> Result<Option<Vec<WrittenRule>>> {
        let Some(top) = self.workspace.worktree() else { return Ok(None) };
        let rule_files = RuleFiles::new(more_globs);
        let mut rules = rules_under(top, &rule_files)?;
        // Worktrees that share a ledger share the main one's rules too, since that is where `promote` writes them.
        if let Some(home) = self.workspace.home().filter(|home| *home != top && home.is_dir())
            && !self.workspace.is_tracked(LEDGER)?
        {
            let known: HashSet<String> = rules.iter().map(WrittenRule::digest).collect();
            rules.extend(rules_under(home, &rule_files)?.into_iter().filter(|rule| !known.contains(&rule.digest())));
        }
        Ok(Some(rules))
    }

    /// Whether a file of this name is anywhere in the tree, as after a move.
    pub fn has_namesake(&self, path: &str) -> bool {
        self.committed.iter().any(|file| Path::new(file).file_name() == Path::new(path).file_name())
    }

    /// Whether the checked-out branch ever had the file. One that it never had may be in a pull request still open.
    pub fn ever_had(&self, path: &str) -> Result<bool> {
        let last = self.workspace.git.ask(&["--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path])?;
        Ok(last.is_some_and(|commit| !commit.is_empty()))
    }

    pub fn is_in_history(&self, commit: &str) -> Result<bool> {
        Ok(self.workspace.git.ask(&["merge-base", "--is-ancestor", commit, "HEAD"])?.is_some())
    }

    /// Whether a commit has the word outside our own files. `None` if git cannot tell.
    pub fn has_word(&self, commit: &str, word: &str) -> Result<Option<bool>> {
        let args = [
            "grep",
            "--quiet",
            "-I",
            "--word-regexp",
            "--fixed-strings",
            "-e",
            word,
            commit,
            "--",
            ":!.precedent",
            ":!.agents",
        ];
        let output = self.workspace.git.output(&args)?;
        Ok(output.status.code().filter(|code| *code <= 1 && output.stderr.is_empty()).map(|code| code == 0))
    }
}

fn rules_under(top: &Path, rule_files: &RuleFiles) -> Result<Vec<WrittenRule>> {
    let mut rules = Vec::new();
    for name in Git::new(top).files()?.iter().filter(|name| rule_files.has(name)) {
        // A link is read where it leads, or not at all: it could lead to any file on this machine.
        let is_plain =
            top.join(name).symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_RULE_FILE_BYTES);
        if let Some(bytes) = is_plain.then(|| files::read_bytes(&top.join(name))).transpose()?.flatten() {
            rules.extend(rules_in(name, &files::decode_lossy(&bytes)));
        }
    }
    Ok(rules)
}
