//! Thumbs on our own findings settle the threads that nobody answered.

use serde_json::json;

use crate::support::http::Response;
use crate::support::{Fault, LEDGER, LOGGING, LiveGitHub, LivePull, Said, World, shop};

const APP: &str = "app.py";
const NOTHING_NEW: [&str; 2] = ["Overview", "Page"];

/// The world is on a branch that adds a `print` as line 2.
fn start() -> (World, LiveGitHub) {
    let world = World::new();
    world.commit(&[(APP, "def pay(order):\n    charge(order)\n")]);
    let github = LiveGitHub::new(&world);
    world.git(&["switch", "--create", "fix"]);
    world.commit(&[(APP, "def pay(order):\n    print(order)\n    charge(order)\n")]);
    (world, github)
}

fn finding(pull: LivePull) -> Said {
    pull.thread("github-actions[bot]", APP, 2, &format!("{}\n\n<!-- precedent:finding id=1 -->", LOGGING.says))
}

fn ending(world: &World, said: Said) -> String {
    let thread = world.threads().into_iter().find(|thread| thread.comment_id == said.id).unwrap();
    format!("{} by {}", thread.outcome, thread.basis)
}

#[test]
fn whose_thumbs_count() {
    let (world, github) = start();
    let github = github.with_history(shop());
    let pull = github.open("fix");
    pull.comment("eve", "Hello").association("NONE");
    pull.comment("helper[bot]", "Hello").association("MEMBER");
    let down = |login| finding(pull).react(login, "THUMBS_DOWN");
    let cases = [
        (down("sam"), "rejected by hint"),
        // A member, as her comments on other pull requests show.
        (down("ana"), "rejected by hint"),
        (down("ana").react("sam", "THUMBS_UP"), "rejected by hint"),
        (down("eve"), "open by none"),
        (down("stranger"), "open by none"),
        (down("helper[bot]"), "open by none"),
        (finding(pull).react("sam", "THUMBS_UP"), "accepted by hint"),
        (finding(pull).react("ana", "THUMBS_UP").react("sam", "EYES"), "open by none"),
        (pull.thread("bo", APP, 2, LOGGING.says).react("sam", "THUMBS_DOWN"), "open by none"),
    ];
    world.sync(&github, &[]).ok();
    for (at, (said, expected)) in cases.into_iter().enumerate() {
        assert_eq!(ending(&world, said), expected, "case {at}");
    }
}

#[test]
fn a_later_thumb_reaches_the_ledger_and_can_be_taken_back() {
    let (world, github) = start();
    let said = finding(github.open("fix"));
    world.sync(&github, &[]).ok();
    said.react("sam", "THUMBS_DOWN");
    github.calls();
    world.sync(&github, &[]).ok().prints("1 new or changed");
    assert_eq!(github.operations(), ["Overview", "Page", "Reactions"]);
    assert_eq!(world.lesson("log.info").standing, "rejected");

    let before = world.saved();
    world.sync(&github, &[]).ok().never_says("1 new or changed");
    assert_eq!(world.saved(), before);

    said.clear_reactions();
    world.sync(&github, &[]).ok();
    assert_eq!(ending(&world, said), "open by none");
    assert!(!world.read(LEDGER).contains("rejected"));
}

#[test]
fn replies_and_merged_code_outrank_thumbs() {
    let (world, github) = start();
    let pull = github.open("fix");
    let [answered, fixed] = [(); 2].map(|()| finding(pull).react("sam", "THUMBS_DOWN"));
    world.sync(&github, &[]).ok();
    answered.reply("sam", "**Valid.** I misread it.");
    world.sync(&github, &[]).ok();
    assert_eq!([ending(&world, answered), ending(&world, fixed)], ["accepted by reply", "rejected by hint"]);

    world.commit(&[(APP, "def pay(order):\n    log.info(order)\n    charge(order)\n")]);
    world.git(&["push"]);
    pull.merge();
    world.git(&["fetch"]);
    world.sync(&github, &[]).ok();
    assert_eq!(ending(&world, fixed), "accepted by code");
}

#[test]
fn code_merged_as_it_was_belies_a_thumbs_up_and_not_a_thumbs_down() {
    let (world, github) = start();
    let pull = github.open("fix");
    let [up, down] = ["THUMBS_UP", "THUMBS_DOWN"].map(|thumb| finding(pull).react("sam", thumb));
    pull.merge();
    world.git(&["fetch"]);
    world.sync(&github, &[]).ok();
    assert_eq!([ending(&world, up), ending(&world, down)], ["open by code", "rejected by hint"]);
}

#[test]
fn answered_and_old_findings_cost_no_request() {
    let (world, github) = start();
    let pull = github.open("fix");
    finding(pull).reply("sam", "Why?");
    world.sync(&github, &[]).ok();
    assert!(!github.operations().contains(&"Reactions".to_owned()));

    // An old finding is looked at once, and keeps what was seen.
    let (later, said) = (world.with("PRECEDENT_NOW", "2026-08-01"), finding(pull).react("sam", "THUMBS_DOWN"));
    later.sync(&github, &[]).ok();
    github.calls();
    later.sync(&github, &[]).ok();
    assert_eq!(github.operations(), NOTHING_NEW);
    assert_eq!(ending(&world, said), "rejected by hint");

    said.clear_reactions();
    later.sync(&github, &["--pr", "1"]).ok();
    assert_eq!(ending(&world, said), "open by none");
}

#[test]
fn a_server_without_reactions_is_asked_once_and_changes_nothing() {
    let (world, github) = start();
    let said = finding(github.open("fix")).react("sam", "THUMBS_DOWN");
    world.sync(&github, &[]).ok();
    let errors = |error| Response::json(200, json!({"data": {"nodes": [null]}, "errors": [error]}));
    for response in [
        errors(json!({"type": "UNSUPPORTED", "message": "No reactions here"})),
        errors(json!({"message": "Field 'reactions' doesn't exist on type 'PullRequestReviewComment'"})),
        Response::text(502, "Bad Gateway"),
    ] {
        github.calls();
        github.script("Reactions", [Fault::Respond(response)]);
        world.sync(&github, &[]).ok();
        assert_eq!(github.operations(), ["Overview", "Page", "Reactions"]);
        assert_eq!(ending(&world, said), "rejected by hint");
    }
}
