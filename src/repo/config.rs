//! Project settings. A pull request can change this file, so it holds no endpoint, token or command.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use super::workspace::{CONFIG, Workspace};
use super::{files, toml_text};
use crate::domain::error::Result;
use crate::domain::ledger::Ledger;
use crate::domain::people::{BotPolicy, People, Trust};
use crate::domain::promotion::targets::Globs;
use crate::domain::review;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    bots: BotPolicy,
    bot_accounts: Vec<String>,
    review_bots: Vec<String>,
    trust: Trust,
    /// More files that hold written rules than the well-known ones.
    pub rule_files: Vec<String>,
    /// The files that `promote` may write to.
    pub targets: Globs,
    pub review: review::Settings,
}

impl Config {
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let path = workspace.locate(CONFIG)?;
        let text = files::read_text(&path)?.unwrap_or_default();
        Self::parse(&text, &path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        toml_text::parse(text, path, "mend that line, or remove it to get the default")
    }

    /// The globs of the rule files beyond the well-known ones.
    pub fn more_rule_files(&self, ledger: &Ledger) -> Vec<String> {
        [self.rule_files.clone(), ledger.promoted_files()].concat()
    }

    pub fn people(&self, ledger: &Ledger) -> People {
        People {
            bots: self.bots,
            trust: self.trust,
            bot_accounts: logins(self.bot_accounts.iter().chain(&ledger.bot_accounts)),
            review_bots: logins(self.review_bots.iter()),
        }
    }
}

fn logins<'a>(typed: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
    typed.map(|login| login.trim().trim_start_matches('@').trim_end_matches("[bot]").to_lowercase()).collect()
}
