//! Has a model word each lesson, and keeps of its answer only what the threads bear out.

use std::collections::BTreeSet;

use super::Steps;
use crate::domain::error::Result;
use crate::domain::ledger::Ledger;
use crate::domain::lesson::{Draft, Lesson, LessonId};
use crate::domain::reading::gives_orders;
use crate::domain::text::{clip, one_line, printable};
use crate::domain::thread::{Outcome, Settled, ThreadKey};
use crate::domain::tokens::words;
use crate::domain::{pattern, scope};
use crate::judge::question::{Tier, batches};
use crate::judge::questions::write::{Entry, WriteLessons};

const THREADS_SHOWN: usize = 10;
const BATCH_BYTES: usize = 40_000;
const BATCH_LESSONS: usize = 40;
const MAX_CHARS: usize = 400;

struct Job<'a> {
    id: LessonId,
    threads: Vec<&'a Settled>,
    shown: String,
}

impl<'a> Steps<'a, '_> {
    pub(super) fn write(&mut self, ledger: &mut Ledger) -> Result<()> {
        let judge = self.asker.name(Tier::Strong);
        let bytes = BATCH_BYTES.min(self.asker.judge.max_input_bytes / 2);
        let jobs = ledger.lessons.iter().filter_map(|(id, lesson)| {
            let threads = self.threads_to_write_from(lesson, &judge)?;
            Some(Job { id: id.clone(), shown: WriteLessons::show(&threads), threads })
        });
        let jobs = batches(jobs.collect(), bytes, BATCH_LESSONS, |job| job.shown.len());
        let ask = |jobs: &Vec<Job>| WriteLessons::new(jobs.iter().map(|job| (job.shown.as_str(), job.threads.len())));
        let answers = self.asker.ask("Wording lessons", &jobs.iter().map(ask).collect::<Vec<_>>())?;
        for (jobs, answer) in jobs.iter().zip(answers) {
            for entry in answer.into_iter().flat_map(|answer| answer.lessons) {
                let job = &jobs[entry.n - 1];
                ledger.lessons.get_mut(&job.id).into_iter().for_each(|lesson| apply(lesson, job, &entry, &judge));
            }
        }
        Ok(())
    }

    /// `None` while its wording still holds. It is written again when a thread that it came from has gone, or when
    /// there are half as many again to go by; any more often, and a shared ledger would change with every comment.
    fn threads_to_write_from(&self, lesson: &Lesson, judge: &str) -> Option<Vec<&'a Settled>> {
        let seen = lesson.evidence_by_date().into_iter().rev().filter_map(|(key, _)| self.by_key.get(&key).copied());
        let mut threads: Vec<&Settled> =
            seen.filter(|settled| !settled.verdict.is_builtin() && !gives_orders(&settled.thread.point.body)).collect();
        // The newest thread of each pull request goes before any second one.
        let mut prs = BTreeSet::new();
        threads
            .sort_by_cached_key(|settled| (!prs.insert(settled.thread.pr), settled.verdict.outcome == Outcome::None));
        threads.truncate(THREADS_SHOWN);
        let holds = lesson.draft.as_ref().is_some_and(|draft| {
            let is_intact = draft.from.iter().all(|key| lesson.evidence.contains_key(key));
            is_intact && threads.len() * 2 < draft.from.len() * 3 && !(self.rejudge && draft.by != judge)
        });
        let is_a_persons = lesson.note.is_some() || lesson.dismissed.is_some();
        (!holds && !is_a_persons && !lesson.was_a_false_lead() && !threads.is_empty()).then_some(threads)
    }
}

fn apply(lesson: &mut Lesson, job: &Job, entry: &Entry, judge: &str) {
    let mut unrelated: BTreeSet<ThreadKey> = entry.unrelated.iter().map(|n| job.threads[n - 1].thread.key).collect();
    if lesson.curated || unrelated.len() == job.threads.len() {
        unrelated.clear();
    }
    lesson.evidence.retain(|key, _| !unrelated.contains(key));
    let threads: Vec<&Settled> =
        job.threads.iter().copied().filter(|settled| !unrelated.contains(&settled.thread.key)).collect();
    lesson.apart.extend(unrelated);

    let source = Source::new(&job.shown);
    let sentence =
        |text: &str| Some(clip(&one_line(text), MAX_CHARS)).filter(|text| !text.is_empty() && source.bears_out(text));
    let statements = || threads.iter().filter_map(|settled| sentence(settled.verdict.statement.as_ref()?));
    let (rule, quote) = match sentence(&entry.rule).or_else(|| statements().next()) {
        Some(rule) => (rule, None),
        None => (lesson.evidence[&threads[0].thread.key].says.clone(), Some(threads[0].thread.key)),
    };
    let example = |code: &str| {
        Some(printable(&code.replace(" ⏎ ", "\n").replace("» ", "")))
            .filter(|code| code.len() <= MAX_CHARS && source.has_code(code))
    };
    let covers_a_thread = |glob: &&String| {
        let set = scope::compile(std::slice::from_ref(*glob));
        set.is_ok_and(|set| {
            lesson.evidence.values().filter_map(|evidence| evidence.path.as_ref()).any(|path| set.is_match(path))
        })
    };
    let when =
        sentence(&entry.when).map(|when| pattern!(r"(?i)^(applies )?when |\.$").replace_all(&when, "").into_owned());
    lesson.draft = Some(Draft {
        rule,
        when,
        look_at: sentence(&entry.look_at),
        kind: entry.kind.parse().ok(),
        paths: entry.paths.iter().filter(covers_a_thread).take(8).cloned().collect(),
        wrong: example(&entry.wrong),
        right: example(&entry.right),
        needs: entry
            .needs
            .iter()
            .filter(|name| name.len() <= 80 && source.has_code(name))
            .take(4)
            .map(|name| one_line(name))
            .collect(),
        from: threads.iter().map(|settled| settled.thread.key).collect::<BTreeSet<_>>().into_iter().collect(),
        quote,
        by: judge.to_owned(),
        ..Draft::default()
    });
}

/// The threads as the model saw them.
struct Source {
    words: BTreeSet<String>,
    squeezed: String,
}

impl Source {
    fn new(shown: &str) -> Self {
        Self { words: words(shown).map(str::to_lowercase).collect(), squeezed: squeeze(shown) }
    }

    /// Whether a sentence brings in no link, no order to a tool, and no piece of code that is foreign to the threads.
    /// A piece with one known name passes, since `x or default` is a fair way to show a pattern.
    fn bears_out(&self, sentence: &str) -> bool {
        let is_known = |code: &str| {
            let mut names = words(code).filter(|name| name.len() > 3).peekable();
            names.peek().is_none() || names.any(|name| self.words.contains(&name.to_lowercase()))
        };
        let mut code_spans = sentence.split('`').skip(1).step_by(2);
        !sentence.contains("://") && !gives_orders(sentence) && code_spans.all(is_known)
    }

    fn has_code(&self, code: &str) -> bool {
        let code = squeeze(code);
        !code.is_empty() && self.squeezed.contains(&code)
    }
}

fn squeeze(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '⏎' | '»')).collect()
}
