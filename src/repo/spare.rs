//! Copies that git cannot overwrite or clean away, as it does ignored files without asking.

use std::fs;
use std::path::{Path, PathBuf};

use super::workspace::Workspace;
use super::{files, ledger_file};
use crate::domain::digest;
use crate::domain::error::Result;
use crate::domain::ledger::Ledger;

const DECISIONS: &str = "decisions.toml";
const VIEW_DIGEST: &str = "view.sha256";

/// The lessons that a person had a hand in, as of the last write to an untracked ledger.
pub fn decisions(workspace: &Workspace) -> Option<Ledger> {
    let path = workspace.private_dir().join(DECISIONS);
    ledger_file::parse(&files::read_text(&path).ok()??, &path).ok()
}

/// `None` once the ledger is tracked, when git keeps it safe.
pub fn keep_decisions(workspace: &Workspace, ledger: Option<&Ledger>) -> Result<()> {
    let path = workspace.private_dir().join(DECISIONS);
    let pinned = ledger.iter().flat_map(|ledger| &ledger.lessons).filter(|(_, lesson)| lesson.is_pinned());
    let lessons = pinned.map(|(id, lesson)| (id.clone(), lesson.clone())).collect();
    match (Ledger { lessons, ..Ledger::default() }) {
        spare if spare.lessons.is_empty() => drop(fs::remove_file(path)),
        spare => return files::write_atomic(&path, ledger_file::render(&spare).as_bytes()).map(drop),
    }
    Ok(())
}

/// Keeps a view that is not as we last wrote it, and returns where.
pub fn keep_edited_view(workspace: &Workspace, text: &str, is_foreign: bool) -> Result<Option<PathBuf>> {
    let last_written = files::read_text(&workspace.private_dir().join(VIEW_DIGEST))?;
    if text.trim().is_empty() || !last_written.map_or(is_foreign, |ours| !ours.contains(&digest::sha256(text))) {
        return Ok(None);
    }
    keep_copy(workspace, text).map(|(copy, is_new)| is_new.then_some(copy))
}

/// Keeps a text that is about to be overwritten. Returns where, and whether that copy is new.
pub fn keep_copy(workspace: &Workspace, text: &str) -> Result<(PathBuf, bool)> {
    let copy = workspace.private_dir().join(format!("imported-{}.md", digest::short(text, 8)));
    let is_new = files::write_atomic(&copy, text.as_bytes())?;
    Ok((copy, is_new))
}

/// Until it is written, the old view and the new both count as ours, so that a kill makes neither look edited.
pub fn write_view(workspace: &Workspace, path: &Path, text: &str) -> Result<()> {
    let (record, new) = (workspace.private_dir().join(VIEW_DIGEST), digest::sha256(text));
    if let Some(old) = files::read_text(&record)?.filter(|old| !old.contains(&new)) {
        files::write_atomic(&record, format!("{old}\n{new}").as_bytes())?;
    }
    files::write_atomic(path, text.as_bytes())?;
    files::write_atomic(&record, new.as_bytes()).map(drop)
}
