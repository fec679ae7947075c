//! What ranks each lesson of a long ledger, kept so that showing the strongest does not mean reading them all.
//!
//! The file has a line with its key, a line with the `Index`, and then each lesson as JSON. It is made again whenever
//! the key differs, and any trouble with it only costs time.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hasher;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHasher};
use serde::{Deserialize, Serialize};

use super::files;
use super::workspace::{LEDGER, Workspace};
use crate::domain::ledger::Ledger;
use crate::domain::lesson::{Lesson, LessonId};
use crate::domain::people::People;
use crate::domain::ranking::{Merit, Reach, rank};
use crate::domain::{digest, limits};

/// A shorter ledger is read in a millisecond or two.
const LONG_LEDGER: u64 = 100_000;
const CHUNK: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
pub struct Index {
    pub rows: Vec<Row>,
    /// Many lessons share one.
    pub reaches: Vec<Reach>,
    pub violations: BTreeMap<String, usize>,
}

/// The id, the merit, the place among `reaches`, and where the lesson is in the file.
#[derive(Serialize, Deserialize)]
pub struct Row(pub LessonId, pub Merit, pub usize, pub (u64, u64));

impl Index {
    pub fn of(ledger: &Ledger, people: &People) -> Self {
        let mut places: FxHashMap<Reach, usize> = FxHashMap::default();
        let mut reaches = Vec::new();
        let mut place = |reach: Reach| {
            *places.entry(reach).or_insert_with_key(|reach| {
                reaches.push(reach.clone());
                reaches.len() - 1
            })
        };
        let ranked = rank(ledger, people, &[]).into_iter();
        let rows = ranked.map(|it| Row(it.id.clone(), it.merit, place(Reach::of(it.lesson)), (0, 0))).collect();
        Self { rows, reaches, violations: ledger.violations.clone() }
    }

    /// `ledger` is the one that it is of.
    pub fn save(&mut self, workspace: &Workspace, key: &str, ledger: &Ledger) -> Option<()> {
        let mut lessons = Vec::new();
        for Row(id, _, _, place) in &mut self.rows {
            let start = lessons.len() as u64;
            serde_json::to_writer(&mut lessons, ledger.lessons.get(id)?).ok()?;
            *place = (start, lessons.len() as u64);
        }
        let head = format!("{key}\n{}\n", serde_json::to_string(self).ok()?);
        files::write_atomic(&path(workspace), &[head.as_bytes(), &lessons].concat()).ok().map(drop)
    }
}

pub struct Stored {
    pub index: Index,
    file: File,
    lessons_start: u64,
}

impl Stored {
    pub fn open(workspace: &Workspace, key: &str) -> Option<Self> {
        let file = File::open(path(workspace)).ok()?;
        let mut reader = BufReader::with_capacity(CHUNK, (&file).take(limits::DOCUMENT.bytes() as u64));
        let mut head = String::new();
        let key_end = reader.read_line(&mut head).ok().filter(|_| head.trim_end() == key)?;
        reader.read_line(&mut head).ok()?;
        Some(Self { index: serde_json::from_str(&head[key_end..]).ok()?, lessons_start: head.len() as u64, file })
    }

    pub fn lesson(&self, Row(_, _, _, (start, end)): &Row) -> Option<Lesson> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(self.lessons_start.checked_add(*start)?)).ok()?;
        let mut json = String::with_capacity(CHUNK);
        file.take(end.checked_sub(*start)?).read_to_string(&mut json).ok()?;
        serde_json::from_str(&json).ok()
    }
}

/// Of all that the index depends on: the ledger, the settings, and the store, which has the counts of violations.
/// `None` for a ledger that needs no index.
pub fn key(workspace: &Workspace, settings: &People) -> Option<String> {
    let mut ledger = File::open(workspace.locate(LEDGER).ok()?).ok()?;
    (LONG_LEDGER..=limits::DOCUMENT.bytes() as u64).contains(&ledger.metadata().ok()?.len()).then_some(())?;
    // By its contents, as an edit can leave its size and its time as they were.
    let (mut hasher, mut chunk) = (FxHasher::default(), [0; CHUNK]);
    while let read @ 1.. = ledger.read(&mut chunk).ok()? {
        hasher.write(&chunk[..read]);
    }
    let store = ["db", "db-wal"].map(|extension| {
        let file = workspace.store_path().with_extension(extension).metadata().ok().filter(|file| file.len() > 0)?;
        Some((file.len(), file.modified().ok()?))
    });
    Some(digest::fingerprint(&(env!("CARGO_PKG_VERSION"), hasher.finish(), store, settings)))
}

fn path(workspace: &Workspace) -> PathBuf {
    workspace.private_dir().join("lessons.index")
}
