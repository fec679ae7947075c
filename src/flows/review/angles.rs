//! What each angle is given to read. An angle with nothing to read asks nothing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::parts::{MAX_SYMBOLS, Part};
use super::past::Past;
use crate::domain::finding::Angle;
use crate::domain::listing::{ChangedFile, ShownLines};
use crate::domain::review::guidance;
use crate::domain::symbols::{self, is_documentation, is_test};
use crate::domain::text::{one_line, printable};
use crate::domain::{scope, tokens};
use crate::flows::lookup::{Code, use_of};
use crate::flows::precedents::{Precedents, Source};
use crate::judge::question::batches;
use crate::judge::questions::excerpt::line;
use crate::judge::questions::review::ReviewChange;
use crate::repo::base_rules::BaseRules;
use crate::repo::snapshot::Match;

const CALLERS_SHOWN: usize = 4;
/// A name with more uses than this is too common to tell whose they are.
const TOO_COMMON: usize = 80;

/// What a question was about.
pub struct Brief {
    pub part: usize,
    pub angle: Angle,
    pub sources: HashMap<String, Source>,
}

pub struct Library<'a> {
    /// `None` where the commit before the change is not at hand.
    pub past: Option<Past<'a>>,
    pub code: &'a Code<'a>,
    pub rules: &'a BaseRules,
    pub precedents: &'a Precedents<'a>,
    /// The bytes that an angle may add to a question.
    pub room: usize,
}

impl Library<'_> {
    /// The bug scan comes last, so that a quicker question has filled the provider's cache by then.
    pub fn questions(&self, at: usize, part: &Part) -> Vec<(Brief, ReviewChange)> {
        let plain = |angle, material: String| (angle, material, HashMap::new());
        let labelled = |angle, sources| {
            let (material, sources) = label(sources);
            (angle, material, sources)
        };
        let commits = self.past.as_ref().map(|past| past.bearing_on(&part.files, self.room / 3));
        let mut all = vec![
            plain(Angle::Comments, self.comments(part)),
            labelled(Angle::History, commits.unwrap_or_default()),
            labelled(Angle::Feedback, self.precedents.bearing_on(&part.files, self.room)),
        ];
        all.extend(self.rules(part).into_iter().map(|material| plain(Angle::Rules, material)));
        all.retain(|(_, material, _)| !material.is_empty());
        all.push(plain(Angle::Bugs, self.neighbours(part)));
        let ask = |(angle, material, sources): (Angle, String, _)| {
            (Brief { part: at, angle, sources }, ReviewChange::new(&part.text, angle, &material))
        };
        all.into_iter().map(ask).collect()
    }

    /// Whole, in as many questions as that takes.
    fn rules(&self, part: &Part) -> Vec<String> {
        let paths: Vec<&str> = part.files.iter().flat_map(|file| file.diff.touched_paths()).collect();
        let files = self.rules.reaching(&paths);
        let rows = files
            .iter()
            .flat_map(|(path, text)| text.lines().filter(|row| !row.trim().is_empty()).map(move |row| (*path, row)));
        let material = |rows: Vec<(&str, &str)>| {
            let file = |rows: &[(&str, &str)]| {
                let text: String = rows.iter().map(|(_, row)| format!("|{}\n", printable(row))).collect();
                format!("## {}\n{text}\n", one_line(rows[0].0))
            };
            rows.chunk_by(|a, b| a.0 == b.0).map(file).collect()
        };
        batches(rows.collect(), self.room, usize::MAX, |(_, row)| row.len() + 2).into_iter().map(material).collect()
    }

    fn comments(&self, part: &Part) -> String {
        let each = self.room / 3 / part.files.len().clamp(1, 4);
        let of_file = |file: &&ChangedFile| {
            let rows = guidance::comments(file)
                .into_iter()
                .map(|comment| format!("{} |{}\n", comment.lines.start(), line(&comment.text, 700)));
            let rows = fill(rows, each.max(1000));
            (!rows.is_empty()).then(|| format!("## {}, numbered as before the change\n{rows}\n", one_line(file.path())))
        };
        fill(part.files.iter().filter_map(of_file), self.room)
    }

    /// The callers of what the change alters, and the definitions of what it newly calls.
    fn neighbours(&self, part: &Part) -> String {
        let added = part
            .files
            .iter()
            .filter(|file| !is_documentation(file.path()) && !is_test(file.path()))
            .flat_map(|file| file.diff.added());
        let mut seen = HashSet::new();
        let calls = added.flat_map(|(_, row)| symbols::calls(row));
        let called: Vec<&str> = calls.filter(|name| seen.insert(*name)).take(MAX_SYMBOLS).collect();
        let names: Vec<&str> = part.symbols.iter().map(String::as_str).chain(called.iter().copied()).collect();
        let (matches, shown) = (self.code.search(&names), ShownLines::of(&part.text));
        let uses = |name: &str| -> Vec<&Match> {
            let has_it =
                |found: &&Match| found.text.contains(name) && tokens::words(&found.text).any(|word| word == name);
            matches.iter().filter(has_it).filter(|found| !is_documentation(&found.path)).collect()
        };
        let callers = part.symbols.iter().filter_map(|name| {
            let mut uses = uses(name);
            uses.retain(|found| !shown.has(found.line, &found.text) && !symbols::is_comment(&found.text));
            if !(1..TOO_COMMON).contains(&uses.len()) {
                return None;
            }
            let nearness = |path: &str| {
                part.files.iter().map(|file| (scope::closeness(path, file.path(), false) * 100.0) as u8).max()
            };
            uses.sort_by_cached_key(|found| (is_test(&found.path), Reverse(nearness(&found.path))));
            let rows: String = uses.iter().take(CALLERS_SHOWN).map(|found| use_of(found)).collect();
            Some(format!("## Other uses of {name}: {}\n{rows}\n", uses.len()))
        });
        let definitions = called.iter().filter_map(|name| {
            let text = self.code.definition(name, &uses(name))?;
            let first = text.lines().nth(1)?;
            (!part.text.contains(first)).then(|| format!("## What {name} is\n{text}\n"))
        });
        fill(callers, self.room / 4) + &fill(definitions, self.room / 2)
    }
}

fn label(sources: Vec<(char, Source)>) -> (String, HashMap<String, Source>) {
    let labelled: Vec<(String, Source)> = sources
        .into_iter()
        .zip(1..)
        .map(|((letter, source), n): (_, usize)| (format!("{letter}{n}"), source))
        .collect();
    (
        labelled.iter().map(|(label, source)| format!("{label} {}\n", source.text)).collect(),
        labelled.into_iter().collect(),
    )
}

/// Each of the pieces that still fits.
fn fill(pieces: impl Iterator<Item = String>, room: usize) -> String {
    pieces.fold(String::new(), |text, piece| if text.len() + piece.len() <= room { text + &piece } else { text })
}
