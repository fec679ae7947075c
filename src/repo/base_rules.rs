//! The rule files that a change is judged by: those of its base, so that it cannot rewrite them in its own favour.

use std::collections::{HashMap, HashSet};

use super::files::decode_lossy;
use super::snapshot::Snapshot;
use super::tree::RuleFiles;
use crate::domain::error::Result;
use crate::domain::limits;
use crate::domain::progress::Progress;
use crate::domain::promotion::targets::{Kind, Target, beside, file_name, imports};

/// As far as Claude Code follows imports.
const MAX_HOPS: usize = 4;

pub struct BaseRules {
    /// Each with the paths of its own text and of all that it imports.
    loaded: Vec<(Target, Vec<String>)>,
    texts: HashMap<String, String>,
}

impl BaseRules {
    pub fn read(base: &Snapshot, rule_files: &RuleFiles, progress: &dyn Progress) -> Result<Self> {
        let entries = base.entries()?;
        let links: HashSet<&str> = entries.iter().filter(|entry| entry.is_link).map(|entry| &*entry.path).collect();
        let text = |path: &str| {
            let bytes = base.blob(path).filter(|bytes| bytes.len() <= limits::RULE_FILE.bytes());
            if bytes.is_none() && base.size(path).is_some_and(|size| size > limits::RULE_FILE.bytes()) {
                progress.notice(&limits::rule_file_unread(path));
            }
            bytes.map(|bytes| decode_lossy(&bytes))
        };
        let mut rules = Self { loaded: Vec::new(), texts: HashMap::new() };
        for name in entries.iter().map(|entry| &entry.path).filter(|name| rule_files.has(name)) {
            let (mut paths, mut next) = (Vec::<String>::new(), vec![name.clone()]);
            for _ in 0..=MAX_HOPS {
                for path in std::mem::take(&mut next) {
                    let Some(text) = text(&path).filter(|_| !paths.contains(&path)) else { continue };
                    if links.contains(&*path) {
                        next.extend(beside(&path, &text));
                    } else {
                        next.extend(imports(&path, &text));
                        rules.texts.insert(path.clone(), text);
                        paths.push(path);
                    }
                }
            }
            let Some(own) = paths.first() else { continue };
            rules.loaded.push((Target::new(name, own.clone(), kind_of(name), &rules.texts[own]), paths));
        }
        Ok(rules)
    }

    /// The path and text of each file that speaks for any of these, once, even where one is a copy of another.
    pub fn reaching(&self, changed: &[&str]) -> Vec<(&str, &str)> {
        let mut seen = HashSet::new();
        let reached = self.loaded.iter().filter(|(target, _)| target.reaches_any(changed));
        let files = reached.flat_map(|(_, paths)| paths).map(|path| (path.as_str(), self.texts[path].as_str()));
        files.filter(|(_, text)| !text.trim().is_empty() && seen.insert(*text)).collect()
    }

    pub fn has(&self, path: &str) -> bool {
        self.texts.contains_key(path)
    }
}

fn kind_of(name: &str) -> Kind {
    if name.contains("/rules/") || name.contains("/instructions/") {
        Kind::Scoped
    } else if matches!(file_name(name), "CLAUDE.md" | "AGENTS.md" | "GEMINI.md" | "REVIEW.md") {
        Kind::Agents
    } else {
        Kind::Checklist
    }
}
