use std::collections::BTreeSet;
use std::fmt::Write;

use clap::Args;
use console::style;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Context;
use super::judging::{self, JudgingArgs};
use super::learn::moment;
use super::output::{Report, hanging, plain};
use crate::domain::error::Result;
use crate::domain::standing::date_of;
use crate::domain::text::counted;
use crate::domain::thread::ThreadKey;
use crate::flows::backtest::{Backtest, LessonReplay, Replay, backtest};
use crate::judge::spending::Budget;

const LESSONS_SHOWN: usize = 20;

/// Learn from the history before a date, and show what that would have caught after it
///
/// It uses the stored history, and changes neither the ledger nor the view.
#[derive(Args)]
#[command(after_help = "Example:\n  precedent backtest --split 2025-01-01")]
pub struct BacktestArgs {
    /// Where to cut the history [default: at the median line thread]
    #[arg(long, value_name = "DATE", value_parser = moment)]
    split: Option<Timestamp>,
    /// With a model, stop before spending more than this: dollars (2.50) or tokens (300k)
    #[arg(long, value_name = "AMOUNT")]
    budget: Option<Budget>,
}

pub fn run(args: &BacktestArgs, context: &Context) -> Result<Report> {
    let judging = JudgingArgs { budget: args.budget, estimate: false, restart: false }.judging(context, false)?;
    let Backtest { split, replay, spent, unanswered } =
        backtest(&context.project()?, args.split, judging.as_ref(), context.embeddings(true))?;
    let Some(Replay { earlier_threads, later_threads, merged_lines, mut lessons }) = replay else {
        return Ok(judging::waiting(&unanswered.open));
    };

    let in_all = |threads: fn(&LessonReplay) -> &BTreeSet<ThreadKey>| {
        lessons.iter().flat_map(threads).collect::<BTreeSet<_>>().len()
    };
    let (caught, covered) = (in_all(|lesson| &lesson.caught), in_all(|lesson| &lesson.covered));
    let (checks, alarms) = (
        lessons.iter().filter(|lesson| lesson.has_check).count(),
        lessons.iter().map(|lesson| lesson.alarms).sum::<usize>(),
    );
    let per_1000 = alarms as f64 * 1000.0 / merged_lines.max(1) as f64;
    let mut text = format!(
        "Learned from {} before {}: {}, with {}.\nOf {} since then, a check would have made {caught} first, and a lesson covered {covered}.\n\
         The checks raised {} on {} that merged without comment: {per_1000:.2} in 1,000.\n",
        counted(earlier_threads, "thread"),
        date_of(split),
        counted(lessons.len(), "lesson"),
        counted(checks, "proven check"),
        counted(later_threads, "comment"),
        counted(alarms, "alarm"),
        counted(usize::try_from(merged_lines).unwrap_or(usize::MAX), "line"),
    );
    lessons.retain(|lesson| lesson.has_check || !lesson.covered.is_empty());
    lessons.sort_by_key(|lesson| std::cmp::Reverse((lesson.caught.len(), lesson.has_check, lesson.covered.len())));
    if !lessons.is_empty() {
        let _ = writeln!(text, "\n{}", style("caught  covered  alarms  lesson").bold());
    }
    for lesson in lessons.iter().take(LESSONS_SHOWN) {
        let [caught, alarms] = [lesson.caught.len(), lesson.alarms]
            .map(|count| if lesson.has_check { count.to_string() } else { "-".to_owned() });
        text += &hanging(&format!("{caught:>6}  {:>7}  {alarms:>6}  ", lesson.covered.len()), &plain(&lesson.rule));
    }
    if lessons.len() > LESSONS_SHOWN {
        let _ = writeln!(text, "… and {} more; `--json` has them all", lessons.len() - LESSONS_SHOWN);
    }
    if judging.is_some() {
        let _ = writeln!(text, "Used {spent}.");
    }

    let ids = |threads: &BTreeSet<ThreadKey>| threads.iter().map(|key| key.id).collect::<Vec<_>>();
    let each = lessons.iter().map(|lesson| {
        json!({"id": lesson.id, "rule": lesson.rule, "check": lesson.has_check, "caught": ids(&lesson.caught), "covered": ids(&lesson.covered), "alarms": lesson.alarms})
    });
    let json = json!({
        "split": split, "earlier_threads": earlier_threads, "later_threads": later_threads, "checks": checks, "caught": caught,
        "covered": covered, "alarms": alarms, "merged_lines": merged_lines, "alarms_per_1000": per_1000,
        "lessons": each.collect::<Value>(), "usage": judging::usage(spent),
    });
    Ok(Report::new(text, json).lacking(judging::shortfalls(&unanswered)))
}
