//! Whether a lesson's check runs, and whether it can fail a run.

use std::fmt::{self, Display};

use super::Check;
use crate::domain::lesson::Lesson;
use crate::domain::scope;
use crate::domain::standing::{Activity, Assessment, Standing};
use crate::domain::text::code_span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Force {
    /// A person stands behind it.
    Fails,
    Warns,
    Unproven,
    /// With what became of its lesson.
    Stopped(&'static str),
}

impl Force {
    /// `None` if the lesson has no check.
    pub fn of(lesson: &Lesson, assessment: &Assessment) -> Option<Self> {
        lesson.check.as_ref()?;
        // Nobody approved a match that a judge made, which has a digest, or one that came with an imported view.
        let is_by_hand = lesson.superseded_by.is_some() && lesson.rule_digest.is_none() && !lesson.is_imported();
        let is_promoted = lesson.is_rule() || is_by_hand;
        Some(match (assessment.activity, assessment.standing) {
            (Activity::Dismissed, _) => Self::Stopped("dismissed"),
            (Activity::Retired, _) => Self::Stopped("retired"),
            (_, Standing::Rejected) => Self::Stopped("rejected"),
            (_, Standing::Candidate) if assessment.reopened_by.is_some() => Self::Stopped("contradicted"),
            _ if lesson.trusted_check().is_none() => Self::Unproven,
            _ if lesson.note.is_some() || lesson.enforced.is_some() || is_promoted => Self::Fails,
            _ => Self::Warns,
        })
    }

    pub fn runs(self) -> bool {
        matches!(self, Self::Fails | Self::Warns)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Fails => "fails",
            Self::Warns => "warns",
            Self::Unproven => "unproven",
            Self::Stopped(_) => "stopped",
        }
    }
}

impl Display for Force {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fails => f.write_str("fails a run"),
            Self::Warns => f.write_str("warns"),
            Self::Unproven => f.write_str("does not run, as it is unproven"),
            Self::Stopped(why) => write!(f, "does not run, as its lesson is {why}"),
        }
    }
}

impl Lesson {
    /// Its check as it is run. Paths that a person gave the lesson stand in where it names none, and narrow a mined one.
    pub fn scoped_check(&self) -> Option<Check> {
        let mut check = self.check.clone()?;
        let chosen = self.paths.as_deref().unwrap_or_default();
        if check.paths.is_empty() || (check.is_mined() && !chosen.is_empty()) {
            check.paths = scope::within(&check.paths, chosen);
        }
        Some(check)
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spans = |items: &[String]| items.iter().map(|item| code_span(item)).collect::<Vec<_>>().join(", ");
        let paths = if self.paths.is_empty() { "any file".to_owned() } else { spans(&self.paths) };
        match (&self.forbid, &self.pattern) {
            (Some(regex), _) => write!(f, "no line like {} in {paths}", code_span(regex))?,
            (_, Some(code)) => write!(f, "no code like {} in {paths}", code_span(code))?,
            _ if self.frozen => write!(f, "no edit to {paths}")?,
            _ => write!(f, "a change to {paths} needs one to {}", spans(&self.requires))?,
        }
        if !self.unless.is_empty() {
            write!(f, ", unless {}", spans(&self.unless))?;
        }
        self.replace.iter().try_for_each(|with| write!(f, ", replaced by {}", code_span(with)))
    }
}
