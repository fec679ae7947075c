//! What a command printed, and the assertions that most tests make of it.

use std::fmt;
use std::process::Output;

use serde::Deserialize;
use serde_json::Value;

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {:?}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}: {self}");
        self
    }

    #[track_caller]
    pub fn notes(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}: {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} is in the output: {self}");
        self
    }

    /// Exactly one error, which holds `cause`, followed by a hint that holds `next_step`.
    #[track_caller]
    pub fn fails(self, code: i32, cause: &str, next_step: &str) -> Self {
        let errors: Vec<&str> = self.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
        let hint = self.stderr.lines().last().and_then(|line| line.strip_prefix("hint: "));
        assert!(matches!(errors[..], [error] if error.contains(cause)), "expected one error with {cause:?}: {self}");
        assert!(hint.is_some_and(|hint| hint.contains(next_step)), "expected a hint with {next_step:?}: {self}");
        self.exits(code)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let value: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"));
        assert!(value.is_object(), "{self}");
        value
    }
}

/// One of `lessons --json`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Lesson {
    pub id: String,
    pub rule: String,
    pub standing: String,
    pub activity: String,
    pub note: bool,
    pub because: Option<String>,
    pub paths: Vec<String>,
    pub prs: Vec<u64>,
    pub aliases: Vec<String>,
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Evidence {
    pub comment_id: Option<u64>,
    pub pr: u64,
    pub outcome: String,
    pub url: String,
    pub says: String,
}

/// One of `threads --json`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Thread {
    pub comment_id: u64,
    pub pr: u64,
    pub source: String,
    pub path: Option<String>,
    pub outcome: String,
    pub basis: String,
    pub reviewer: Option<String>,
    pub role: String,
    pub body: String,
    pub replies: usize,
}
