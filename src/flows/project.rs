//! A repository's settings and ledger, and the one way in which the ledger and the view are changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;

use crate::domain::digest;
use crate::domain::error::{Error, Result};
use crate::domain::ledger::Ledger;
use crate::domain::people::People;
use crate::domain::progress::Progress;
use crate::domain::standing::date_of;
use crate::domain::text::counted;
use crate::domain::thread::Settled;
use crate::domain::view::{self, Sample};
use crate::repo::config::Config;
use crate::repo::store::Store;
use crate::repo::workspace::{LEDGER, VIEW, Workspace};
use crate::repo::{files, ledger_file};

/// The store's key for what the last `learn` looked at.
pub const SAMPLE: &str = "sample";

pub struct Project<'a> {
    pub workspace: Workspace,
    pub config: Config,
    pub now: Timestamp,
    pub progress: &'a dyn Progress,
}

pub struct Saved<T> {
    pub value: T,
    pub ledger: Ledger,
    /// Why the view was not written, though the ledger was.
    pub view_problem: Option<Error>,
}

impl<'a> Project<'a> {
    pub fn open(dir: &Path, now: Timestamp, progress: &'a dyn Progress) -> Result<Self> {
        let workspace = Workspace::discover(dir)?;
        Ok(Self { config: Config::load(&workspace)?, workspace, now, progress })
    }

    pub fn today(&self) -> Date {
        date_of(self.now)
    }

    pub fn people(&self, ledger: &Ledger) -> People {
        self.config.people(ledger)
    }

    /// Empty if nothing has been learned.
    pub fn ledger(&self) -> Result<Ledger> {
        Ok(self.stored_ledger()?.unwrap_or_default())
    }

    fn stored_ledger(&self) -> Result<Option<Ledger>> {
        let path = self.workspace.locate(LEDGER)?;
        let text = files::read_text(&path)?.filter(|text| !text.trim().is_empty());
        text.map(|text| ledger_file::parse(&text, &path)).transpose()
    }

    /// The ledger as it will be once the view's own entries are imported.
    pub fn ledger_with_imports(&self) -> Result<Ledger> {
        Ok(self.import()?.ledger)
    }

    pub fn threads(&self) -> Result<Vec<Settled>> {
        Store::open_existing(&self.workspace.store_path())?.map_or(Ok(Vec::new()), |store| store.threads())
    }

    /// When each stored pull request was opened.
    pub fn openings(&self) -> Result<HashMap<u64, Timestamp>> {
        Store::open_existing(&self.workspace.store_path())?.map_or(Ok(HashMap::new()), |store| store.openings())
    }

    /// Changes the ledger under the lock, then writes it and the view. If `change` fails, nothing is written.
    pub fn update<T>(
        &self,
        sample: Option<&Sample>,
        change: impl FnOnce(&mut Ledger) -> Result<T>,
    ) -> Result<Saved<T>> {
        let _lock = self.workspace.write_lock()?;
        let Import { mut ledger, view, imported } = self.import()?;
        let value = change(&mut ledger)?;
        let people = self.people(&ledger);
        ledger.mark_bots(&people);
        ledger.reconcile();

        self.workspace.register_with_git()?;
        if let Some((count, text)) = imported {
            let copy = self.workspace.private_dir().join(format!("imported-{}.md", digest::short(&text, 8)));
            files::write_atomic(&copy, text.as_bytes())?;
            let (count, copy) = (counted(count, "lesson"), self.workspace.shown(&copy));
            self.progress.notice(&format!("Imported {count} from {VIEW}. The file as it was is in {copy}."));
        }
        write(&self.workspace.locate(LEDGER)?, &ledger_file::render(&ledger))?;
        let last_sample = || Store::open_existing(&self.workspace.store_path()).ok()??.get(SAMPLE).ok()?;
        let text = view::render(&ledger, &people, sample.cloned().or_else(last_sample).as_ref());
        let view_problem = view.and_then(|path| write(&path, &text)).err();
        Ok(Saved { value, ledger, view_problem })
    }

    fn import(&self) -> Result<Import> {
        let stored = self.stored_ledger()?;
        let ledger_was_lost = stored.is_none();
        let (mut ledger, mut imported) = (stored.unwrap_or_default(), None);
        let view = self.workspace.locate(VIEW).and_then(|path| {
            let text = files::read_text(&path)?.unwrap_or_default();
            let count = view::import(&text, &mut ledger, ledger_was_lost).map_err(|reason| {
                Error::failed(
                    format!(
                        "{} was left as it is, because it is not in the layout that precedent writes: {reason}",
                        self.workspace.shown(&path)
                    ),
                    "rename that file and run `precedent learn`; until then, `precedent lessons` shows the lessons",
                )
            })?;
            imported = (count > 0).then_some((count, text));
            Ok(path)
        });
        Ok(Import { ledger, view, imported })
    }

    /// Whether the view could be written.
    pub fn check_view(&self) -> Result<PathBuf> {
        self.import()?.view
    }
}

struct Import {
    ledger: Ledger,
    /// Where the view goes, or why what is there must stay.
    view: Result<PathBuf>,
    /// How many entries came from the view, and its text.
    imported: Option<(usize, String)>,
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().inspect(|folder| files::sweep_temporaries(folder));
    files::write_atomic(path, text.as_bytes()).map(drop)
}
