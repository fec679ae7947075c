//! Turns `--judge`, `PRECEDENT_JUDGE` and the user's config into a judge.

use super::backend::{Chosen, Model};
use crate::domain::error::Result;

/// What the command line and the environment say.
#[derive(Debug, Clone, Default)]
pub struct JudgeChoice {
    /// `NAME[:MODEL]`.
    pub judge: Option<String>,
    pub url: Option<String>,
}

/// `None` is the built-in judge.
pub fn choose(choice: &JudgeChoice) -> Result<Option<Chosen>> {
    let model = Model { name: String::new(), price: None };
    Ok((choice.judge.as_deref() == Some("host")).then(|| Chosen {
        name: "host".into(),
        fast: model.clone(),
        strong: model,
        concurrency: 1,
        max_input_bytes: 64_000,
        backend: None,
    }))
}

pub fn known_secrets() -> Vec<String> {
    Vec::new()
}
