//! Reads the plans in `.pr-review/`.

use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::files;
use super::workspace::within;
use crate::domain::error::{Error, Result};
use crate::domain::promotion::plan::{FORMAT, Plan};
use crate::domain::text::{clip, one_line};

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

/// A broken plan is dated by its file, so that it is reported and not passed over for an older one.
fn newest(top: &Path) -> Option<u64> {
    let dated = fs::read_dir(top.join(PLANS)).ok()?.flatten().filter_map(|entry| {
        let number: u64 = entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        let saved = || Timestamp::try_from(entry.metadata().ok()?.modified().ok()?).ok();
        Some((read(top, number).ok().flatten().map(|plan| plan.triaged_at).or_else(saved), number))
    });
    dated.max().map(|(_, number)| number)
}

fn read(top: &Path, number: u64) -> Result<Option<Plan>> {
    let name = format!("{PLANS}/{number}.json");
    let Some(text) = files::read_text(&within(top, &name)?)? else { return Ok(None) };
    let format = serde_json::from_str::<serde_json::Value>(&text).ok().and_then(|plan| plan["format"].as_u64());
    if let Some(format) = format.filter(|format| *format > FORMAT.into()) {
        let cause = format!("{name} has format {format}, from a newer precedent; this one reads format {FORMAT}");
        return Err(Error::failed(cause, "upgrade precedent"));
    }
    let plan: Plan = serde_json::from_str(&text)
        .map_err(|error| Error::failed(format!("{name}: {}", clip(&one_line(&error.to_string()), 300)), MEND))?;
    match plan.pr == number {
        true => Ok(Some(plan)),
        false => Err(Error::failed(format!("{name} says that it is the plan of #{}", plan.pr), MEND)),
    }
}
