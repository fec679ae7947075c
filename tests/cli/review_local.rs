//! `review` with no model.

use crate::support::reviewer::{AFTER, BEFORE, PAY, shop_with};
use crate::support::{CONFIG, World};

#[test]
fn it_reports_checks_and_lessons_and_says_that_no_bug_scan_ran() {
    let world = shop_with(&[]);
    let check = world.note("Never print", &["--forbid", r"print\("]);
    world.note("Charge a card once", &["--paths", "shop/"]);
    world.note("Index the foreign keys", &["--paths", "db/"]);
    let run = world.run(&["review", "--base", "main"]).ok().prints(&format!("shop/pay.py:4: error [{check}]"));
    run.prints("Charge a card once").never_says("foreign keys").prints("No bug scan ran");
    assert_eq!(world.run(&["review", "--base", "main", "--json"]).json()["bug_scan"], false);
    world.run(&["review", "--base", "main", "--fail-on", "error"]).exits(1);
    world.run(&["review", "--base", "main", "--format", "github"]).ok().prints("::error file=shop/pay.py,line=4");
    let sarif = world.run(&["review", "--base", "main", "--format", "sarif"]).ok().json();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], check);
    world.run(&["review"]).ok().prints("no change to review");
}

#[test]
fn a_line_that_a_fix_took_out_is_caught_when_it_returns() {
    let world = World::new();
    world.commit(&[(PAY, AFTER)]);
    world.write(PAY, BEFORE);
    world.git(&["commit", "--quiet", "--all", "--message", "Fix the crash on the last item"]);
    world.write(PAY, AFTER);
    let run = world.run(&["review", "--json"]).ok();
    assert_eq!(run.each("findings", "line"), ["3"]);
    assert!(run.each("findings", "message")[0].contains("Fix the crash on the last item"));

    world.git(&["commit", "--quiet", "--amend", "--message", "Simplify"]);
    assert!(world.run(&["review", "--json"]).each("findings", "line").is_empty());
}

#[test]
fn hand_edits_to_generated_and_guarded_code_are_reported() {
    let (generated, guarded) =
        ("// Code generated from api.proto. DO NOT EDIT.\nvar a = 1\n", "# Do not change this.\nRATE = 1\n");
    let world = World::new();
    world.commit(&[("api.go", generated), ("rates.py", guarded)]);
    world.write("api.go", generated.replace('1', "2"));
    world.write("rates.py", guarded.replace('1', "2"));
    let run = world.run(&["review", "--json", "--fail-on", "error"]).ok();
    assert_eq!(run.each("findings", "path"), ["api.go", "rates.py"]);
    assert_eq!(run.each("skipped", "reason"), ["generated"]);
    world.run(&["review", "--fail-on"]).exits(1);
}

#[test]
fn every_file_is_reviewed_or_listed_with_its_reason() {
    let world = shop_with(&[
        ("old.py", "a = 1\nb = 2\n"),
        (".gitattributes", "made/** linguist-generated\n"),
        (CONFIG, "[review]\nskip = ['vendor/']"),
    ]);
    world.git(&["mv", "old.py", "new.py"]);
    world.write("latin.py", b"name = '\xe9'\n");
    world.write("logo.tgz", b"\x1f\x8b\0\0");
    world.git(&["add", "."]);
    world.commit(&[("Cargo.lock", "x\n"), ("made/a.py", "x\n"), ("vendor/a.py", "x\n"), ("Ávila/a\tb.py", "x\n")]);
    let run = world.run(&["review", "--base", "main", "--json"]).ok();
    let mut skipped: Vec<_> = run
        .each("skipped", "path")
        .into_iter()
        .zip(run.each("skipped", "reason"))
        .map(|(a, b)| format!("{a}: {b}"))
        .collect();
    skipped.sort();
    let expected = [
        "Cargo.lock: lock file",
        "logo.tgz: binary",
        "made/a.py: generated",
        "new.py: pure rename",
        "vendor/a.py: `review.skip` in the config",
    ];
    assert_eq!(skipped, expected);
    assert_eq!(run.json()["reviewed"], serde_json::json!(["latin.py", PAY, "Ávila/a\tb.py"]));
}

#[test]
fn what_makes_no_sense_is_refused_with_the_next_step() {
    let world = shop_with(&[]);
    world.run(&["review", "--base", "main", "--post"]).exits(2);
    world.run(&["review", "1", "--staged"]).exits(2);
    world.run(&["review", "main"]).exits(2).notes("pull request's number");
    world.run(&["review", "--base", "nowhere"]).fails(2, "names no commit", "git fetch");
    world.write(CONFIG, "[review]\nthreshold = 800\n");
    world.run(&["review"]).fails(3, "from 0 to 100", "mend that line");
}
