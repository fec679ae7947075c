//! The diff reader, through a check that fires on every added line with a digit.

use std::fs::{self, File};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

const NAMES: [&str; 8] = ["a.txt", "b/a b.txt", "a/b/c", "Ávila/x.py", "t\tab", "q\"uo\\te", "x b/x", "-- dash"];
/// The starts of lines, many of which look like a diff's own.
const STARTS: [&[u8]; 9] =
    [b"", b"-- a/", b"++ b/", b"@@ -", b"diff --git ", b"\\ ", b"caf\xe9 ", "é ".as_bytes(), b" "];
const PATCH: &str =
    "diff --git a/a b/a\nindex 1111111..2222222 100644\n--- a/a\n+++ b/a\n@@ -1,2 +1,3 @@\n a\n+1\n b\n";

fn world() -> World {
    let world = World::new();
    world.note("No digits", &["--forbid", "[0-9]"]);
    world
}

fn from_file(world: &World, diff: impl AsRef<[u8]>) -> Vec<String> {
    world.write("../change.diff", diff);
    world.findings(&["--diff", "../change.diff"])
}

#[derive(Debug, Clone)]
struct Edit {
    /// Each line's start, and whether it is kept (most are), removed or added.
    lines: Vec<(usize, u8)>,
    crlf: bool,
    final_newline: bool,
    renamed: bool,
}

impl Edit {
    /// Every line is unique, and only added ones have a digit, so any correct diff gives the same findings.
    fn side(&self, file: usize, is_new: bool) -> Vec<Vec<u8>> {
        let lines = self.lines.iter().enumerate().filter(|(_, (_, fate))| *fate != u8::from(!is_new));
        let line = |(at, (start, fate)): (usize, &(usize, u8))| {
            let unique = format!("{}/{}{}", "f".repeat(file), "l".repeat(at), if *fate == 1 { "1" } else { "" });
            [STARTS[*start], unique.as_bytes()].concat()
        };
        lines.map(line).collect()
    }

    fn write(&self, world: &World, name: &str, lines: &[Vec<u8>]) {
        let end: &[u8] = if self.crlf { b"\r\n" } else { b"\n" };
        let last = if self.final_newline && !lines.is_empty() { end } else { b"" };
        world.write(name, [&lines.join(end), last].concat());
    }
}

fn edit() -> impl Strategy<Value = Edit> {
    (prop::collection::vec((0..STARTS.len(), 0..8_u8), 0..30), any::<[bool; 3]>())
        .prop_map(|(lines, [crlf, final_newline, renamed])| Edit { lines, crlf, final_newline, renamed })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 12, max_shrink_iters: 20, ..ProptestConfig::default() })]
    #[test]
    fn added_lines_are_those_that_git_was_given(
        edits in prop::collection::vec(edit(), NAMES.len()),
        settings in prop::sample::subsequence(vec![
            ["diff.noprefix", "true"], ["diff.mnemonicPrefix", "true"], ["color.ui", "always"], ["core.quotePath", "false"],
            ["diff.context", "0"], ["diff.suppressBlankEmpty", "true"], ["diff.renames", "copies"],
        ], 0..5),
    ) {
        let world = world();
        for (file, (edit, name)) in edits.iter().zip(NAMES).enumerate() {
            edit.write(&world, name, &edit.side(file, false));
        }
        world.git(&["add", "--all"]);
        world.commit(&[]);
        let mut expected = Vec::new();
        for (file, (edit, name)) in edits.iter().zip(NAMES).enumerate() {
            world.remove(name);
            let (name, lines) = (if edit.renamed { format!("{name} moved") } else { name.to_owned() }, edit.side(file, true));
            edit.write(&world, &name, &lines);
            let added = lines.iter().zip(1..).filter(|(line, _)| line.ends_with(b"1"));
            expected.extend(added.map(|(_, number)| (name.clone(), number)));
        }
        expected.sort();
        let expected: Vec<String> = expected.iter().map(|(name, line): &(_, u32)| format!("{name}:{line}")).collect();
        world.git(&["add", "--all"]);
        settings.iter().for_each(|[key, value]| drop(world.git(&["config", key, value])));
        world.git(&["diff", "--cached", "--output=../saved.diff"]);
        world.git(&["config", "diff.external", "no-such-program"]);
        for source in [&[][..], &["--staged"], &["--diff", "../saved.diff"]] {
            prop_assert_eq!(&world.findings(source), &expected, "{:?}", source);
        }
        world.commit(&[]);
        world.git(&["format-patch", "-1", "--output=../mail.patch"]);
        world.git(&["reset", "--quiet", "--hard", "HEAD^"]);
        prop_assert_eq!(&world.findings(&["--diff", "../mail.patch"]), &expected);
    }
}

#[test]
fn a_diff_is_read_however_it_was_saved() {
    let world = world();
    let utf16 = format!("\u{feff}{}", PATCH.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = "--- a.orig\t2025-01-01\n+++ a\t2025-01-02\n@@ -1,2 +1,3 @@\n\n+1\n b";
    for diff in [format!("\u{feff}{PATCH}").into_bytes(), PATCH.replace('\n', "\r\n").into(), utf16, plain.into()] {
        assert_eq!(from_file(&world, diff), ["a:2"]);
    }
    assert_eq!(from_file(&world, PATCH.replace('\n', "  \n")), ["a:2"]);
    let piped =
        world.command(&["check", "--diff", "-"]).stdin(File::open(world.path("../change.diff")).unwrap()).output();
    Run::from(piped.unwrap()).exits(1).prints("a:2");
    assert!(from_file(&world, "").is_empty());
}

#[test]
fn a_broken_diff_gets_its_line_number() {
    let world = world();
    for (diff, place) in [
        (PATCH.replace(" b\n", ""), "diff:7: the hunk from line 5 ends 1 line short"),
        (PATCH.replace("+1\n", "+1\n+2\n"), "diff:9: "),
        (PATCH.to_owned() + "+2\n", "diff:9: the hunk above has more lines"),
        (PATCH.replace("@@ -1,2", "@@ -x"), "diff:5: "),
        (PATCH.replace("+++ b/a\n", ""), "diff:3: "),
        (PATCH[..PATCH.find("---").unwrap()].to_owned(), "diff:2: "),
        (PATCH.replace('\n', "\r"), "diff:1: its lines end in CR alone"),
        ("\n<html>Not found</html>\n".to_owned(), "diff:2: this is not a unified diff"),
    ] {
        world.write("../bad.diff", diff);
        world.run(&["check", "--diff", "../bad.diff"]).fails(3, place, "git diff").never_says("No findings");
    }
}

#[test]
fn binaries_links_submodules_and_modes_are_accounted_for() {
    let world = world();
    let commit = world.commit(&[("run", "a\n")]);
    world.write("image", b"1\0");
    world.write("empty", "");
    std::os::unix::fs::symlink("1", world.path("link")).unwrap();
    world.git(&["add", "--all"]);
    world.git(&["update-index", "--chmod=+x", "run"]);
    world.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},module")]);
    world.git(&["diff", "--cached", "--binary", "--output=../saved.diff"]);
    assert!(fs::read_to_string(world.path("../saved.diff")).unwrap().contains("GIT binary patch"));
    for source in [&["check", "--staged"][..], &["check", "--diff", "../saved.diff"]] {
        let skipped = "Skipped image: binary\nSkipped link: symbolic link\nSkipped module: submodule\n";
        world.run(source).ok().prints(skipped).prints("5 changed files");
    }
}
