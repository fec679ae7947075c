//! Finds the targets in a worktree, through links and imports, and reads and writes them byte for byte.

use std::path::{Path, PathBuf};

use super::tree::OTHER_PEOPLES;
use super::workspace::within;
use super::{files, ignored, namesake};
use crate::domain::error::{Error, Result};
use crate::domain::limits;
use crate::domain::promotion::targets::{self, Allowed, CLAUDE, Kind, Target};
use crate::domain::rules::{WrittenRule, rules_in};

/// As far as Claude Code follows them.
const IMPORT_HOPS: usize = 4;

pub struct RuleFiles {
    pub root: PathBuf,
    pub allowed: Allowed,
    pub targets: Vec<Target>,
    /// Files that targets import. They are read, and never edited.
    imported: Vec<Target>,
}

/// A file as it was read, with its byte order mark. A missing one is `None`.
pub type Contents = Option<String>;

impl RuleFiles {
    pub fn find(root: &Path, allowed: Allowed) -> Result<Self> {
        let root = dunce::canonicalize(root).unwrap_or_else(|_| root.to_owned());
        let listed = ignored::files_for(&root, &allowed.globs)?;
        let mut names: Vec<&str> = listed.iter().map(String::as_str).collect();
        names.retain(|name| allowed.kind(name).is_some() && !name.split('/').any(|part| OTHER_PEOPLES.contains(&part)));
        let mut found = Self { root, allowed, targets: Vec::new(), imported: Vec::new() };
        for name in names {
            let Some(target) = found.target(name).ok().filter(|target| found.root.join(&target.path).is_file()) else {
                continue;
            };
            match found.targets.iter_mut().find(|known| known.path == target.path && known.folder == target.folder) {
                Some(known) => known.loaded_as.push(name.to_owned()),
                None => found.targets.push(target),
            }
        }
        for importer in found.targets.clone().iter().filter(|target| target.kind == Kind::Agents) {
            found.follow_imports(importer);
        }
        Ok(found)
    }

    fn follow_imports(&mut self, importer: &Target) {
        let names = importer.loaded_as.iter().filter(|name| [CLAUDE, "GEMINI.md"].contains(&targets::file_name(name)));
        let names: Vec<String> = names.cloned().collect();
        let (mut seen, mut from) = (vec![importer.path.clone()], 0);
        for _ in (0..IMPORT_HOPS).filter(|_| !names.is_empty()) {
            let named: Vec<String> =
                seen[from..].iter().flat_map(|path| targets::imports(path, &self.skim(path))).collect();
            from = seen.len();
            for path in named.iter().filter_map(|name| self.resolve(name).ok()) {
                seen.extend((!seen.contains(&path)).then_some(path));
            }
        }
        for path in seen.into_iter().skip(1) {
            match self.targets.iter_mut().find(|target| target.path == path && target.folder == importer.folder) {
                Some(target) => target.loaded_as.extend(names.clone()),
                None => self.imported.push(Target { path, ..importer.clone() }),
            }
        }
    }

    /// The target of this name, which need not exist yet.
    pub fn target(&self, name: &str) -> Result<Target> {
        if let Some(known) = self.targets.iter().find(|target| target.path == name) {
            return Ok(known.clone());
        }
        let refuse = |path: &str| {
            let cause = format!("{name} is not a file that this policy writes rules to");
            Error::usage(cause, self.allowed.way_out(path))
        };
        let kind = self.allowed.kind(name).ok_or_else(|| refuse(name))?;
        let path = self.resolve(name)?;
        if self.allowed.bar(&path).is_some() {
            return Err(refuse(&path));
        }
        let text = self.skim(&path);
        Ok(Target::new(name, path, kind, &text))
    }

    /// The file to make when no target fits. Of one kind, one whose folder is there already goes first.
    pub fn to_create(&self) -> Option<Target> {
        let lacks_folder = |name: &&String| !self.root.join(name).parent().is_some_and(Path::is_dir);
        self.allowed.to_create.iter().find_map(|names| {
            let usable = names.iter().filter(|name| self.target(name).is_ok());
            self.target(usable.min_by_key(lacks_folder)?).ok()
        })
    }

    fn resolve(&self, name: &str) -> Result<String> {
        let real = within(&self.root, name)?;
        let parts = real.strip_prefix(&self.root).into_iter().flatten().map(|part| part.to_string_lossy());
        Ok(parts.collect::<Vec<_>>().join("/"))
    }

    /// The rules that someone who changes these files is already told, those of `target` first.
    pub fn rules_for(&self, target: &Target, files: &[String]) -> Vec<WrittenRule> {
        let others = self.targets.iter().chain(&self.imported);
        let others = others.filter(|other| other.path != target.path && other.reaches(files));
        [target].into_iter().chain(others).flat_map(|each| rules_in(&each.path, &self.skim(&each.path))).collect()
    }

    /// For looking only: whatever can be made of it.
    pub fn skim(&self, path: &str) -> String {
        let is_small = |path: &PathBuf| !files::is_over(path, limits::RULE_FILE);
        let bytes = within(&self.root, path).ok().filter(is_small).and_then(|path| files::read_bytes(&path).ok()?);
        files::decode_lossy(&bytes.unwrap_or_default())
    }

    /// For editing: only what can be written back the same.
    pub fn read(&self, path: &str) -> Result<Contents> {
        let file = within(&self.root, path)?;
        if files::is_over(&file, limits::RULE_FILE) {
            let cause = format!("{path} is over {}, the most that a rule file may be", limits::RULE_FILE);
            return Err(Error::failed(cause, "split it, or name another file with `--to`"));
        }
        let Some(bytes) = files::read_bytes(&file)? else { return namesake::refuse(&file).map(|()| None) };
        let text = match utf16_order(&bytes) {
            Some(_) => files::decode_exactly(&bytes).ok().map(|text| format!("\u{feff}{text}")),
            None => String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')),
        };
        text.map(Some).ok_or_else(|| Error::failed(format!("{path} is not UTF-8 text"), "save the file as UTF-8"))
    }

    /// In the encoding that the file has.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = within(&self.root, path)?;
        let bytes = match utf16_order(&files::read_bytes(&path)?.unwrap_or_default()) {
            Some(order) => text.encode_utf16().flat_map(order).collect(),
            None => text.as_bytes().to_vec(),
        };
        files::write_atomic(&path, &bytes).map(drop)
    }
}

fn utf16_order(bytes: &[u8]) -> Option<fn(u16) -> [u8; 2]> {
    match bytes {
        [0xff, 0xfe, ..] => Some(u16::to_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::to_be_bytes),
        _ => None,
    }
}
