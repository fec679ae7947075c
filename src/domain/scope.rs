//! Which paths a lesson is about.

use std::collections::BTreeSet;
use std::str::SplitTerminator;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::text::code_span;

/// Top-level folders whose children are the packages of a monorepo.
pub const PACKAGE_PARENTS: &[&str] =
    &["apps", "components", "crates", "libs", "modules", "packages", "pkgs", "plugins", "services"];
const MAX_GLOBS: usize = 3;

/// Compiles globs as `.gitignore` reads them: no slash means at any depth, and a folder covers what is in it.
pub fn compile(globs: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for rooted in globs.iter().map(|glob| rooted(glob)) {
        for pattern in [format!("{rooted}/**"), rooted] {
            set.add(GlobBuilder::new(&pattern).literal_separator(true).build()?);
        }
    }
    set.build()
}

pub fn validate(globs: &[String]) -> Result<(), globset::Error> {
    if globs.iter().all(|glob| is_plain(glob)) { Ok(()) } else { compile(globs).map(drop) }
}

/// Whether the globs cover any of the paths. Compiling costs as much as a thousand matches, so plain globs are not compiled.
pub fn covers_any<'a>(globs: &[String], mut paths: impl Iterator<Item = &'a str>) -> Result<bool, globset::Error> {
    if !globs.iter().all(|glob| is_plain(glob)) {
        return compile(globs).map(|set| paths.any(|path| set.is_match(path)));
    }
    let globs: Vec<String> = globs.iter().map(|glob| rooted(glob)).collect();
    Ok(paths.any(|path| globs.iter().any(|glob| plain_covers(glob, path))))
}

fn rooted(glob: &str) -> String {
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    if glob.contains('/') { glob.trim_start_matches('/').to_owned() } else { format!("**/{glob}") }
}

/// Its only wildcards are one `**` at most, and one `*` at most in each name.
fn is_plain(glob: &str) -> bool {
    let is_plain_name = |name: &str| name == "**" || (!name.is_empty() && name.matches('*').nth(1).is_none());
    !glob.contains(['?', '[', ']', '{', '}', '\\'])
        && glob.matches("**").nth(1).is_none()
        && glob != "**"
        && !glob.starts_with("./")
        && glob.trim_end_matches('/').split('/').all(is_plain_name)
}

fn plain_covers(glob: &str, path: &str) -> bool {
    let (wanted, more_wanted) = glob.split_once('/').map_or((glob, None), |(name, rest)| (name, Some(rest)));
    let (name, below) = path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let fits = || match wanted.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == wanted,
    };
    match (wanted, more_wanted) {
        ("**", None) => true,
        ("**", Some(rest)) => {
            let mut tails = std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1));
            tails.any(|tail| plain_covers(rest, tail))
        }
        (_, None) => fits(),
        (_, Some(rest)) => fits() && below.is_some_and(|below| plain_covers(rest, below)),
    }
}

/// Globs for the kinds of file in `paths`, under the folder that they share. None if they are of many kinds.
pub fn covering<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<String> {
    let paths: Vec<&str> = paths.collect();
    let shared = paths.iter().map(|path| Vec::from_iter(folders(path))).reduce(|mut shared, other| {
        shared.truncate(shared.iter().zip(&other).take_while(|(a, b)| a == b).count());
        shared
    });
    let prefix: String = shared.unwrap_or_default().iter().map(|folder| globset::escape(folder) + "/").collect();
    let kinds: BTreeSet<String> = paths.iter().map(|path| file_kind(path)).collect();
    match kinds.len() {
        1..=MAX_GLOBS if prefix.is_empty() => kinds.into_iter().collect(),
        1..=MAX_GLOBS => kinds.iter().map(|kind| format!("{prefix}**/{kind}")).collect(),
        _ if prefix.is_empty() => Vec::new(),
        _ => vec![format!("{prefix}**")],
    }
}

