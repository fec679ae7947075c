//! What GitHub's REST and GraphQL shapes have in common.

use serde::{Deserialize, Deserializer};

use crate::domain::pull::{Account, Association};

#[derive(Debug, Deserialize)]
pub struct Actor {
    #[serde(default, deserialize_with = "or_default")]
    login: String,
    #[serde(default, rename = "type", alias = "__typename", deserialize_with = "or_default")]
    kind: String,
}

pub fn account(actor: Option<&Actor>) -> Option<Account> {
    actor.and_then(|actor| Account::new(&actor.login, actor.kind.eq_ignore_ascii_case("bot")))
}

pub fn association(word: Option<&str>) -> Association {
    match word.unwrap_or_default().to_ascii_uppercase().as_str() {
        "OWNER" | "MEMBER" | "COLLABORATOR" => Association::Writer,
        "CONTRIBUTOR" => Association::Contributor,
        _ => Association::Outsider,
    }
}

/// Reads `null` as an absent key.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
