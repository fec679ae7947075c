//! `search` by words. `embeddings.rs` has the search by meaning.

use serde_json::json;

use crate::support::*;

fn prs(world: &World, args: &[&str]) -> Vec<String> {
    world.run(&[&["search", "--json"], args].concat()).ok().each("results", "pr")
}

#[test]
fn a_thread_is_shown_with_its_outcome_link_and_lesson() {
    let world = World::new();
    world.learn(&shop()).ok();
    let run = world.run(&["search", "hanging", "workers"]).ok().notes("Searching by words alone");
    let run = run.prints("#4 · 2025-01-01 · accepted").prints("https://forge.test/acme/shop/pull/4#c4001");
    run.prints(&format!("Lesson {} (adopted)", world.lesson("timeout").id)).never_says("Decimal");
    world.run(&["search", "kubernetes"]).ok().prints("Nothing like it in 5 threads");
    let limited = world.run(&["search", "timeout", "--limit", "1", "--json"]).json();
    assert_eq!((&limited["left_out"], &limited["by_meaning"]), (&json!(1), &json!(false)));
}

#[test]
fn replies_and_code_are_searched_and_results_can_be_filtered() {
    let world = World::new();
    let declined = Pull::new(6).on("tools/seed.py", "fetch(SEEDS)").says("bo", "Add a timeout.");
    world.learn(&[shop(), vec![declined.answers("No, this is intentional: it is a throwaway script.")]].concat()).ok();
    assert_eq!([prs(&world, &["throwaway"]), prs(&world, &["SEEDS"])], [["6"], ["6"]]);
    assert_eq!(prs(&world, &["timeout", "--outcome", "rejected"]), ["6"]);
    assert_eq!(prs(&world, &["timeout", "--path", "shop"]), ["4", "2"]);
    assert_eq!(prs(&world.at("tools"), &["timeout", "--path", "seed.py"]), ["6"]);
}

#[test]
fn with_no_store_the_ledger_is_searched() {
    let world = World::new();
    world.run(&["search", "timeout"]).ok().prints("Nothing has been learned here yet");
    world.learn(&shop()).ok();
    let id = world.note("Store times in UTC", &["--paths", "db/"]);
    world.remove(".git/precedent");
    assert_eq!(prs(&world, &["timeout"]), ["4", "2"]);
    world.run(&["search", "utc", "--path", "db/up.sql"]).ok().prints(&format!("Lesson {id} (adopted) Store times"));
    assert!(prs(&world, &["utc", "--path", "web/a.ts"]).is_empty() && !world.has(STORE));
}

#[test]
fn the_model_is_never_downloaded() {
    let world = World::new();
    world.learn(&shop()).ok();
    let run = world.without("PRECEDENT_EMBEDDINGS").run(&["search", "timeout"]).ok().prints("#4");
    run.notes("by words alone: the embedding model is not in");
    assert!(world.proxy.asked().is_empty());
}

#[test]
fn hostile_text_is_inert_and_bad_input_is_refused() {
    let world = World::new();
    world.learn(&[Pull::new(1).on("a\u{1b}[2J.py", "x").says("ana", "Close the socket \u{1b}]0;x\u{7}\u{202e}.")]).ok();
    for more in [&[][..], &["--json"]] {
        let run = world.run(&[&["search", "socket"], more].concat()).ok().prints("Close the socket");
        run.never_says("\u{1b}").never_says("\u{202e}");
    }
    assert!(prs(&world, &["(.*['%"]).is_empty());
    world.run(&["search", " "]).fails(2, "nothing to search for", "a few words");
    world.run(&["search", "a", "--path", "../home"]).fails(2, "outside this repository", "inside it");
    world.run(&["search", "a", "--limit", "0"]).exits(2);
}
