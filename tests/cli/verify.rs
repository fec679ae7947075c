//! `verify`, proofs, and what `learn` makes of the counts.

use sha2::{Digest, Sha256};

use crate::support::*;

/// A ledger with one mined check, and a proof that was made for `proven_regex`.
fn mined(regex: &str, proven_regex: &str, wrong: &str) -> String {
    let hex = |text: String| Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let hash = hex(hex(format!(r#"{{"forbid":"{proven_regex}","by":"builtin"}}"#))[..24].to_owned());
    let example = format!("{{ thread = 'line-1', pr = 1, path = 'a.c', wrong = '{wrong}', right = 'strequal(a)' }}");
    format!(
        "format = 1\n[lessons]\nm.rule = 'Use strequal'\nm.check = {{ forbid = '{regex}', by = 'builtin' }}\n\
         m.proof = {{ check = '{}', examples = [{example}], quiet_lines = 900 }}\n",
        &hash[..12]
    )
}

#[test]
fn a_mined_check_runs_only_while_its_proof_is_for_it() {
    let world = World::new();
    world.write("a.c", "strcmp(a)\n");
    world.write(LEDGER, mined("strcmp", "strcmp", "strcmp(a)"));
    world.note("A note, so that the ledger is written again", &[]);
    world.run(&["check"]).ok().prints("a.c:1: warning");
    world.run(&["verify"]).ok().prints("active: 1 violation").prints("right on 1 of 1 example");
    world.run(&["why", "m"]).ok().prints("0 alarms on 900 lines");

    world.write(LEDGER, mined("strcmp", "strcmp", "other(a)"));
    world.run(&["verify"]).exits(4).notes("misses the code that was commented on in #1");

    world.write(LEDGER, mined("str", "strcmp", "strcmp(a)"));
    world.run(&["check", "--strict"]).ok().prints("No findings");
    world.run(&["verify", "m"]).ok().prints("unproven").never_says("a.c");
    world.run(&["lesson", "enforce", "m"]).fails(2, "unproven", "--forbid");
}

#[test]
fn a_merge_keeps_the_proven_check_with_its_proof_in_either_order() {
    let world = World::new();
    let (proven, unproven) = (mined("strcmp", "strcmp", "strcmp(a)"), mined("zzz", "other", "x"));
    for merged in [format!("{proven}{unproven}"), format!("{unproven}{proven}")] {
        world.write(LEDGER, merged);
        world.run(&["why", "m"]).ok().prints("`strcmp` in any file; it warns");
    }
}

#[test]
fn learn_counts_violations_and_a_lesson_with_none_is_dormant_but_still_checked() {
    let world = World::new();
    world.commit(&[("shop/a.py", "print(1)\nprint(2)\n"), (".gitignore", "build\n")]);
    world.write("build/b.py", "print(3)\n");
    world.learn(&shop()).ok();
    let id = world.lesson("print").id;
    world.run(&["lesson", "edit", &id, "--forbid", "print"]).ok();
    world.run(&["verify", &id]).ok().prints("2 violations").prints("shop/a.py:1\nshop/a.py:2\n");
    world.run(&["learn", "--offline"]).ok();
    assert!(world.read(VIEW).contains(&format!("- Verify: precedent verify {id} → 2 violations\n")));
    let ledger = world.read(LEDGER);

    world.commit(&[("shop/a.py", "log(1)\n")]);
    world.run(&["learn", "--offline"]).ok();
    let lesson = world.lesson("print");
    assert_eq!((lesson.standing.as_str(), lesson.activity.as_str()), ("candidate", "dormant"));
    assert_eq!(world.read(LEDGER), ledger);
    world.note("Another", &[]);
    assert!(world.read(VIEW).contains(&format!(" · Verify: precedent verify {id} → 0, dormant · id {id}\n")));
    world.run(&["why", &id]).ok().prints("dormant");

    world.write("shop/b.py", "print(1)\n");
    assert_eq!(world.findings(&[]), ["shop/b.py:1"]);
    world.run(&["learn", "--offline"]).ok();
    assert_eq!(world.lesson("print").standing, "adopted");
}

#[test]
fn a_check_with_no_file_to_read_is_not_dormant() {
    let world = World::new();
    world.note("No print", &["--forbid", "print", "--paths", "*.py"]);
    world.learn(&[Pull::new(1)]).ok();
    assert_eq!(world.lesson("No print").activity, "active");
    world.run(&["verify"]).ok().prints("no file here");
}

#[test]
fn an_imported_grep_becomes_a_check_and_other_commands_stay_text() {
    let world = World::new();
    world.commit(&[("src/a.py", "round(1)\n"), ("lib/src/a.py", "round(1)\n")]);
    world.write(VIEW, include_str!("../fixtures/review-lessons.md"));
    world.learn(&[Pull::new(1)]).ok();
    world.run(&["verify", &world.lesson("Round money").id]).ok().prints("1 violation").prints("\nsrc/a.py:1\n");
    assert!(world.read(VIEW).contains("never run: `touch ran-by-mistake`"));
}

#[test]
fn a_dormant_note_is_still_told_to_agents() {
    let world = World::new();
    world.commit(&[("shop/a.py", "x = 1\n")]);
    world.note("Never call eval", &["--forbid", "eval", "--paths", "*.py"]);
    world.run(&["learn", "--offline"]).ok();
    assert_eq!(world.lesson("eval").activity, "dormant");
    world.run(&["lessons", "shop/a.py", "--budget", "500"]).ok().prints("Never call eval (because we agreed on it");
    world.run(&["lessons", "README.md", "--budget", "500"]).ok().never_says("eval");
}
