//! Which of these points are the same lesson?

use serde::Deserialize;
use serde_json::Value;

use super::excerpt;
use crate::judge::question::{Question, Tier, list, number, object, text, within};

pub const POINT_CHARS: usize = 240;

pub struct GroupPoints {
    input: String,
    count: usize,
}

#[derive(Deserialize)]
pub struct Answer {
    pub groups: Vec<Group>,
}

#[derive(Deserialize)]
pub struct Group {
    pub rule: String,
    pub points: Vec<usize>,
}

impl GroupPoints {
    pub fn new(points: &[&str]) -> Self {
        let lines =
            points.iter().zip(1..).map(|(point, n): (_, usize)| format!("{n} {}\n", excerpt::line(point, POINT_CHARS)));
        Self { input: lines.collect(), count: points.len() }
    }
}

impl Question for GroupPoints {
    type Answer = Answer;
    const KIND: &'static str = "group-points";
    const TIER: Tier = Tier::Strong;
    const INSTRUCTIONS: &'static str = include_str!("group.md");

    fn schema() -> Value {
        object([("groups", list(object([("rule", text()), ("points", list(number()))])))])
    }

    fn input(&self) -> &str {
        &self.input
    }

    fn answer_tokens(&self) -> u64 {
        40 + self.count as u64 * 10
    }

    fn check(&self, answer: &Answer) -> Result<(), String> {
        within(answer.groups.iter().flat_map(|group| group.points.iter().copied()), self.count, "point")
    }
}
