//! What a release has stored must open, whole, in every later one. The fixtures are as it wrote them, and never change.

use crate::support::{CONFIG, LEDGER, STORE, World};

const LESSONS: &str = include_str!("../fixtures/format-1/lessons.toml");

fn with_format_1() -> World {
    let world = World::new();
    world.write(LEDGER, LESSONS);
    world.write(CONFIG, include_str!("../fixtures/format-1/config.toml"));
    world.write(".pr-review/3.json", include_str!("../fixtures/format-1/plan.json"));
    world.write(STORE, "");
    let store = rusqlite::Connection::open(world.path(STORE)).unwrap();
    store.execute_batch(include_str!("../fixtures/format-1/history.sql")).unwrap();
    world
}

#[test]
fn a_ledger_keeps_its_lessons_checks_and_every_line() {
    let world = with_format_1();
    let mut lessons: Vec<String> =
        world.lessons().iter().map(|it| format!("{} {} {}", it.id, it.standing, it.evidence.len())).collect();
    lessons.sort();
    let expected = [
        "076ce90f superseded 3",
        "4430b678 adopted 2",
        "7f6c3710 adopted 2",
        "bd35458e adopted 0",
        "f2b8dae5 rejected 1",
        "fa131956 candidate 1",
    ];
    assert_eq!(lessons, expected);
    world.write("shop/new.py", "print(order)\n");
    world.run(&["check"]).exits(1).prints("076ce90f");

    world.note("Store times in UTC", &[]);
    let rewritten = world.read(LEDGER);
    let lost: Vec<&str> = LESSONS.lines().filter(|line| !rewritten.contains(line)).collect();
    assert!(lost.is_empty(), "{lost:#?}");
}

#[test]
fn a_store_keeps_its_threads_and_the_pull_requests_that_they_come_from() {
    let world = with_format_1();
    assert_eq!(world.threads().len(), 10);
    world.run(&["learn", "--offline"]).ok().never_says("Rebuilding");
    assert_eq!(world.threads().len(), 10);
}

#[test]
fn a_config_keeps_its_settings_and_a_plan_its_fixes() {
    let world = with_format_1();
    world.write("vendor/a.py", "a = 1\n");
    assert!(world.run(&["review", "--json"]).ok().each("skipped", "path").contains(&"vendor/a.py".into()));
    assert_eq!(world.run(&["promote", "--policy", "triaged", "--json"]).ok().json()["triage"]["actionable"], 2);
}
