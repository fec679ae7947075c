//! The share of comments that repeat an earlier point, over time.

use std::iter::successors;

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use serde::Serialize;

use super::comments::Comment;
use super::share;
use crate::domain::standing::date_of;

/// The finest step that needs no more periods than this is taken.
const MAX_PERIODS: usize = 30;

#[derive(Debug, Serialize)]
pub struct Repeats {
    #[serde(flatten)]
    pub total: Count,
    pub step: Step,
    /// From the first comment to the last, with no gap.
    pub periods: Vec<Period>,
}

#[derive(Debug, Serialize)]
pub struct Period {
    pub start: Date,
    #[serde(flatten)]
    pub count: Count,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Count {
    /// Without the history, only those that a lesson cites.
    pub comments: usize,
    pub repeats: usize,
    /// `None` without the history, or with no comment.
    pub share: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Week,
    Month,
    Quarter,
    Year,
}

impl Count {
    pub fn of(comments: &[&Comment], has_history: bool) -> Self {
        let repeats = comments.iter().filter(|comment| comment.is_repeat).count();
        Self { comments: comments.len(), repeats, share: share(repeats, comments.len()).filter(|_| has_history) }
    }
}

impl Repeats {
    pub fn of(comments: &[Comment], has_history: bool) -> Self {
        let mut comments: Vec<&Comment> = comments.iter().collect();
        comments.sort_by_key(|comment| comment.at);
        let span = comments.first().zip(comments.last()).map(|(first, last)| (date_of(first.at), date_of(last.at)));
        let starts = |step: Step| span.into_iter().flat_map(move |(first, last)| step.starts(first, last));
        let fits = |step: &Step| starts(*step).nth(MAX_PERIODS).is_none();
        let step = [Step::Week, Step::Month, Step::Quarter].into_iter().find(fits).unwrap_or(Step::Year);
        let period = |start: Date| {
            let from = comments.partition_point(|comment| date_of(comment.at) < start);
            let to = comments.partition_point(|comment| step.start_of(date_of(comment.at)) <= start);
            Period { start, count: Count::of(comments.get(from..to).unwrap_or_default(), has_history) }
        };
        Self { total: Count::of(&comments, has_history), step, periods: starts(step).map(period).collect() }
    }
}

impl Step {
    fn starts(self, first: Date, last: Date) -> impl Iterator<Item = Date> {
        successors(Some(self.start_of(first)), move |start| start.checked_add(self.length()).ok())
            .take_while(move |start| *start <= last)
    }

    fn start_of(self, date: Date) -> Date {
        match self {
            Self::Week => date.saturating_sub(date.weekday().to_monday_zero_offset().days()),
            Self::Month => date.first_of_month(),
            Self::Quarter => date.first_of_month().saturating_sub(((date.month() - 1) % 3).months()),
            Self::Year => date.first_of_year(),
        }
    }

    fn length(self) -> Span {
        match self {
            Self::Week => 1.week(),
            Self::Month => 1.month(),
            Self::Quarter => 3.months(),
            Self::Year => 1.year(),
        }
    }
}