/// Globs for the kinds of file in `paths`, anywhere.
pub fn kinds<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<String> {
    paths.map(file_kind).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Narrows `globs` to `chosen`. A chosen folder keeps their kinds of file, and any other chosen glob stands as it is.
pub fn within(globs: &[String], chosen: &[String]) -> Vec<String> {
    let kinds: Vec<&String> = globs.iter().filter(|glob| !glob.contains(['/', '!'])).collect();
    let narrowed = |glob: &String| match glob.strip_suffix("/**").or(glob.strip_suffix('/')) {
        Some(folder) if !kinds.is_empty() => kinds.iter().map(|kind| format!("{folder}/**/{kind}")).collect(),
        _ => vec![glob.clone()],
    };
    chosen.iter().flat_map(narrowed).chain(globs.iter().filter(|glob| glob.starts_with('!')).cloned()).collect()
}

pub fn describe(globs: &[String]) -> String {
    if globs.is_empty() {
        return "making any change".to_owned();
    }
    format!("changing {}", globs.iter().map(|glob| code_span(glob)).collect::<Vec<_>>().join(" or "))
}

/// How much a comment on the file `seen` says about `asked`, a file or a folder: from 0 (nothing) to 1.
pub fn closeness(seen: &str, asked: &str, asked_is_folder: bool) -> f32 {
    let seen_folders = folders(seen);
    let asked_folders = if asked_is_folder { asked.split_terminator('/') } else { folders(asked) };
    let depth = seen_folders.clone().zip(asked_folders.clone()).take_while(|(a, b)| a == b).count();
    let (seen_depth, asked_depth) = (seen_folders.clone().count(), asked_folders.count());
    let in_another_package =
        depth == 1 && seen_depth.min(asked_depth) > 1 && seen_folders.take(1).any(|top| PACKAGE_PARENTS.contains(&top));
    if seen == asked || (asked_is_folder && depth == asked_depth) {
        return 1.0;
    }
    let nearness = (depth + 1) as f32 / (seen_depth.max(asked_depth) + 1) as f32;
    match (in_another_package, asked_is_folder) {
        (true, _) => 0.0,
        (_, true) if depth > 0 => 0.3 * nearness,
        (_, false) if family(seen) == family(asked) => 0.8 * nearness * nearness,
        _ => 0.0,
    }
}

fn folders(path: &str) -> SplitTerminator<'_, char> {
    path[..path.rfind('/').map_or(0, |last| last + 1)].split_terminator('/')
}

/// A file's extension, or else its whole name, as of a Makefile.
fn extension(path: &str) -> Result<&str, &str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension).ok_or(name)
}

/// As a glob.
fn file_kind(path: &str) -> String {
    extension(path).map_or_else(globset::escape, |extension| format!("*.{}", globset::escape(extension)))
}

/// Kinds of file that share their conventions.
fn family(path: &str) -> Result<&str, &str> {
    extension(path).map(|extension| match extension {
        "h" | "cc" | "cpp" | "cxx" | "hpp" => "c",
        "jsx" | "mjs" | "cjs" | "ts" | "tsx" => "js",
        "yaml" => "yml",
        "pyi" => "py",
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_cover_the_shared_folder() {
        let globs = covering(["app/[id]/a.ts", "app/[id]/x/b.tsx"].into_iter());
        assert_eq!(globs, ["app/[[]id[]]/**/*.ts", "app/[[]id[]]/**/*.tsx"]);
        assert!(compile(&globs).unwrap().is_match("app/[id]/c.ts"));
    }

    #[test]
    fn a_chosen_folder_narrows_kinds_of_file() {
        let narrowed = within(&["*.py".into(), "!tests/".into()], &["src/".into(), "tool.py".into()]);
        assert_eq!(narrowed, ["src/**/*.py", "tool.py", "!tests/"]);
    }

    #[test]
    fn globs_read_like_gitignore() {
        let set = compile(&["*.sql".into(), "./api/v1/".into(), "web/*.js".into()]).unwrap();
        assert!(["db/up.sql", "api/v1/a/b.go", "web/a.js"].iter().all(|path| set.is_match(path)));
        assert!(!set.is_match("web/deep/a.js"));
    }

    proptest::proptest! {
        #[test]
        fn a_glob_covers_the_same_compiled_or_not(glob in r"(\./|/)?([ab*.]{1,3}/|\*\*/){0,3}[ab*.]{0,3}", path in "([ab.]{0,2}[ab]/){0,3}[ab.]{0,2}[ab]") {
            let globs = [glob];
            let compiled = compile(&globs).map(|set| set.is_match(&path));
            proptest::prop_assert_eq!(validate(&globs).is_ok(), compiled.is_ok());
            proptest::prop_assert_eq!(covers_any(&globs, [&*path].into_iter()).ok(), compiled.ok());
        }
    }

    #[test]
    fn nearer_files_count_more_and_other_packages_not_at_all() {
        let near = |seen| closeness(seen, "src/net/tcp.c", false);
        assert!(near("src/net/tcp.c") > near("src/net/udp.h") && near("src/net/udp.h") > near("tools/gen.c"));
        assert!(near("tools/gen.c") > 0.0);
        assert_eq!(near("src/net/README.md"), 0.0);
        assert_eq!(closeness("packages/web/a.ts", "packages/api/a.ts", false), 0.0);
        assert_eq!(closeness("packages/web/a.ts", "packages/web", true), 1.0);
    }
}
