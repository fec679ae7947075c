//! Brings a pull request's commits into this clone. No branch and no ref of the user's moves.

use super::change::fork_point;
use super::git::{Git, is_object_id};
use super::remotes::names_for;
use crate::domain::error::{Error, Result};
use crate::domain::live::LivePull;
use crate::domain::text::{clip, one_line};

const FETCH: &[&str] =
    &["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];

/// Makes sure of the head and the base. The head comes by its pull ref, since a fork's branch is on no remote of ours.
pub fn fetch(git: &Git, pull: &LivePull) -> Result<()> {
    let (base, head) = (&pull.base.commit, &pull.head.commit);
    fetch_commit(git, &pull.repository, head, Some(&format!("refs/pull/{}/head", pull.pull.number)))?;
    fetch_commit(git, &pull.repository, base, Some(&format!("refs/heads/{}", pull.base.branch)))?;
    // A CI job's checkout is usually one commit deep, and where the branch left its base is further back.
    if fork_point(git, base, head).is_err() && git.run(&["rev-parse", "--is-shallow-repository"])? == "true" {
        for remote in names_for(git, &pull.repository)? {
            git.output(&[FETCH, &["--deepen=500", "--", &remote, base, head]].concat())?;
        }
    }
    fork_point(git, base, head).map(drop)
}

/// By `reference`, or by its id if that has moved on.
pub fn fetch_commit(git: &Git, repository: &str, commit: &str, reference: Option<&str>) -> Result<()> {
    let is_here = || {
        is_object_id(commit)
            && git.ask(&["cat-file", "-e", &format!("{commit}^{{commit}}")]).is_ok_and(|said| said.is_some())
    };
    if is_here() {
        return Ok(());
    }
    let is_plain = |name: &&str| git.ask(&["check-ref-format", name]).is_ok_and(|said| said.is_some());
    let mut complaint = "this clone has no remote".to_owned();
    for remote in names_for(git, repository)? {
        for source in reference.filter(is_plain).into_iter().chain(is_object_id(commit).then_some(commit)) {
            let output = git.output(&[FETCH, &["--", &remote, source]].concat())?;
            if is_here() {
                return Ok(());
            }
            complaint = format!("`{remote}` did not give it: {}", git.complaint(&output));
        }
    }
    Err(Error::failed(
        format!("cannot fetch commit {:.10} of {repository}; {}", one_line(commit), clip(&complaint, 300)),
        "add a remote for that repository, and see that `git fetch` works for it",
    ))
}
