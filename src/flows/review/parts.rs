//! Splits a change into parts that each fit one question. Related files stay together, and nothing is cut.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use crate::domain::listing::{self, ChangedFile, Reach, Row};
use crate::domain::review::sorting::kinship;
use crate::domain::symbols::{Definition, definitions, is_test};
use crate::domain::text::{counted, one_line};
use crate::domain::tokens;

/// The widest with which the whole change fits one part is used, since a bug can span two files.
const REACHES: [Reach; 3] =
    [Reach { function: 150, margin: 10 }, Reach { function: 60, margin: 6 }, Reach { function: 25, margin: 3 }];
const FOR_MANY_PARTS: Reach = REACHES[1];
/// Past this, the widest reach costs more than it tells.
const AMPLE_BYTES: usize = 24_000;
const MAX_OTHERS_LISTED: usize = 40;

pub struct Part<'a> {
    pub files: Vec<&'a ChangedFile>,
    /// The functions and types that it changes.
    pub symbols: Vec<String>,
    /// What all questions on this part start with.
    pub text: String,
}

/// `all` names every file of the change. Those that `stands_apart` never share a part with the others.
pub fn split<'a>(
    files: &[&'a ChangedFile],
    summary: &str,
    all: &[&str],
    stands_apart: impl Fn(&str) -> bool,
    room: usize,
) -> Vec<Part<'a>> {
    let mut files: Vec<(&ChangedFile, Vec<Definition>)> =
        files.par_iter().map(|file| (*file, file.definitions())).collect();
    files.sort_by_cached_key(|(file, _)| (stands_apart(file.path()), kinship(file.path())));
    let size = |reach: Reach| -> usize {
        files.iter().flat_map(|(file, functions)| rows(file, functions, reach)).map(|row| row.size()).sum()
    };
    let sizes = REACHES.map(size);
    let limits = [room.min(AMPLE_BYTES), room, room];
    let reach = (0..REACHES.len()).find(|at| sizes[*at] <= limits[*at]).map_or(FOR_MANY_PARTS, |at| REACHES[at]);

    let mut parts: Vec<Part> = Vec::new();
    for (file, functions) in &files {
        let rows = rows(file, functions, reach);
        let symbols = changed_symbols(file, functions);
        for run in listing::split(&rows, room) {
            let section = format!("{}{}\n", file.heading(), listing::shown(run));
            let has_room = |part: &Part| {
                part.text.len() + section.len() <= room
                    && stands_apart(part.files[0].path()) == stands_apart(file.path())
            };
            if !parts.last().is_some_and(has_room) {
                parts.push(Part { files: Vec::new(), symbols: Vec::new(), text: String::new() });
            }
            if let Some(part) = parts.last_mut() {
                part.files.push(file);
                part.files.dedup_by(|a, b| std::ptr::eq(*a, *b));
                let words: HashSet<&str> = run.iter().flat_map(|row| tokens::words(row.text)).collect();
                part.symbols.extend(symbols.iter().filter(|name| words.contains(name.as_str())).cloned());
                part.text += &section;
            }
        }
    }
    for part in &mut parts {
        let others = all.iter().filter(|path| part.files.iter().all(|file| file.path() != **path));
        let listed: Vec<String> = others.take(MAX_OTHERS_LISTED).map(|path| one_line(path)).collect();
        let rest = match all.len().saturating_sub(part.files.len()) {
            0 => String::new(),
            count => format!("It also has {} not shown here: {}\n\n", counted(count, "file"), listed.join(", ")),
        };
        part.text = format!("{summary}\n# The change\n\n{rest}{}", part.text);
    }
    parts
}

fn rows<'a>(file: &'a ChangedFile, functions: &[Definition], reach: Reach) -> Vec<Row<'a>> {
    file.rows_within(if is_test(file.path()) { Reach { function: 0, margin: 0 } } else { reach }, functions)
}

/// Those that were there before, since only they can have callers that the change forgot.
fn changed_symbols(file: &ChangedFile, functions: &[Definition]) -> Vec<String> {
    let Some(before) = file.before.as_ref().filter(|_| !is_test(file.path())) else { return Vec::new() };
    let removed: HashSet<u32> =
        file.diff.lines().filter(|line| line.new.is_none()).filter_map(|line| line.old).collect();
    let positions: BTreeSet<u32> = file.diff.changed_positions().into_iter().collect();
    let is_edited = |function: &&Definition| positions.range(function.lines.clone()).next().is_some();
    let edited: HashSet<&String> = functions.iter().filter(is_edited).map(|function| &function.name).collect();
    let mut old = definitions(file.path_before(), before);
    old.retain(|function| removed.contains(function.lines.start()) || edited.contains(&function.name));
    // A changed signature first.
    old.sort_by_key(|function| !removed.contains(function.lines.start()));
    old.into_iter().map(|function| function.name).collect()
}
