//! In a long history, the few threads that a change to some pull requests can bear on. A run then reads only those.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::admission;
use super::builtin::Corpus;
use crate::domain::error::Result;
use crate::domain::ledger::Ledger;
use crate::domain::lesson::Lesson;
use crate::domain::thread::{Outcome, Settled, ThreadKey};
use crate::judge::builtin::census::{self, Census, Term};
use crate::judge::builtin::substitution;
use crate::repo::sketches::Sketch;
use crate::repo::store::Store;

/// With fewer threads, reading them all takes a second or so.
const LONG_HISTORY: usize = 5000;
/// All is read again after one change for every so many pull requests, as the weights of words drift.
const PULLS_PER_CHANGE: usize = 100;

/// What the last run over all threads left for the runs after it. The store's sketches are current while there is one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Survey {
    centre: Vec<f32>,
    changes_left: usize,
}

impl Survey {
    /// `None` for a short history. `corpus` is that of `threads`.
    pub fn take(store: &Store, threads: &[&Settled], corpus: &Corpus, centre: Vec<f32>) -> Result<Option<Self>> {
        if threads.len() < LONG_HISTORY {
            return Ok(None);
        }
        store.put_sketches(None, &sketches(threads, corpus))?;
        Ok(Some(Self { centre, changes_left: store.pull_count()?.div_ceil(PULLS_PER_CHANGE) }))
    }

    /// What is left of it once these pull requests have changed.
    pub fn after(self, changed: &[u64]) -> Option<Self> {
        Some(Self { changes_left: self.changes_left.checked_sub(changed.len())?, ..self })
    }
}

pub struct Vicinity<'a> {
    /// The pull requests that changed, sorted.
    changed: &'a [u64],
    /// Their threads, and those that were in a lesson with one.
    stirred: HashSet<ThreadKey>,
    /// Oldest first. Of a lesson, all threads are here or none.
    pub threads: Vec<Settled>,
    pub census: Census,
    /// Of the whole history.
    pub outcomes: BTreeMap<Outcome, usize>,
}

impl<'a> Vicinity<'a> {
    pub fn around(changed: &'a [u64], survey: &Survey, store: &Store, ledger: &Ledger) -> Result<Self> {
        let fresh = store.threads_of(changed.iter().copied())?;
        let fresh: Vec<&Settled> = fresh.iter().collect();
        let fresh = sketches(&fresh, &Corpus::new(&fresh, ledger));
        store.put_sketches(Some(changed), &fresh)?;

        let all = store.sketches()?;
        let (asked, terms) = (terms_in(&fresh), terms_in(&all));
        let census = Census::of(&terms, survey.centre.clone());
        let substitutions: BTreeSet<Term> = fresh.iter().flat_map(substitutions_in).collect();
        let same_edit = all.iter().filter(|sketch| substitutions_in(sketch).any(|term| substitutions.contains(&term)));
        let alike = census.nearest(&asked, &terms).into_iter().map(|at| &all[at]);
        let mut wanted: HashMap<ThreadKey, u64> =
            fresh.iter().chain(alike).chain(same_edit).map(|sketch| (sketch.key, sketch.pr)).collect();

        // By its number, since the thread itself may have been deleted.
        let cites_a_change = |lesson: &&Lesson| {
            lesson.evidence.values().chain(lesson.contrary.values()).any(|it| changed.binary_search(&it.pr).is_ok())
        };
        let shaken = || ledger.lessons.values().filter(cites_a_change);
        let in_shaken = shaken().flat_map(|lesson| lesson.evidence.keys().copied());
        let stirred = fresh.iter().map(|sketch| sketch.key).chain(in_shaken).collect();
        let touched: Vec<_> = (ledger.lessons.values())
            .filter(|lesson| lesson.evidence.keys().any(|key| wanted.contains_key(key)))
            .chain(shaken())
            .chain(admission::newest_one_offs(ledger))
            .collect();
        let cited = touched.into_iter().flat_map(|lesson| &lesson.evidence);
        wanted.extend(cited.map(|(key, evidence)| (*key, evidence.pr)));
        let mut threads = store.threads_of(wanted.values().copied().collect::<HashSet<u64>>())?;
        threads.retain(|settled| wanted.contains_key(&settled.thread.key));

        let mut outcomes = BTreeMap::new();
        all.iter().for_each(|sketch| *outcomes.entry(sketch.outcome).or_default() += 1);
        Ok(Self { changed, stirred, threads, census, outcomes })
    }

    pub fn stirs(&self, thread: ThreadKey) -> bool {
        self.stirred.contains(&thread)
    }
}

/// Whether a run is to work on this pull request. With no vicinity, it works on all.
pub fn concerns(vicinity: Option<&Vicinity>, pr: u64) -> bool {
    vicinity.is_none_or(|vicinity| vicinity.changed.binary_search(&pr).is_ok())
}

fn sketches(threads: &[&Settled], corpus: &Corpus) -> Vec<Sketch> {
    let points: HashMap<_, _> = corpus.thread_points().collect();
    let sketch = |settled: &&Settled| {
        let Settled { thread, verdict } = settled;
        let mut terms = points.get(&thread.key).map(|point| census::terms_of(point)).unwrap_or_default();
        terms.extend(substitution::names_in(settled).map(|(old, new)| census::substitution_term(&old, &new)));
        Sketch { pr: thread.pr, key: thread.key, outcome: verdict.outcome, terms }
    };
    threads.par_iter().map(sketch).collect()
}

fn terms_in(sketches: &[Sketch]) -> Vec<&[Term]> {
    sketches.iter().map(|sketch| &sketch.terms[..]).collect()
}

fn substitutions_in(sketch: &Sketch) -> impl Iterator<Item = Term> {
    sketch.terms.iter().rev().copied().take_while(|term| census::is_substitution(*term))
}
