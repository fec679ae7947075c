//! The user's branch of a pull request: whether it is the right one, pushing to it, and bringing it up to date.

use std::path::Path;

use super::files;
use super::git::Git;
use super::remotes::remotes;
use crate::domain::error::{Error, Result};
use crate::domain::live::LivePull;
use crate::domain::secrets::{MASK, mask};
use crate::domain::text::{clip, one_line};

pub struct Branch<'a> {
    git: &'a Git,
    pub name: String,
}

impl<'a> Branch<'a> {
    /// `None` on a detached head.
    pub fn current(git: &'a Git) -> Result<Option<Self>> {
        let name = git.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(name.map(|name| Self { git, name: name.trim_start_matches("refs/heads/").to_owned() }))
    }

    /// What it may be called on the forge: its own name, and that of the branch that it tracks.
    pub fn names(&self) -> Vec<String> {
        let tracked = self.setting("merge").and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        [self.name.clone()].into_iter().chain(tracked.filter(|name| *name != self.name)).collect()
    }

    /// Fixes go on top of the head that was read, so the checkout must be exactly that.
    pub fn of(git: &'a Git, pull: &LivePull) -> Result<Self> {
        let (number, wanted) = (pull.pull.number, one_line(&pull.head.branch));
        let Some(branch) = Self::current(git)?.filter(|branch| branch.names().contains(&pull.head.branch)) else {
            return Err(Error::failed(
                format!("#{number} is on the branch `{wanted}`, which is not the one that is checked out"),
                format!("run `git switch {wanted}`; `--dry-run` works from any branch"),
            ));
        };
        let (local, head) = (git.run(&["rev-parse", "HEAD"])?, &pull.head.commit);
        let (state, next_step) = match (is_ancestor(git, head, &local), is_ancestor(git, &local, head)) {
            _ if local == *head => return Ok(branch),
            (true, _) => ("has commits that are not pushed", "push them"),
            (_, true) => ("is behind: the head has moved", "run `git pull`"),
            _ => ("is not at the head, which has moved", "bring the two together"),
        };
        Err(Error::failed(
            format!("your branch `{}` {state} (#{number} is at {head:.10})", branch.name),
            format!("{next_step}, then run the command again"),
        ))
    }

    /// The remote that the pull request's branch is on. A fork's must never be pushed to the parent. It goes
    /// into the plan, so an address has its password masked.
    pub fn remote(git: &Git, pull: &LivePull) -> Result<String> {
        let (known, home) = (remotes(git)?, pull.head_repository.as_deref().unwrap_or_default());
        let settings = Branch::current(git)?
            .into_iter()
            .flat_map(|branch| [branch.setting("pushRemote"), branch.setting("remote")]);
        let set: Vec<String> = settings.flatten().filter(|name| name != ".").collect();
        let mut matching: Vec<&String> =
            known.iter().filter(|remote| remote.slug.eq_ignore_ascii_case(home)).map(|remote| &remote.name).collect();
        matching.sort_by_key(|name| !set.contains(name));
        // A local path or an old name says nothing of the repository. There it must show by holding the head.
        let all = git.run(&["remote"])?;
        let has_head = |name: &&str| tip(git, name, &pull.head.branch).is_some_and(|tip| tip == pull.head.commit);
        let others = || set.iter().map(String::as_str).chain(all.lines()).find(has_head);
        matching.first().map(|name| name.as_str()).or_else(others).map(mask).ok_or_else(|| {
            Error::failed(
                format!(
                    "no remote has the branch `{}` of {home} at {:.10}; the head may have moved",
                    one_line(&pull.head.branch),
                    pull.head.commit
                ),
                "run `git pull`, or add a remote for that repository",
            )
        })
    }

    /// Moves it on to what was pushed. git refuses where that would touch uncommitted work.
    pub fn follow(&self, from: &str, to: &str) -> Result<bool> {
        let head = self.git.run(&["rev-parse", "HEAD"])?;
        // A checkout would forget that one of these is under way.
        let is_under_way =
            |name: &&str| self.git.ask(&["rev-parse", "--quiet", "--verify", name]).is_ok_and(|it| it.is_some());
        let is_busy = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].iter().any(is_under_way);
        if head != from || is_busy {
            return Ok(head == to);
        }
        let edited = self.edited()?;
        let has_moved =
            self.git.ask(&["checkout", "--quiet", "--no-overwrite-ignore", "-B", &self.name, to])?.is_some();
        if !has_moved && self.git.run(&["rev-parse", "HEAD"])? == from {
            self.take_back(&edited, to)?;
        }
        Ok(has_moved)
    }

    fn edited(&self) -> Result<Vec<String>> {
        let entries =
            self.git.paths(&["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uno"])?;
        Ok(entries.iter().filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
    }

    /// A checkout that runs out of disk leaves files written, or half written. Only what is plainly its work is undone.
    fn take_back(&self, edited_before: &[String], to: &str) -> Result<()> {
        let (top, mut objects) = (self.git.run(&["rev-parse", "--show-toplevel"])?, self.git.objects()?);
        for path in self.edited()?.iter().filter(|path| !edited_before.contains(path)) {
            let written = files::read_bytes(&Path::new(&top).join(path))?.unwrap_or_default();
            if objects.blob(to, path).is_some_and(|whole| whole.starts_with(&written)) {
                self.git.output(&["--literal-pathspecs", "restore", "--staged", "--worktree", "--", path])?;
            }
        }
        Ok(())
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.git.ask(&["config", "--get", &format!("branch.{}.{key}", self.name)]).ok().flatten()
    }
}

/// Where a remote has a branch now.
pub fn tip(git: &Git, remote: &str, branch: &str) -> Option<String> {
    let reference = format!("refs/heads/{branch}");
    let listed = git.ask(&["ls-remote", "--", &unmasked(git, remote), &reference]).ok()??;
    listed.lines().find_map(|line| line.strip_suffix(&reference)?.strip_suffix('\t').map(str::to_owned))
}

/// The address that a branch has in place of a remote's name, with its password put back.
fn unmasked(git: &Git, remote: &str) -> String {
    let ask = || git.ask(&["config", "--get-regexp", r"^branch\..*\.(push)?remote$"]).ok()?;
    let settings = remote.contains(MASK).then(ask).flatten().unwrap_or_default();
    let mut addresses = settings.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    addresses.find(|address| mask(address) == remote).unwrap_or(remote).to_owned()
}

pub fn is_ancestor(git: &Git, older: &str, newer: &str) -> bool {
    git.ask(&["merge-base", "--is-ancestor", "--end-of-options", older, newer]).is_ok_and(|said| said.is_some())
}

/// Only if the remote still has the branch at `from`.
pub fn push(git: &Git, remote: &str, branch: &str, from: &str, to: &str) -> Result<()> {
    let (lease, refspec) =
        (format!("--force-with-lease=refs/heads/{branch}:{from}"), format!("{to}:refs/heads/{branch}"));
    let output = git.output(&[
        "push",
        "--quiet",
        "--no-follow-tags",
        "--no-force-if-includes",
        &lease,
        "--",
        &unmasked(git, remote),
        &refspec,
    ])?;
    match output.status.success() {
        true => Ok(()),
        false => Err(Error::failed(
            format!("the push failed: {}", clip(&git.complaint(&output), 600)),
            "mend what git reports, then run the command again; it pushes the same commit",
        )),
    }
}
