//! Whatever needs reading. A judge returns facts; standing, scores and every write are decided elsewhere.

pub mod builtin;
pub mod embedding;
