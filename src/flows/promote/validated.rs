//! The `validated` policy: what the authors of merged pull requests answered with `**Valid.**`.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;

use super::patterns::{Mistake, Pattern, consolidate};
use super::reader::Reader;
use super::{Basis, Promoted, Proposal, Run};
use crate::domain::error::Result;
use crate::domain::ledger::Ledger;
use crate::domain::lesson::Evidence;
use crate::domain::people::People;
use crate::domain::promotion::Policy;
use crate::domain::pull::{Pull, PullState};
use crate::domain::standing::date_of;
use crate::domain::thread::{self, BUILTIN, Outcome, Settled, Source, Verdict};
use crate::domain::threading::threads_of;
use crate::domain::{pattern, secrets};
use crate::flows::learn::{History, Scope, fetch};
use crate::judge::builtin::point::Point;
use crate::judge::builtin::wording;
use crate::repo::cursor::{self, Cursor};

const VALID: &str = "**Valid.**";
/// The store's key for the pull requests that had been merged on the day that the cursor last moved.
const SAME_DAY: &str = "merged on the cursor's day";

#[derive(Default)]
pub struct Range {
    /// The number that the run started after.
    pub start: u64,
    /// The merged pull requests that were read.
    pub prs: BTreeSet<u64>,
    pub findings: usize,
    /// Where the cursor went, if it moved.
    pub moved_to: Option<u64>,
    cursor: u64,
    merged_today: BTreeSet<u64>,
}

impl Run<'_> {
    pub(super) fn validate(
        &self,
        is_paused: bool,
        ledger: &mut Ledger,
        reader: &mut Reader,
    ) -> Result<(Basis, Vec<Pattern>)> {
        let Self { project, options, store, .. } = *self;
        let cursor = cursor::load(&self.files.root).unwrap_or_else(|reason| {
            if options.from.is_none() {
                project.progress.notice(&format!("{reason} — this is a first run, scanning all merged PRs."));
            }
            Cursor::default()
        });
        let start = options.from.unwrap_or(cursor.last_checked_pr);
        // A pull request with a low number can be merged after the cursor has passed it.
        let last_run = cursor.last_run_date.filter(|_| options.from.is_none());
        if !is_paused {
            let since = last_run.and_then(|day| day.to_zoned_datetime(TimeZone::UTC).ok());
            let scopes = [Scope::After(start)].into_iter().chain(since.map(|day| Scope::Since(day.timestamp())));
            fetch(project, store, &options.history, &scopes.collect::<Vec<_>>())?;
        }

        let (people, same_day) = (project.people(ledger), store.get::<BTreeSet<u64>>(SAME_DAY)?);
        let is_recent = |at| last_run.is_some_and(|day| date_of(at) >= day) || date_of(at) == project.today();
        let statuses = store.pull_statuses()?.into_iter();
        let numbers = statuses.filter(|(number, status)| *number > start || is_recent(status.updated_at));
        let mut range = Range { start, cursor: cursor.last_checked_pr, ..Range::default() };
        let mut mistakes = Vec::new();
        for number in numbers.map(|(number, _)| number).collect::<BTreeSet<_>>() {
            let Some(pull) = store.pull(number)?.filter(|pull| pull.state == PullState::Merged) else { continue };
            let merged = pull.merged_at.map(date_of);
            range.merged_today.extend((merged == Some(project.today())).then_some(number));
            let unread_that_day = merged == last_run && same_day.as_ref().is_some_and(|read| !read.contains(&number));
            if number > start || (last_run.is_some() && (merged > last_run || unread_that_day)) {
                range.prs.insert(number);
                mistakes.extend(self.findings(&pull, &people)?);
            }
        }
        if let Some((first, last)) = range.prs.first().zip(range.prs.last()) {
            project.progress.notice(&format!("Found {} merged PRs (#{first} to #{last})", range.prs.len()));
        }
        range.findings = mistakes.len();
        Ok((Basis::Range(range), consolidate(&mistakes, Policy::Validated, ledger, reader)?))
    }

    fn findings(&self, pull: &Pull, people: &People) -> Result<Vec<Mistake>> {
        let firsts = pull.discussions.iter().filter_map(|discussion| discussion.posts.first());
        for orphan in firsts.filter(|post| post.author == pull.author && post.body.trim_start().starts_with(VALID)) {
            let (id, pr) = (orphan.id, pull.number);
            self.project
                .progress
                .notice(&format!("Skipped comment {id} of #{pr}: the comment that it answers was not found."));
        }
        let mut found = Vec::new();
        for thread in threads_of(pull, people) {
            let reply =
                thread.replies.iter().find(|reply| reply.by_author && reply.body.trim_start().starts_with(VALID));
            let Some(reply) = reply.filter(|_| thread.key.source == Source::Line && !thread.point.by_author) else {
                continue;
            };
            let path = thread.path().unwrap_or_default();
            let said = format!("{path}: {} (the author: {})", thread.point.body, reply.body);
            let fix = if self.options.judging.is_some() { self.fix(&reply.body, path)? } else { None };
            let says = secrets::mask(&wording::says(&Point::of_any(&thread)));
            let verdict = Verdict {
                outcome: Outcome::Accepted,
                basis: thread::Basis::Reply,
                judge: BUILTIN.to_owned(),
                reason: None,
                statement: None,
            };
            found.push(Mistake {
                key: thread.key,
                evidence: Evidence::of(&Settled { thread, verdict }, says),
                said,
                fix,
            });
        }
        Ok(found)
    }

    /// What the commit that a reply names did to the file, if this clone has it.
    fn fix(&self, reply: &str, path: &str) -> Result<Option<String>> {
        for hash in pattern!(r"\b[0-9a-f]{7,40}\b").find_iter(reply).take(3) {
            let commit = format!("{}^{{commit}}", hash.as_str());
            let show = ["--literal-pathspecs", "diff-tree", "--root", "--patch", "--format=%s", &commit, "--", path];
            if let Some(diff) = self.project.workspace.git.ask(&show)?.filter(|diff| !diff.is_empty()) {
                return Ok(Some(format!("the fix: {diff}")));
            }
        }
        Ok(None)
    }

    /// The cursor passes only what was synced, read and decided on, so that nothing is lost behind it.
    pub(super) fn move_cursor(&self, promoted: &mut Promoted) -> Result<()> {
        let Promoted { basis: Basis::Range(range), proposals, unanswered, problems, .. } = promoted else {
            return Ok(());
        };
        let is_read = unanswered.is_empty() && problems.is_empty();
        let is_decided = !proposals.iter().any(Proposal::awaits_decision);
        let Some(last) = range.prs.last().filter(|_| is_read && is_decided) else { return Ok(()) };
        if matches!(self.options.history, History::Stored) {
            self.project
                .progress
                .notice("The cursor stays, since a run with `--offline` may have missed pull requests.");
            return Ok(());
        }
        let last = range.cursor.max(*last);
        // First, since with the old cursor this only has some pull requests read again.
        self.store.set(SAME_DAY, &range.merged_today)?;
        cursor::save(&self.files.root, last, self.project.today())?;
        range.moved_to = Some(last);
        if range.start > range.cursor {
            let (before, start) = (range.cursor, range.start);
            self.project.progress.notice(&format!(
                "As `--from` asked, the cursor passed #{} to #{start} unread. `--from {before}` reads them.",
                before + 1
            ));
        }
        Ok(())
    }
}
