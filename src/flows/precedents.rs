//! What this team has accepted and argued down before, as far as it bears on a change.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::domain::body::Body;
use crate::domain::check::origin;
use crate::domain::ledger::Ledger;
use crate::domain::lesson::{Evidence, LessonId};
use crate::domain::listing::ChangedFile;
use crate::domain::people::People;
use crate::domain::pull::PullState;
use crate::domain::ranking::{Place, Ranked, rank};
use crate::domain::reading::gives_orders;
use crate::domain::review::Ground;
use crate::domain::standing::{Activity, Standing, is_rejection};
use crate::domain::text::counted;
use crate::domain::thread::{Outcome, Settled, ThreadKey};
use crate::domain::{scope, tokens};
use crate::judge::builtin::point::Point;
use crate::judge::builtin::wording;
use crate::judge::questions::excerpt::line;

/// The files with the most added lines stand for a large change.
const MAX_PLACES: usize = 30;
const MAX_THREADS: usize = 30;
const MAX_REFUSALS: usize = 4;

pub struct Precedents<'a> {
    ledger: &'a Ledger,
    people: &'a People,
    threads: HashMap<ThreadKey, &'a Settled>,
    refusals: Vec<Refusal>,
}

/// Something that a finding can cite by its label.
#[derive(Clone)]
pub struct Source {
    /// As the judge is shown it, without the label.
    pub text: String,
    pub ground: Ground,
    pub lesson: Option<LessonId>,
}

/// A point that was argued down.
pub struct Refusal {
    pub pr: u64,
    pub url: String,
    /// The point and why it fell, on one line.
    pub text: String,
    path: Option<String>,
    words: BTreeSet<String>,
}

impl<'a> Precedents<'a> {
    /// What was said on the pull request `current` is no precedent for it.
    pub fn new(ledger: &'a Ledger, people: &'a People, threads: &'a [Settled], current: Option<u64>) -> Self {
        let mut threads: HashMap<ThreadKey, &Settled> = (threads.iter())
            .filter(|settled| Some(settled.thread.pr) != current && !gives_orders(&settled.thread.point.body))
            .map(|settled| (settled.thread.key, settled))
            .collect();
        let mut refused: Vec<Evidence> = Vec::new();
        let mut owned: HashSet<ThreadKey> = HashSet::new();
        for Ranked { lesson, assessment, .. } in rank(ledger, people, &[]) {
            if assessment.activity != Activity::Active && assessment.activity != Activity::Dormant {
                lesson.evidence.keys().for_each(|key| _ = threads.remove(key));
            } else if assessment.standing == Standing::Rejected {
                refused.extend(
                    lesson
                        .evidence
                        .values()
                        .filter(|evidence| is_rejection(evidence))
                        .max_by_key(|evidence| evidence.date)
                        .cloned(),
                );
            }
            // One refusal does not bury a point that the team has adopted.
            owned.extend(lesson.evidence.keys().filter(|_| assessment.standing != Standing::Candidate));
        }
        // Anyone can open a pull request and say no in it. That settles something once the team lets it stand.
        let was_upheld = |settled: &Settled| {
            settled.thread.pr_state == PullState::Merged
                || settled.thread.replies.iter().any(|reply| people.trusts(reply.role))
        };
        let lone = threads
            .values()
            .filter(|settled| settled.verdict.outcome == Outcome::Rejected && !owned.contains(&settled.thread.key));
        refused.extend(
            lone.filter(|settled| was_upheld(settled)).map(|settled| evidence_of(settled)).filter(is_rejection),
        );
        refused.sort_by(|a, b| (b.date, &b.url).cmp(&(a.date, &a.url)));
        let refusal = |Evidence { pr, url, says, reason, path, .. }| Refusal {
            text: format!(
                "{} — argued down with: {}",
                line(&says, 300),
                line(reason.as_deref().unwrap_or("no reason given"), 300)
            ),
            words: Point::of_rule(&says).words,
            pr,
            url,
            path,
        };
        Self { ledger, people, threads, refusals: refused.into_iter().map(refusal).collect() }
    }

    /// Those that may be the same point as `words`, likeliest first.
    pub fn refusals_like(&self, words: &str, path: Option<&str>) -> Vec<&Refusal> {
        let words = LazyCell::new(|| Point::of_rule(words).words);
        let likeness = |refusal: &Refusal| {
            let shared = refusal.words.intersection(&words).count() as f32;
            let is_same_file = path.is_some() && refusal.path.as_deref() == path;
            shared / (refusal.words.len().max(4) as f32).sqrt() + if is_same_file { 0.4 } else { 0.0 }
        };
        let mut alike: Vec<(f32, &Refusal)> =
            self.refusals.iter().map(|refusal| (likeness(refusal), refusal)).collect();
        // Among a few, a judge can look at all; words would miss a point that was put differently.
        alike.retain(|(likeness, _)| *likeness > 0.3 || self.refusals.len() <= MAX_REFUSALS);
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        alike.into_iter().take(MAX_REFUSALS).map(|(_, refusal)| refusal).collect()
    }

