//! Which groups of threads enter the ledger, whoever grouped them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::domain::ledger::Ledger;
use crate::domain::lesson::Lesson;
use crate::domain::thread::{Outcome, Settled};

/// A run enters only so many of the newest points that were made just once, and as many rejected ones. The others wait
/// in the store for a second occurrence, so that a long history does not bury the ledger.
const ONE_OFFS: usize = 60;

/// For each group, whether it should be a lesson. Those that are lessons already must be among them, as they take up
/// places for one-offs.
pub fn admit(groups: &[Vec<&Settled>]) -> Vec<bool> {
    let mut admitted = Vec::with_capacity(groups.len());
    let mut one_offs: [Vec<_>; 2] = Default::default();
    for (at, threads) in groups.iter().enumerate() {
        let occasions: BTreeSet<_> =
            threads.iter().map(|Settled { thread, .. }| (thread.pr, &thread.point.login)).collect();
        admitted.push(occasions.len() > 1);
        if let Some(newest) = threads
            .iter()
            .map(|settled| (settled.thread.point.at, settled.thread.key))
            .max()
            .filter(|_| occasions.len() == 1)
        {
            let rejected = threads.iter().all(|settled| settled.verdict.outcome == Outcome::Rejected);
            one_offs[usize::from(rejected)].push((newest, at));
        }
    }
    for mut kind in one_offs {
        kind.sort_unstable();
        kind.iter().rev().take(ONE_OFFS).for_each(|(_, at)| admitted[*at] = true);
    }
    admitted
}

/// The lessons that a new one-off would have to be newer than.
pub fn newest_one_offs(ledger: &Ledger) -> impl Iterator<Item = &Lesson> {
    let is_one_off = |lesson: &&Lesson| {
        let mut occasions = lesson.evidence.values().map(|evidence| (evidence.pr, &evidence.reviewer));
        occasions.next().is_some_and(|first| occasions.all(|other| other == first))
    };
    let is_rejected = |lesson: &&Lesson| lesson.evidence.values().all(|evidence| evidence.outcome == Outcome::Rejected);
    let (rejected, others): (Vec<_>, Vec<_>) = ledger.lessons.values().filter(is_one_off).partition(is_rejected);
    [rejected, others].into_iter().flat_map(|mut kind| {
        kind.sort_by_key(|lesson| Reverse(lesson.evidence.values().map(|evidence| evidence.date).max()));
        kind.into_iter().take(ONE_OFFS)
    })
}
