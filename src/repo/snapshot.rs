//! The files of one version of the repository, to read and to search.

use std::cell::RefCell;
use std::path::Path;

use super::git::{Git, Objects};
use super::source_file::{self, SourceFile};
use super::workspace::Workspace;
use crate::domain::error::Result;

#[derive(Debug, Clone, PartialEq)]
pub enum Version {
    Commit(String),
    Index,
    Worktree,
    /// This clone does not have it.
    Unknown,
}

pub struct Snapshot<'a> {
    git: &'a Git,
    top: Option<&'a Path>,
    pub version: Version,
    objects: RefCell<Objects>,
}

/// A line that a search found.
pub struct Match {
    pub path: String,
    pub line: u32,
    pub text: String,
}

pub struct Entry {
    pub path: String,
    pub is_link: bool,
}

impl<'a> Snapshot<'a> {
    pub fn new(workspace: &'a Workspace, version: Version) -> Result<Self> {
        let git = &workspace.git;
        Ok(Self { git, top: workspace.worktree(), version, objects: RefCell::new(git.objects()?) })
    }

    pub fn commit(&self) -> Option<&str> {
        match &self.version {
            Version::Commit(commit) => Some(commit),
            _ => None,
        }
    }

    /// `None` for anything but a text file.
    pub fn read(&self, path: &str) -> Option<String> {
        match &self.version {
            Version::Worktree => source_file::read(self.top?, path).ok(),
            _ => SourceFile::decode(self.blob(path)?).ok(),
        }
        .map(|file| file.text)
    }

    /// As git stores it, which for a link is where it leads.
    pub fn blob(&self, path: &str) -> Option<Vec<u8>> {
        let revision = if self.version == Version::Index { ":0" } else { self.commit()? };
        source_file::is_inside(path).then(|| self.objects.borrow_mut().blob(revision, path))?
    }

    /// Of a file in a commit, also of one that is too large to read.
    pub fn size(&self, path: &str) -> Option<usize> {
        self.git.ask(&["cat-file", "-s", &format!("{}:{path}", self.commit()?)]).ok()??.parse().ok()
    }

    /// For a path that a judge named. What git does not track, such as an ignored `.env`, is not for it to see.
    pub fn read_tracked(&self, path: &str) -> Option<String> {
        let listed =
            || self.git.ask(&["--literal-pathspecs", "ls-files", "--error-unmatch", "--", path]).ok().flatten();
        (self.version != Version::Worktree || listed().is_some()).then(|| self.read(path))?
    }

    /// The lines of tracked text files that have any of these as a whole word.
    pub fn search(&self, words: &[&str]) -> Vec<Match> {
        let mut args = vec!["grep", "-I", "-z", "-n", "-w", "-F", "--no-color", "--no-column", "--full-name"];
        args.extend(words.iter().flat_map(|word| ["-e", word]));
        match &self.version {
            Version::Commit(commit) => args.push(commit),
            Version::Index => args.push("--cached"),
            Version::Worktree if self.top.is_some() => {}
            _ => return Vec::new(),
        }
        args.extend(["--", ":!.precedent", ":!.agents/review-lessons.md"]);
        let printed = (!words.is_empty()).then(|| self.git.ask(&args).ok()).flatten().flatten().unwrap_or_default();
        let prefix = self.commit().map(|commit| format!("{commit}:")).unwrap_or_default();
        let read = |row: &str| {
            let mut fields = row.strip_prefix(&prefix)?.splitn(3, '\0');
            Some(Match { path: fields.next()?.into(), line: fields.next()?.parse().ok()?, text: fields.next()?.into() })
        };
        printed.lines().filter_map(read).collect()
    }

    /// The files of a commit.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let Some(commit) = self.commit() else { return Ok(Vec::new()) };
        let listed = self.git.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let rows = listed.split_terminator('\0').filter_map(|row| row.split_once('\t'));
        Ok(rows.map(|(mode, path)| Entry { path: path.to_owned(), is_link: mode.starts_with("120000") }).collect())
    }

    /// Those of `paths` that a commit's `.gitattributes` calls generated. None under a git older than 2.40.
    pub fn marked_generated(&self, paths: &[&str]) -> Vec<String> {
        let Some(commit) = self.commit() else { return Vec::new() };
        let args = ["check-attr", "--source", commit, "-z", "--stdin", "linguist-generated"];
        let printed = self.git.feed(&args, (paths.join("\0") + "\0").as_bytes()).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        let fields: Vec<&str> = printed.split('\0').collect();
        fields.chunks_exact(3).filter(|row| matches!(row[2], "set" | "true")).map(|row| row[0].to_owned()).collect()
    }
}