    /// The lessons for these paths that someone whom the repository trusts has taught, strongest first.
    pub fn lessons_for(&self, paths: &[&str]) -> Vec<Ranked<'a>> {
        let places: Vec<Place> =
            paths.iter().take(MAX_PLACES).map(|path| Place { path: (*path).to_owned(), is_folder: false }).collect();
        let mut ranked = rank(self.ledger, self.people, &places);
        ranked.retain(|ranked| ranked.is_taught(self.people));
        ranked
    }

    /// Lessons first, then single threads that were accepted on these files or on code like this.
    pub fn bearing_on(&self, files: &[&ChangedFile], room: usize) -> Vec<(char, Source)> {
        let mut files = files.to_vec();
        files.sort_by_cached_key(|file| Reverse(file.diff.added().count()));
        let paths: Vec<&str> = files.iter().map(|file| file.path_before()).take(MAX_PLACES).collect();
        let lessons = self.lessons_for(&paths);
        let mut sources = within_room(lessons.iter().map(|ranked| ('L', self.lesson(ranked))), room * 3 / 4);
        let told: HashSet<&ThreadKey> =
            lessons.iter().take(sources.len()).flat_map(|ranked| ranked.lesson.evidence.keys()).collect();

        let added: LazyCell<HashSet<&str>, _> = LazyCell::new(|| {
            files.iter().flat_map(|file| file.diff.added()).flat_map(|(_, row)| tokens::words(row)).collect()
        });
        let bearing = |settled: &Settled| {
            let spot = settled.thread.spot.as_ref()?;
            let nearness = paths
                .iter()
                .map(|path| scope::closeness(&spot.path, path, false))
                .reduce(f32::max)
                .filter(|near| *near > 0.3)?;
            let names: HashSet<&str> = spot.commented.iter().flat_map(|row| tokens::words(row)).collect();
            let alike = names.iter().filter(|name| added.contains(*name)).count() as f32 / (names.len() + 1) as f32;
            (nearness >= 1.0 || alike >= 0.5).then_some(nearness + alike)
        };
        let mut threads: Vec<(f32, &Settled)> = (self.threads.values().copied())
            .filter(|settled| matches!(settled.verdict.outcome, Outcome::Accepted | Outcome::Partial))
            .filter(|settled| self.people.trusts(settled.thread.point.role) && !told.contains(&settled.thread.key))
            .filter_map(|settled| Some((bearing(settled)?, settled)))
            .collect();
        threads.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.thread.key.cmp(&a.1.thread.key)));
        let left = room.saturating_sub(sources.iter().map(|(_, source)| source.text.len()).sum());
        let points = threads.iter().filter(|(_, settled)| Point::of(&settled.thread).is_some()).take(MAX_THREADS);
        sources.extend(within_room(points.map(|(_, settled)| ('T', thread(settled))), left));
        sources
    }

    fn lesson(&self, Ranked { id, lesson, assessment, .. }: &Ranked) -> Source {
        let backing = match lesson.note {
            Some(_) => "a maintainer's note".to_owned(),
            None => format!("raised in {}", counted(assessment.prs.len(), "pull request")),
        };
        let mut text = format!("({backing}) {}", line(lesson.rule(), 300));
        text.extend(lesson.when().map(|when| format!(" When: {}", line(when, 160))));
        let draft = lesson.draft.as_ref();
        // A quotation often makes sense only beside the code that it was said of.
        let quoted =
            draft.and_then(|draft| self.threads.get(&draft.quote?)?.thread.spot.as_ref()).map(|spot| spot.code());
        let wrong = draft.and_then(|draft| draft.wrong.clone()).or(quoted).filter(|code| !code.trim().is_empty());
        text.extend(wrong.map(|code| format!("\n   said of: {}", line(&code, 140))));
        let first = origin(lesson);
        let ground = Ground::Thread {
            pr: first.map(|first| first.pr),
            says: lesson.rule().to_owned(),
            url: first.map(|first| first.url.clone()),
        };
        Source { text, ground, lesson: Some((*id).clone()) }
    }
}

/// The first ones, as far as they fit.
pub fn within_room(sources: impl Iterator<Item = (char, Source)>, mut room: usize) -> Vec<(char, Source)> {
    sources
        .take_while(|(_, source)| room.checked_sub(source.text.len() + 5).inspect(|left| room = *left).is_some())
        .collect()
}

fn evidence_of(settled: &Settled) -> Evidence {
    let says = settled.verdict.statement.clone().unwrap_or_else(|| wording::says(&Point::of_any(&settled.thread)));
    Evidence::of(settled, says)
}

fn thread(settled: &Settled) -> Source {
    let Evidence { pr, says, url, path, .. } = evidence_of(settled);
    let code = settled.thread.spot.as_ref().map(|spot| spot.code()).unwrap_or_default();
    let mut text = format!(
        "(accepted in {}) {}\n   said of: {}",
        line(&path.unwrap_or_default(), 100),
        line(&says, 260),
        line(&code, 140)
    );
    text.extend(
        Body::parse(&settled.thread.point.body).suggestion.map(|code| format!("\n   suggested: {}", line(&code, 140))),
    );
    Source { text, ground: Ground::Thread { pr: Some(pr), says, url: Some(url) }, lesson: None }
}
