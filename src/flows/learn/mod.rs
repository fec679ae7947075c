//! `learn`: sync, settle, group, write. The ledger and the view change only in the last step.

mod evidence;
mod lessons;
mod settle;
mod sync;
mod vectors;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::lessons::Corpus;
use self::sync::{OwnPulls, Synced};
pub use self::vectors::Embeddings;
use super::project::{Project, SAMPLE, Saved};
use crate::domain::body::Body;
use crate::domain::digest;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ledger::Ledger;
use crate::domain::lesson::LessonId;
use crate::domain::people::{BotPolicy, People};
use crate::domain::standing::{Standing, assess};
use crate::domain::thread::{Outcome, Settled, Source};
use crate::domain::view::{Sample, TARGET_THREADS};
use crate::forge::github::GitHub;
use crate::forge::locate::{self, ForgeChoice};
use crate::repo::ledger_file;
use crate::repo::store::Store;

/// The store's key for how the last run left things.
const LAST_RUN: &str = "last run";

#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    /// The newest pull requests on a first run, and what changed since on later ones.
    Recent,
    All,
    Since(Timestamp),
    /// Pull requests with a higher number.
    After(u64),
    Pulls(Vec<u64>),
    Mine,
}

#[derive(Debug, Clone)]
pub enum History {
    Forge { choice: ForgeChoice, max_wait: Duration, refresh: bool },
    Backup(PathBuf),
    Stored,
}

#[derive(Debug, Clone)]
pub struct Options {
    pub history: History,
    pub scope: Scope,
    pub embeddings: Embeddings,
}

pub struct Learned {
    pub sample: Sample,
    pub outcomes: BTreeMap<Outcome, usize>,
    /// Pull requests that were new or had changed.
    pub changed_pulls: usize,
    /// The standing of each lesson before the run.
    pub before: HashMap<LessonId, Standing>,
}

#[derive(Serialize, Deserialize)]
struct LastRun {
    /// Of all that the lessons depend on, apart from the threads.
    fingerprint: String,
    sample: Sample,
    outcomes: BTreeMap<Outcome, usize>,
}

pub fn learn(project: &Project, options: &Options) -> Result<Saved<Learned>> {
    // A broken ledger is reported before any quota is spent.
    let ledger = project.ledger_with_imports()?;
    let _lock = project.workspace.learn_lock()?;
    match run(project, options, &ledger) {
        Err(error) if error.kind == ErrorKind::CorruptStore => {
            let aside = Store::set_aside(&project.workspace.store_path())?;
            project.progress.notice(&format!("Rebuilding, because {error}. The old file is now {}.", aside.display()));
            run(project, options, &ledger)
        }
        result => result,
    }
}

fn run(project: &Project, options: &Options, ledger: &Ledger) -> Result<Saved<Learned>> {
    let progress = project.progress;
    let store = Store::open(&project.workspace.store_path())?;
    let synced = sync(project, options, &store, ledger)?;
    let people = project.people(ledger);
    let mut last_run = store.get::<Option<LastRun>>(LAST_RUN)?.flatten();
    // Cleared first, so that a kill between settling and writing is not taken for a finished run.
    store.set(LAST_RUN, &None::<LastRun>)?;
    if settle::settle(&store, &project.workspace.git, &people, progress)? > 0 || options.scope == Scope::Mine {
        last_run = None;
    }
    let fingerprint = |ledger: &Ledger| {
        digest::fingerprint(&(ledger_file::render(ledger), &people, options.embeddings != Embeddings::Off))
    };
    let finish = |ledger: &mut Ledger, before| {
        ledger.repository = synced.repository.clone().or(ledger.repository.take());
        before
    };
    let standings = |ledger: &Ledger| {
        ledger.lessons.iter().map(|(id, lesson)| (id.clone(), assess(lesson, &people).standing)).collect()
    };

    let (saved, sample, outcomes, repeatable) = match last_run.filter(|last| last.fingerprint == fingerprint(ledger)) {
        Some(LastRun { sample, outcomes, .. }) => {
            let sample = Sample { collected: project.today(), ..sample };
            let saved = project.update(Some(&sample), |ledger| Ok(finish(ledger, standings(ledger))))?;
            (saved, sample, outcomes, true)
        }
        None => {
            let stored = store.threads()?;
            let (threads, sample) = choose_sample(project, &options.scope, &store, &stored, &people)?;
            let corpus = Corpus::new(&threads, ledger);
            let gists = corpus.gists();
            let vectors = vectors::vectors(&gists, &store, options.embeddings, progress)?;
            let has_model = vectors.iter().any(Option::is_some) || gists.iter().all(String::is_empty);
            progress.stage("Grouping threads", None);
            let saved = project.update(Some(&sample), |ledger| {
                let before = standings(ledger);
                evidence::forget_deleted(
                    ledger,
                    &stored.iter().map(|settled| (settled.thread.key, settled)).collect(),
                    &store,
                )?;
                ledger.reconcile();
                corpus.learn(&vectors, ledger, &people);
                Ok(finish(ledger, before))
            })?;
            let mut outcomes = BTreeMap::new();
            threads.iter().for_each(|settled| *outcomes.entry(settled.verdict.outcome).or_default() += 1);
            (
                saved,
                sample,
                outcomes,
                (has_model || options.embeddings == Embeddings::Off) && options.scope != Scope::Mine,
            )
        }
    };

    // The lessons are saved, so failing to note that costs the next run a little time and nothing else.
    let last_run =
        LastRun { fingerprint: fingerprint(&saved.ledger), sample: sample.clone(), outcomes: outcomes.clone() };
    let _ = store.set(SAMPLE, &sample).and_then(|()| store.set(LAST_RUN, &repeatable.then_some(last_run)));
    let Saved { value: before, ledger, view_problem } = saved;
    Ok(Saved { value: Learned { sample, outcomes, changed_pulls: synced.changed, before }, ledger, view_problem })
}

