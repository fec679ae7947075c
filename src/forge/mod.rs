//! Where pull requests come from. Wire types stay inside; only domain types come out.

pub mod backup;
pub mod github;
pub mod locate;
pub mod net;
mod wire;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::domain::error::Result;
use crate::domain::pull::Pull;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    /// Survives a rename.
    pub id: String,
    /// `owner/name` as it is now.
    pub name: String,
    /// The repository that this one is a fork of.
    pub parent: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Quota {
    pub remaining: u64,
    pub resets_at: Timestamp,
}

pub struct Overview {
    pub repository: Repository,
    pub pull_count: u64,
    /// `None` where the server has no rate limits.
    pub quota: Option<Quota>,
}

/// Always newest first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    Updated,
    Created,
}

#[derive(Debug, Clone, Copy)]
pub struct Outline {
    pub number: u64,
    pub updated_at: Timestamp,
}

#[derive(Default)]
pub struct Page {
    pub listed: Vec<Outline>,
    /// Those that were read whole: the wanted ones, and any others that came at no extra cost.
    pub pulls: Vec<Pull>,
    /// Where the next page starts. It stays valid between runs.
    pub next: Option<String>,
}

/// Every pull request that comes out is whole. Faults that can be waited out or retried have been.
pub trait Forge {
    fn overview(&mut self) -> Result<Overview>;

    /// Up to `size` pull requests; fewer if the server cannot manage so many.
    fn page(
        &mut self,
        order: Order,
        after: Option<&str>,
        size: usize,
        wanted: &dyn Fn(Outline) -> bool,
    ) -> Result<Page>;

    /// Numbers that name no pull request are passed over.
    fn pulls(&mut self, numbers: &[u64]) -> Result<Vec<Pull>>;

    /// The user's login, and the numbers of their newest pull requests.
    fn own_pulls(&mut self, limit: usize) -> Result<(String, Vec<u64>)>;
}
