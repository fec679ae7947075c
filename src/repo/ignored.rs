//! Lists a worktree's files with the ignored ones that may hold rules. Agents load those whatever git thinks of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::git::Git;
use super::tree::OTHER_PEOPLES;
use crate::domain::error::Result;

/// Checklists are kept at any depth in here.
const AGENTS_FOLDER: &str = "**/.agents";

/// Sorted, and each once. An ignored folder is entered only where a glob spells out the way, since most are build output.
pub fn files_for(top: &Path, globs: &[String]) -> Result<Vec<String>> {
    let (git, ways) = (Git::new(top), ways_to(globs));
    let mut files: BTreeSet<String> = git.files()?.into_iter().collect();
    let mut left = git.paths(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    while let Some(name) = left.pop() {
        let Some(folder) = name.strip_suffix('/') else {
            files.insert(name);
            continue;
        };
        let is_foreign = || folder.split('/').any(|part| OTHER_PEOPLES.contains(&part));
        if !ways.is_match(folder) || is_foreign() || top.join(folder).join(".git").exists() {
            continue;
        }
        for entry in fs::read_dir(top.join(folder)).into_iter().flatten().flatten() {
            let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
            left.extend(entry.file_name().to_str().map(|child| format!("{name}{child}{slash}")));
        }
    }
    Ok(files.into_iter().collect())
}

/// Matches the folders on the way to what the globs match. A glob that matches at any depth leads nowhere.
fn ways_to(globs: &[String]) -> GlobSet {
    let mut ways = BTreeSet::new();
    for glob in globs.iter().map(String::as_str).chain([AGENTS_FOLDER]).filter(|glob| glob.contains('/')) {
        let whole = format!("{}/**/", glob.trim_start_matches("./").trim_matches('/'));
        let starts = whole.match_indices('/').map(|(at, _)| &whole[..at]);
        ways.extend(starts.filter(|way| way.contains(|c| c != '*' && c != '/')).map(str::to_owned));
    }
    let mut set = GlobSetBuilder::new();
    for way in ways.iter().filter_map(|way| GlobBuilder::new(way).literal_separator(true).build().ok()) {
        set.add(way);
    }
    set.build().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_a_glob_spells_out_is_entered() {
        let ways = ways_to(&["CLAUDE.md", "**/.cursor/BUGBOT.md", "ai/rules/**/*.md", "/notes"].map(String::from));
        for folder in ["ai", "ai/rules/deep", "web/.cursor", "notes/old", "packages/pay/.agents/skills"] {
            assert!(ways.is_match(folder), "{folder}");
        }
        for folder in ["target", "ai/models", "web/dist"] {
            assert!(!ways.is_match(folder), "{folder}");
        }
    }
}
