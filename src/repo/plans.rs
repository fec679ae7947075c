//! The plans in `.pr-review/`, and their copies in the store.

use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::store::Store;
use super::workspace::{Workspace, within};
use super::{complaint, files, source_file};
use crate::domain::error::{Error, Result};
use crate::domain::promotion::plan::{FORMAT, Plan};
use crate::domain::respond::journal::Journal;

pub const PLANS: &str = ".pr-review";
const MEND: &str = "mend the plan, or name another with `--pr N`";

/// That of pull request `pr`, or else the newest.
pub fn load(top: &Path, pr: Option<u64>) -> Result<Plan> {
    let missing = |which: String| {
        Error::failed(
            format!("{PLANS}/ holds no plan{which}"),
            "run this where the pull request's comments were triaged, or leave out `--policy triaged`",
        )
    };
    let number = pr.or_else(|| newest(top)).ok_or_else(|| missing(String::new()))?;
    read(top, number)?.ok_or_else(|| missing(format!(" for #{number}")))
}

/// Where `respond` keeps its plans: in the current worktree, and in the store, which all worktrees share.
pub struct Shelf<'a> {
    pub workspace: &'a Workspace,
    pub store: Option<&'a Store>,
}

impl Shelf<'_> {
    /// The newer copy. A file that git tracks could come from any pull request, and so decides nothing.
    pub fn load(&self, pr: u64) -> Result<Option<Journal>> {
        let stored: Option<Journal> = self.store.map(|store| store.get(&key(pr))).transpose()?.flatten();
        let own = match self.workspace.worktree().filter(|_| !self.workspace.is_tracked(&name(pr)).unwrap_or(true)) {
            Some(top) => match read(top, pr) {
                Err(_) if stored.is_some() => None,
                plan => plan?.and_then(|_| serde_json::from_str(&files::read_text(&top.join(name(pr))).ok()??).ok()),
            },
            None => None,
        };
        Ok(stored.into_iter().chain(own).max_by_key(|journal| journal.revision))
    }

    pub fn save(&self, journal: &mut Journal) -> Result<()> {
        if journal.revision == 0 {
            self.workspace.keep_out_of_git(&format!("{PLANS}/"))?;
        }
        journal.revision += 1;
        self.copy(journal)?;
        let text = serde_json::to_string_pretty(journal).unwrap_or_default() + "\n";
        files::write_atomic(&within(source_file::top(self.workspace)?, &name(journal.pr))?, text.as_bytes()).map(drop)
    }

    /// Brings the store up to the worktree's plans. One that cannot be read is `promote`'s to report.
    pub fn take_in(&self) -> Result<()> {
        let numbers = self.workspace.worktree().map(numbers).unwrap_or_default();
        numbers.into_iter().filter_map(|pr| self.load(pr).ok()?).try_for_each(|journal| self.copy(&journal))
    }

    /// Its threads are settled again if it has changed.
    fn copy(&self, journal: &Journal) -> Result<()> {
        let (Some(store), key) = (self.store, key(journal.pr)) else { return Ok(()) };
        if store.get::<serde_json::Value>(&key)? == serde_json::to_value(journal).ok() {
            return Ok(());
        }
        store.atomically(|| store.set(&key, journal).and_then(|()| store.unsettle(journal.pr)))
    }
}

pub fn stored(store: &Store, pr: u64) -> Result<Option<Plan>> {
    store.get(&key(pr))
}

fn key(pr: u64) -> String {
    format!("plan {pr}")
}

fn name(pr: u64) -> String {
    format!("{PLANS}/{pr}.json")
}

fn numbers(top: &Path) -> Vec<u64> {
    let entries = fs::read_dir(top.join(PLANS)).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.to_lowercase().strip_suffix(".json")?.parse().ok()).collect()
}

/// A broken plan is dated by its file, so that it is reported and not passed over for an older one.
fn newest(top: &Path) -> Option<u64> {
    let dated = numbers(top).into_iter().map(|number| {
        let saved = || Timestamp::try_from(top.join(name(number)).metadata().ok()?.modified().ok()?).ok();
        (read(top, number).ok().flatten().map(|plan| plan.triaged_at).or_else(saved), number)
    });
    dated.max().map(|(_, number)| number)
}

fn read(top: &Path, number: u64) -> Result<Option<Plan>> {
    let name = name(number);
    let Some(text) = files::read_text(&within(top, &name)?)? else { return Ok(None) };
    let format = serde_json::from_str::<serde_json::Value>(&text).ok().and_then(|plan| plan["format"].as_u64());
    if let Some(format) = format.filter(|format| *format > FORMAT.into()) {
        let cause = format!("{name} has format {format}, from a newer precedent; this one reads format {FORMAT}");
        return Err(Error::failed(cause, "upgrade precedent"));
    }
    let plan: Plan = serde_json::from_str(&text).map_err(|error| {
        Error::failed(format!("{name}: {}", complaint::plain(&error.to_string(), &text, error.line())), MEND)
    })?;
    match plan.pr == number {
        true => Ok(Some(plan)),
        false => Err(Error::failed(format!("{name} says that it is the plan of #{}", plan.pr), MEND)),
    }
}
