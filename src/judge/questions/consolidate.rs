//! Which of these accepted comments share a root cause?

use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

use super::excerpt::line;
use crate::judge::question::{Question, Tier, covers, list, number, object, one_of, text, within};

pub struct Consolidate {
    input: String,
    known: usize,
    comments: usize,
}

#[derive(Deserialize)]
pub struct Answer {
    pub patterns: Vec<Found>,
}

#[derive(Deserialize)]
pub struct Found {
    pub comments: Vec<usize>,
    pub known: usize,
    pub name: String,
    pub cause: String,
    pub rule: String,
    reach: String,
}

impl Found {
    pub fn is_systemic(&self) -> bool {
        self.reach.trim().eq_ignore_ascii_case("systemic")
    }
}

impl Consolidate {
    pub fn new(known: &[&str], comments: &[String]) -> Self {
        let mut input = "Known patterns\n".to_owned();
        known.iter().zip(1..).for_each(|(rule, n)| _ = writeln!(input, "{n} {}", line(rule, 240)));
        input.push_str("\nComments\n");
        comments.iter().zip(1..).for_each(|(comment, n)| _ = writeln!(input, "{n} {}", line(comment, 700)));
        Self { input, known: known.len(), comments: comments.len() }
    }
}

impl Question for Consolidate {
    type Answer = Answer;
    const KIND: &'static str = "find-patterns";
    const TIER: Tier = Tier::Strong;
    const INSTRUCTIONS: &'static str = include_str!("consolidate.md");

    fn schema() -> Value {
        let pattern = object([
            ("comments", list(number())),
            ("known", number()),
            ("name", text()),
            ("cause", text()),
            ("rule", text()),
            ("reach", one_of(&["systemic", "local"])),
        ]);
        object([("patterns", list(pattern))])
    }

    fn input(&self) -> &str {
        &self.input
    }

    fn answer_tokens(&self) -> u64 {
        40 + self.comments as u64 * 80
    }

    fn check(&self, answer: &Answer) -> Result<(), String> {
        let placed: Vec<usize> = answer.patterns.iter().flat_map(|found| found.comments.clone()).collect();
        covers(&placed, self.comments, "comment")?;
        if placed.len() > self.comments {
            return Err("a comment is in more than one pattern".to_owned());
        }
        within(answer.patterns.iter().map(|found| found.known).filter(|known| *known > 0), self.known, "known pattern")
    }
}