fn sync(project: &Project, options: &Options, store: &Store, ledger: &Ledger) -> Result<Synced> {
    let progress = project.progress;
    match &options.history {
        History::Forge { choice, max_wait, refresh } => {
            let mut forge =
                GitHub::connect(locate::target(choice, &project.workspace.git, progress)?, *max_wait, progress)?;
            let evidence = ledger.lessons.values().flat_map(|lesson| &lesson.evidence);
            let cited =
                evidence.filter(|(key, _)| key.source != Source::Imported).map(|(_, evidence)| evidence.pr).collect();
            sync::from_forge(&mut forge, store, &options.scope, &cited, *refresh, progress)
        }
        History::Backup(dir) => sync::from_backup(dir, store, &options.scope, progress),
        History::Stored => {
            if !store.has_pulls()? {
                progress.notice("No history is stored here yet. `precedent learn`, without `--offline`, fetches it.");
            }
            Ok(Synced::default())
        }
    }
}

/// The threads to learn from: all that are stored, or the user's own sample.
fn choose_sample<'a>(
    project: &Project,
    scope: &Scope,
    store: &Store,
    stored: &'a [Settled],
    people: &People,
) -> Result<(Vec<&'a Settled>, Sample)> {
    let bots_excluded = people.bots == BotPolicy::Exclude || *scope == Scope::Mine;
    let mut sample = Sample {
        collected: project.today(),
        pulls: 0,
        threads: stored.len(),
        author: None,
        bots: BTreeSet::new(),
        bots_excluded,
    };
    if *scope != Scope::Mine {
        let statuses = store.pull_statuses()?;
        sample.pulls = statuses.len();
        sample.bots = statuses.into_values().flat_map(|status| status.bots).collect();
        return Ok((stored.iter().collect(), sample));
    }

    let unknown = || {
        Error::failed(
            "your own pull requests have not been synced yet",
            "run `precedent learn --mine` without `--offline`",
        )
    };
    let OwnPulls { login, numbers } = store.get(sync::OWN_PULLS)?.ok_or_else(unknown)?;
    let mut statuses = store.pull_statuses()?;
    let (mut chosen, mut distinct) = (Vec::new(), BTreeSet::new());
    for number in numbers {
        if distinct.len() == TARGET_THREADS {
            break;
        }
        sample.pulls += 1;
        sample.bots.extend(statuses.remove(&number).into_iter().flat_map(|status| status.bots));
        for settled @ Settled { thread, .. } in
            stored.iter().filter(|settled| settled.thread.pr == number && !settled.thread.point.role.is_bot())
        {
            // One concern that a reviewer repeats on several lines is one thread.
            let body = Body::parse(&thread.point.body);
            let concern = (number, &thread.point.login, body.prose.to_lowercase(), body.suggestion.clone());
            if body.is_echo()
                || distinct.contains(&concern)
                || (distinct.len() < TARGET_THREADS && distinct.insert(concern))
            {
                chosen.push(settled);
            }
        }
    }
    chosen.sort_by_key(|settled| (settled.thread.point.at, settled.thread.key));
    Ok((chosen, Sample { threads: distinct.len(), author: Some(login), ..sample }))
}
