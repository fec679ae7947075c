//! Hashes that stay the same across platforms and releases, since ids and stored keys derive from them.

use serde::Serialize;
use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The first `digits` hexadecimal digits of the hash.
pub fn short(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    let mut hash = sha256(bytes);
    hash.truncate(digits);
    hash
}

/// Tells whether a value has changed since it was last seen.
pub fn fingerprint(value: &impl Serialize) -> String {
    short(serde_json::to_vec(value).unwrap_or_default(), 24)
}
