//! The files of the checkout: which there are, which hold written rules, and which names they still use.

use std::collections::HashSet;
use std::path::Path;

use globset::GlobSet;

use super::workspace::{CANDIDATES, LEDGER, VIEW, Workspace};
use super::{branch, files, ignored};
use crate::domain::error::Result;
use crate::domain::progress::Progress;
use crate::domain::rules::{WrittenRule, rules_in};
use crate::domain::{limits, scope};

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

/// Tells the files that hold written rules by their names.
pub struct RuleFiles {
    globs: Vec<String>,
    wanted: GlobSet,
    foreign: GlobSet,
}

impl RuleFiles {
    pub fn new(more_globs: &[String]) -> Self {
        let owned = |globs: &[&str]| globs.iter().map(|glob| (*glob).to_owned()).collect::<Vec<_>>();
        let compile = |globs: &[String]| scope::compile(globs).unwrap_or_default();
        let globs = [&owned(RULE_FILES), more_globs].concat();
        Self { wanted: compile(&globs), foreign: compile(&owned(OTHER_PEOPLES)), globs }
    }

    /// Never our own views, or a wide glob would have each lesson supersede itself.
    pub fn has(&self, path: &str) -> bool {
        // Further down, an `agents.md` or a `review.md` is a page about them.
        let name = path.strip_prefix(".github/").unwrap_or(path);
        let is_in_other_case = RULE_FILES.iter().any(|known| known.eq_ignore_ascii_case(name));
        (self.wanted.is_match(path) || is_in_other_case)
            && !self.foreign.is_match(path)
            && ![VIEW, CANDIDATES].contains(&path)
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

    /// As they stand in the worktree, committed, ignored or neither. `None` if there is no telling, for
    /// lack of a worktree or as a file is too large, so that no rule is taken to have gone.
    pub fn rules(&self, more_globs: &[String], progress: &dyn Progress) -> Result<Option<Vec<WrittenRule>>> {
        let Some(top) = self.workspace.worktree() else { return Ok(None) };
        let rule_files = RuleFiles::new(more_globs);
        let Some(mut rules) = rules_under(top, &rule_files, progress)? else { return Ok(None) };
        // Worktrees that share a ledger share the main one's rules too, since that is where `promote` writes them.
        if let Some(home) = self.workspace.home().filter(|home| *home != top && home.is_dir())
            && !self.workspace.is_tracked(LEDGER)?
        {
            let known: HashSet<String> = rules.iter().map(WrittenRule::digest).collect();
            let Some(shared) = rules_under(home, &rule_files, progress)? else { return Ok(None) };
            rules.extend(shared.into_iter().filter(|rule| !known.contains(&rule.digest())));
        }
        Ok(Some(rules))
    }

    /// Whether the worktree has the file, whatever git knows of it.
    pub fn holds(&self, path: &str) -> bool {
        self.workspace.worktree().is_some_and(|top| top.join(path).symlink_metadata().is_ok())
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

    pub fn is_in_history(&self, commit: &str) -> bool {
        branch::is_ancestor(&self.workspace.git, commit, "HEAD")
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

fn rules_under(top: &Path, rule_files: &RuleFiles, progress: &dyn Progress) -> Result<Option<Vec<WrittenRule>>> {
    let mut rules = Vec::new();
    for name in ignored::files_for(top, &rule_files.globs)?.iter().filter(|name| rule_files.has(name)) {
        // A link is read where it leads, or not at all: it could lead to any file on this machine.
        let path = top.join(name);
        if !path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            continue;
        }
        if files::is_over(&path, limits::RULE_FILE) {
            progress.notice(&limits::rule_file_unread(name));
            return Ok(None);
        }
        if let Some(bytes) = files::read_bytes(&path)? {
            rules.extend(rules_in(name, &files::decode_lossy(&bytes)));
        }
    }
    Ok(Some(rules))
}
