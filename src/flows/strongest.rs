//! The first lessons of each standing for some paths. Of a long ledger, only those are read.

use std::collections::BTreeMap;

use super::project::Project;
use crate::domain::error::Result;
use crate::domain::ledger::Ledger;
use crate::domain::lesson::{Lesson, LessonId};
use crate::domain::people::People;
use crate::domain::ranking::{Place, Ranked, rank};
use crate::domain::standing::Standing;
use crate::repo::lesson_index::{self, Index, Row, Stored};

pub struct Strongest {
    /// With the chosen lessons alone.
    ledger: Ledger,
    order: Vec<LessonId>,
    /// How many live lessons of each standing there were to choose from.
    pub live: BTreeMap<Standing, usize>,
    /// All lessons, live or not.
    pub total: usize,
}

impl Strongest {
    pub fn find(project: &Project, places: &[Place], cap: &dyn Fn(Standing) -> usize) -> Result<Self> {
        let key = || lesson_index::key(&project.workspace, &project.people(&Ledger::default()));
        let before = key();
        let stored = before.as_ref().and_then(|key| Stored::open(&project.workspace, key));
        if let Some(found) = stored.and_then(|stored| Self::among(&stored.index, places, cap, |row| stored.lesson(row)))
        {
            return Ok(found);
        }
        let ledger = project.ledger_with_counts()?;
        let mut index = Index::of(&ledger, &project.people(&ledger));
        // What changed while it was read may not be what the key is of.
        if let Some(key) = before.filter(|before| Some(before) == key().as_ref()) {
            index.save(&project.workspace, &key, &ledger);
        }
        let found = Self::among(&index, places, cap, |Row(id, ..)| ledger.lessons.get(id).cloned());
        Ok(found.expect("an index has only its ledger's lessons"))
    }

    fn among(
        index: &Index,
        places: &[Place],
        cap: &dyn Fn(Standing) -> usize,
        read: impl Fn(&Row) -> Option<Lesson>,
    ) -> Option<Self> {
        let relevances: Vec<f32> = index.reaches.iter().map(|reach| reach.relevance(places)).collect();
        let mut rows: Vec<(&Row, f32)> =
            index.rows.iter().map(|row| Some((row, *relevances.get(row.2)?))).collect::<Option<_>>()?;
        rows.retain(|(Row(_, merit, ..), relevance)| merit.is_live(*relevance));
        rows.sort_by(|(a, here), (b, there)| a.1.order(*here, &b.1, *there).then_with(|| a.0.cmp(&b.0)));

        let ledger = Ledger { violations: index.violations.clone(), ..Ledger::default() };
        let mut found = Self { ledger, order: Vec::new(), live: BTreeMap::new(), total: index.rows.len() };
        for (row @ Row(id, merit, ..), _) in rows {
            let count = found.live.entry(merit.standing).or_default();
            *count += 1;
            if *count <= cap(merit.standing) {
                found.ledger.lessons.insert(id.clone(), read(row)?);
                found.order.push(id.clone());
            }
        }
        Some(found)
    }

    /// In the order that they have among all lessons.
    pub fn ranked(&self, people: &People, places: &[Place]) -> Vec<Ranked<'_>> {
        let mut ranked = rank(&self.ledger, people, places);
        ranked.sort_by_cached_key(|ranked| self.order.iter().position(|id| id == ranked.id));
        ranked
    }
}
