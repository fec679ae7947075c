//! What `check` and `review` report on a change.

use serde::Serialize;

use super::lesson::LessonId;
use super::thread::vocabulary;

vocabulary! {
    /// Only an error fails a run.
    Level { Warning = "warning", Error = "error" }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub path: String,
    pub line: u32,
    pub level: Level,
    pub message: String,
    pub lesson: Option<LessonId>,
    /// From 0 to 100.
    pub confidence: u8,
    /// The text of that line. A finding on a whole file has none.
    pub code: Option<String>,
    /// What a replacement would make of the code.
    pub fix: Option<String>,
    /// The thread that the lesson came from.
    pub url: Option<String>,
}

/// A file that was not looked at.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Skipped {
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }
}
