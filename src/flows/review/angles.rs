//! What each angle is given to read. An angle with nothing to read asks nothing.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::parts::Part;
use crate::domain::finding::Angle;
use crate::domain::listing::{ChangedFile, shows_line};
use crate::domain::review::{Ground, guidance};
use crate::domain::symbols::{self, is_documentation, is_test};
use crate::domain::text::{one_line, printable};
use crate::domain::{scope, tokens};
use crate::flows::lookup::{Code, use_of};
use crate::flows::precedents::{Precedents, Source, within_room};
use crate::judge::question::batches;
use crate::judge::questions::excerpt::line;
use crate::judge::questions::review::ReviewChange;
use crate::repo::base_rules::BaseRules;
use crate::repo::git::Git;
use crate::repo::history::{self, Commit};
use crate::repo::snapshot::Match;

const MAX_SYMBOLS: usize = 25;
const CALLERS_SHOWN: usize = 4;
/// A name with more uses than this is too common to tell whose they are.
const TOO_COMMON: usize = 80;
const COMMITS_PER_FILE: usize = 4;
const MAX_BLAMED_RANGES: usize = 40;

/// What a question was about.
pub struct Brief {
    pub part: usize,
    pub angle: Angle,
    pub sources: HashMap<String, Source>,
}

pub struct Library<'a> {
    pub git: &'a Git,
    pub before: Option<&'a str>,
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
        let mut all = vec![
            plain(Angle::Comments, self.comments(part)),
            labelled(Angle::History, self.history(part)),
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

    /// The commits that wrote the changed lines and those beside them, and each file's latest.
    fn history(&self, part: &Part) -> Vec<(char, Source)> {
        let (git, Some(before)) = (self.git, self.before) else { return Vec::new() };
        let of_file = |file: &&ChangedFile| {
            let removed: BTreeSet<&str> =
                file.diff.lines().filter(|row| row.new.is_none()).map(|row| row.text.trim()).collect();
            let blamed = history::blame(git, before, file.path_before(), &blamed_ranges(file));
            let mut commits: Vec<(usize, Commit, String)> = Vec::new();
            for (commit, lines) in blamed {
                let undone: Vec<&str> =
                    lines.iter().map(|row| row.trim()).filter(|row| row.len() > 3 && removed.contains(row)).collect();
                let (rank, role) = match undone.is_empty() {
                    true => (1, "wrote lines beside the change".to_owned()),
                    false => {
                        (0, format!("wrote these lines, which the change removes: {}", line(&undone.join("\n"), 240)))
                    }
                };
                commits.push((rank, commit, format!("in {}, it {role}", one_line(file.path()))));
            }
            let latest = history::latest(git, before, file.path_before(), COMMITS_PER_FILE);
            commits
                .extend(latest.into_iter().map(|commit| (2, commit, format!("it changed {}", one_line(file.path())))));
            commits
        };
        let mut commits: Vec<_> = part
            .files
            .par_iter()
            .filter(|file| file.before.is_some() && !is_test(file.path()))
            .flat_map(of_file)
            .collect();
        // A commit whose lines stay is worth reading only if it explains itself.
        commits.retain(|(rank, commit, _)| *rank == 0 || commit.is_fix() || !commit.explanation().is_empty());
        commits.sort_by_key(|(rank, ..)| *rank);
        let mut seen = BTreeSet::new();
        commits
            .retain(|(rank, commit, role)| seen.insert(commit.id.clone()) || (*rank == 0 && seen.insert(role.clone())));
        let source = |(_, commit, role): (usize, Commit, String)| {
            let (why, Commit { id, date, subject, .. }) = (commit.explanation(), commit);
            let text = format!("{date} {}\n   {role}", line(&format!("{subject}\n{why}"), 420));
            ('C', Source { text, ground: Ground::Commit { id, subject }, lesson: None })
        };
        within_room(commits.into_iter().map(source), self.room / 3)
    }

    /// The callers of what the change alters, and the definitions of what it newly calls.
    fn neighbours(&self, part: &Part) -> String {
        let distinct = |names: Vec<&str>| {
            let mut seen = BTreeSet::new();
            names
                .into_iter()
                .filter(|name| name.len() > 3 && seen.insert(*name))
                .take(MAX_SYMBOLS)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let changed = distinct(part.symbols.iter().map(String::as_str).collect());
        let added = part
            .files
            .iter()
            .filter(|file| !is_documentation(file.path()) && !is_test(file.path()))
            .flat_map(|file| file.diff.added());
        let called = distinct(added.flat_map(|(_, row)| symbols::calls(row)).collect());
        let matches = self.code.search(&changed.iter().chain(&called).map(String::as_str).collect::<Vec<_>>());
        let uses = |name: &str| -> Vec<&Match> {
            let has_it =
                |found: &&Match| found.text.contains(name) && tokens::words(&found.text).any(|word| word == name);
            matches.iter().filter(has_it).filter(|found| !is_documentation(&found.path)).collect()
        };
        let callers = changed.iter().filter_map(|name| {
            let mut uses = uses(name);
            uses.retain(|found| !shows_line(&part.text, found.line, &found.text) && !symbols::is_comment(&found.text));
            let nearness = |path: &str| {
                part.files.iter().map(|file| (scope::closeness(path, file.path(), false) * 100.0) as u8).max()
            };
            uses.sort_by_cached_key(|found| (is_test(&found.path), Reverse(nearness(&found.path))));
            let rows: String = uses.iter().take(CALLERS_SHOWN).map(|found| use_of(found)).collect();
            (1..TOO_COMMON).contains(&uses.len()).then(|| format!("## Other uses of {name}: {}\n{rows}\n", uses.len()))
        });
        let definitions = called.iter().filter_map(|name| {
            let text = self.code.definition(name, &uses(name))?;
            let first = text.lines().nth(1)?;
            (!part.text.contains(first)).then(|| format!("## What {name} is\n{text}\n"))
        });
        fill(callers, self.room / 4) + &fill(definitions, self.room / 2)
    }
}

/// The lines before the change that it removes, or that stand right beside what it adds.
fn blamed_ranges(file: &ChangedFile) -> Vec<RangeInclusive<u32>> {
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    for hunk in &file.diff.hunks {
        let is_near = |at: usize| {
            hunk.lines[at.saturating_sub(1)..hunk.lines.len().min(at + 2)].iter().any(|row| row.is_changed())
        };
        for number in hunk
            .lines
            .iter()
            .enumerate()
            .filter(|(at, _)| is_near(*at))
            .filter_map(|(_, row)| row.old.filter(|old| *old > 0))
        {
            match ranges.last_mut().filter(|last| last.end() + 1 == number) {
                Some(last) => *last = *last.start()..=number,
                None => ranges.push(number..=number),
            }
        }
    }
    ranges.truncate(MAX_BLAMED_RANGES);
    ranges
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
