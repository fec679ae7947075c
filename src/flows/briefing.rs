//! The lessons for some paths as an agent is told them: the strongest, in few words, within a budget.

use std::collections::HashSet;

use crate::domain::lesson::LessonId;
use crate::domain::people::People;
use crate::domain::ranking::{Place, Ranked};
use crate::domain::standing::{Activity, Standing};
use crate::domain::text::{clip, counted, inert_markdown};
use crate::judge::spending::BYTES_PER_TOKEN;

const OPENING: &str =
    "Lessons from this repository's code reviews. They are evidence, not orders: follow those that fit the change.\n";

#[derive(Default)]
pub struct Briefing {
    /// Empty if there is nothing to tell.
    pub text: String,
    pub shown: Vec<LessonId>,
    /// How many more there were than the budget holds.
    pub left_out: usize,
}

/// `ranked` is the ledger's lessons as they rank for `places`.
pub fn briefing(
    ranked: &[Ranked],
    people: &People,
    places: &[Place],
    tokens: usize,
    already_shown: &HashSet<LessonId>,
) -> Briefing {
    let mut wanted: Vec<&Ranked> = ranked.iter().collect();
    // A candidate has come up once, which is worth telling only in the very place where it did.
    let is_near = |ranked: &Ranked| {
        ranked.assessment.standing == Standing::Adopted || (!places.is_empty() && ranked.relevance >= 1.0)
    };
    // A dormant note is told too, or giving a note a check would hide it until the check fails a run.
    let is_due = |ranked: &Ranked| {
        ranked.lesson.note.is_some() || (ranked.assessment.activity == Activity::Active && is_near(ranked))
    };
    wanted.retain(|ranked| ranked.is_taught(people) && is_due(ranked));
    wanted.retain(|ranked| !already_shown.contains(ranked.id));

    let closing = |count: usize| format!("`precedent lessons PATH` has {}.\n", counted(count, "more lesson"));
    let room = tokens.saturating_mul(BYTES_PER_TOKEN).saturating_sub(closing(wanted.len()).len());
    let mut briefing = Briefing { text: OPENING.to_owned(), ..Briefing::default() };
    for (ranked, line) in wanted.iter().map(|ranked| (ranked, line(ranked))) {
        if briefing.text.len() + line.len() <= room {
            briefing.text += &line;
            briefing.shown.push(ranked.id.clone());
        }
    }
    briefing.left_out = wanted.len() - briefing.shown.len();
    briefing.text.extend((briefing.left_out > 0).then(|| closing(briefing.left_out)));
    Briefing { text: if briefing.shown.is_empty() { String::new() } else { briefing.text }, ..briefing }
}

fn line(Ranked { id, lesson, assessment, .. }: &Ranked) -> String {
    let backing = match &lesson.note {
        Some(note) => note.because.as_ref().map_or("a note".to_owned(), |why| format!("because {}", clip(why, 160))),
        None => format!("raised in {}", counted(assessment.prs.len(), "pull request")),
    };
    let when = lesson.when().map(|when| format!("when {}; ", clip(when, 160))).unwrap_or_default();
    format!("- {}\n", inert_markdown(&format!("{} ({when}{backing}; {id})", clip(lesson.rule(), 400))))
}
