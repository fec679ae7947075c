//! Syncing by itself, for a command that reads history and learns nothing.

use std::collections::BTreeSet;

use super::{History, Scope, sync};
use crate::domain::error::Result;
use crate::flows::project::Project;
use crate::forge;
use crate::repo::store::Store;

pub fn fetch(project: &Project, store: &Store, history: &History, scopes: &[Scope]) -> Result<()> {
    let (_lock, progress) = (project.workspace.learn_lock()?, project.progress);
    match history {
        History::Forge { choice, max_wait, refresh } => {
            let mut forge = forge::connect(choice, &project.workspace.git, *max_wait, progress)?;
            let mut sync =
                |scope| sync::from_forge(&mut *forge, store, scope, &BTreeSet::new(), *refresh, project.now, progress);
            scopes.iter().try_for_each(|scope| sync(scope).map(drop))
        }
        History::Backup(dir) => sync::from_backup(dir, store, &Scope::All, progress).map(drop),
        History::Stored => Ok(()),
    }
}
