//! What a `learn` is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::Embeddings;
use crate::domain::digest;
use crate::forge::locate::ForgeChoice;
use crate::judge::backend::Chosen;
use crate::judge::spending::Budget;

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

pub struct Judging {
    pub judge: Chosen,
    pub budget: Option<Budget>,
    /// Say what it would cost, and ask nothing.
    pub estimate: bool,
    /// Read again what another model has read.
    pub rejudge: bool,
}

pub struct Options {
    pub history: History,
    pub scope: Scope,
    pub embeddings: Embeddings,
    /// `None` is the built-in judge.
    pub judging: Option<Judging>,
    /// Drop a run that waits for answers, and sync again.
    pub restart: bool,
}

impl Options {
    pub(super) fn judge(&self) -> Option<(&str, &str, &str, bool)> {
        let Judging { judge, rejudge, .. } = self.judging.as_ref()?;
        Some((&judge.name, &judge.fast.name, &judge.strong.name, *rejudge))
    }

    /// The same for two runs exactly when the second can take up the first.
    pub(super) fn command(&self) -> String {
        digest::short(format!("{:?} {:?} {:?}", self.history, self.scope, self.judge()), 24)
    }
}
