//! The store's outline of each thread, which a long history has so that a run need not read it all.

use rusqlite::{Row, params};

use super::store::Store;
use crate::domain::error::Result;
use crate::domain::thread::{Outcome, ThreadKey};

/// Made on first use, so that stores with and without them are of one format. The index spares `pull_statuses` from
/// reading past every pull request's text.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sketches (
        pr INTEGER NOT NULL, key TEXT NOT NULL, outcome TEXT NOT NULL, terms BLOB NOT NULL, PRIMARY KEY (pr, key)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS pull_statuses ON pulls (number, updated_at, from_backup, settled_under, awaited_commits, bots);
";

pub struct Sketch {
    pub pr: u64,
    pub key: ThreadKey,
    pub outcome: Outcome,
    pub terms: Vec<u32>,
}

impl Store {
    /// In place of those of these pull requests, or of all.
    pub fn put_sketches(&self, prs: Option<&[u64]>, sketches: &[Sketch]) -> Result<()> {
        self.atomically(|| {
            self.execute_batch(SCHEMA)?;
            match prs {
                Some(prs) => prs.iter().try_for_each(|pr| {
                    self.execute("DELETE FROM sketches WHERE pr = ?", [pr.cast_signed()]).map(drop)
                })?,
                None => self.execute_batch("DELETE FROM sketches")?,
            }
            sketches.iter().try_for_each(|Sketch { pr, key, outcome, terms }| {
                let terms: Vec<u8> = terms.iter().flat_map(|term| term.to_le_bytes()).collect();
                let row = params![pr.cast_signed(), key.to_string(), outcome.to_string(), terms];
                self.execute("INSERT OR REPLACE INTO sketches VALUES (?, ?, ?, ?)", row).map(drop)
            })
        })
    }

    /// By the number of the pull request.
    pub fn sketches(&self) -> Result<Vec<Sketch>> {
        self.rows("SELECT pr, key, outcome, terms FROM sketches ORDER BY pr", [], |row| {
            let terms = row.get_ref(3)?.as_blob()?.as_chunks().0.iter().map(|term| u32::from_le_bytes(*term)).collect();
            Ok(Sketch { pr: row.get::<_, i64>(0)?.cast_unsigned(), key: word(row, 1)?, outcome: word(row, 2)?, terms })
        })
    }
}

fn word<T: std::str::FromStr<Err = String>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let unreadable =
        |reason: String| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, reason.into());
    row.get_ref(column)?.as_str()?.parse().map_err(unreadable)
}
