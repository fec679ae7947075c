//! Input past each stated limit, given to a program whose memory and processor time are capped.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::support::backup::Layout;
use crate::support::*;

/// A file that takes no room on the disk, and would take all the memory allowed and more.
fn vast(world: &World, name: &str) {
    world.write(name, "");
    File::options().write(true).open(world.path(name)).unwrap().set_len(4 << 30).unwrap();
}

#[test]
fn a_comment_is_cut_and_named_and_the_rest_is_learned() {
    let world = World::new();
    let long = Pull::new(6).on("shop/a.py", "x").says("ana", &"Why is this so? ".repeat(500_000));
    let backup = world.backup(&[shop(), vec![long]].concat(), Layout::Flat);
    world.run_capped(&["learn", "--from-backup", &backup]).ok().notes("#c6001 is over 256 KiB");
    assert_eq!(world.lesson("log.info").standing, "adopted");
    assert!(world.path(STORE).metadata().unwrap().len() < 2 << 20);
}

#[test]
fn a_diff_of_too_many_bytes_or_lines_is_refused() {
    let world = World::new();
    world.commit(&[("a.txt", "")]);
    for command in ["check", "review"] {
        world.run_capped(&[command, "--diff", "/dev/zero"]).fails(3, "is over 128 MiB", "a part of it");
    }
    world.write("a.txt", "\n".repeat(2_000_001));
    world.run_capped(&["check"]).fails(3, "over 2,000,000 lines", "a part of it");
}

#[test]
fn untracked_files_past_the_limit_of_a_diff_are_listed_as_skipped() {
    let world = World::new();
    world.commit(&[("a.txt", "")]);
    world.write("dump.txt", "\n".repeat(30 << 20));
    let skipped = world.run_capped(&["check", "--json"]).ok().json()["skipped"].take();
    assert_eq!(skipped[0]["path"], "dump.txt");
    assert!(skipped[0]["reason"].as_str().unwrap().contains("too large"), "{skipped}");
}

#[test]
fn an_answer_is_handed_back() {
    let world = World::new();
    let backup = world.backup(&shop(), Layout::Flat);
    let learn = || world.run_capped(&["learn", "--judge", "host", "--json", "--from-backup", &backup]).exits(75);
    vast(&world, &Asked::all(&learn())[0].answer_file);
    learn().prints("the answer is over 4 MiB");
}

#[test]
fn a_ledger_a_config_and_a_backup_are_refused() {
    for name in [LEDGER, CONFIG] {
        let world = World::new();
        vast(&world, name);
        world.run_capped(&["lessons"]).fails(3, &format!("{name} is over 128 MiB"), "move it away");
    }
    let world = World::new();
    let backup = world.backup(&shop(), Layout::Flat);
    symlink("/dev/zero", format!("{backup}/pulls/9.json")).unwrap();
    world.run_capped(&["learn", "--from-backup", &backup]).fails(3, "9.json is over 128 MiB", "move it away");
}

#[test]
fn a_rule_file_is_named_as_unread_and_is_not_edited() {
    let world = World::new();
    let rules = "- Keep every function short.\n".repeat(400_000);
    world.commit(&[("CLAUDE.md", &rules), ("a.py", "x = 1\n")]);
    let (unread, backup) = ("CLAUDE.md were not read, as it is over 1 MiB", world.backup(&shop(), Layout::Flat));
    world.run_capped(&["learn", "--from-backup", &backup]).ok().notes(unread);
    world.write("a.py", "x = f(2)\n");
    world.run_capped(&["review", "--judge", "host"]).exits(75).notes(unread);
    let id = world.lesson("timeout").id;
    world.run_capped(&["promote", "--approve", &id]).notes("CLAUDE.md is over 1 MiB");
    assert!(world.read("CLAUDE.md") == rules);
}

#[test]
fn a_rule_in_a_file_that_has_grown_too_large_stays_a_rule() {
    let world = World::new();
    world.commit(&[("CLAUDE.md", "# Rules\n")]);
    world.learn(&shop()).ok();
    world.run(&["promote", "--approve", &world.lesson("timeout").id]).ok();
    world.write("CLAUDE.md", world.read("CLAUDE.md") + &"More.\n".repeat(200_000));
    world.run(&["learn", "--offline"]).ok().notes("is over 1 MiB");
    assert_eq!(world.lesson("timeout").standing, "superseded");
}

#[test]
fn a_ledger_in_the_base_is_held_to_the_limit_too() {
    let world = World::new();
    world.commit(&[(LEDGER, &"#".repeat(129 << 20))]);
    world.run_capped(&["check", "--base", "HEAD"]).fails(3, &format!("HEAD:{LEDGER} is over 128 MiB"), "there");
}

#[test]
fn a_pattern_that_is_too_long_or_too_costly_is_refused() {
    let world = World::new();
    let note = |pattern: &str| world.run_capped(&["note", "No such lines", "--because", "so", "--forbid", pattern]);
    note(&"a".repeat(2001)).fails(2, "longer than 2,000 bytes", "");
    note(r"((\w{100}){100}){100}").fails(2, "too", "");
    assert!(!world.has(LEDGER));
}
