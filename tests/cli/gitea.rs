//! Learning from Gitea and posting on it, against a mock. `story.rs` has the real one.

use serde_json::json;

use crate::support::gitea::{Gitea, on_line, user};
use crate::support::reviewer::{LEAK, PAY, shop_with};
use crate::support::*;

const USE_THE_LOG: &str = "Use `log.info` instead of `print`.";

/// A pull request by `bo` with one line that a note objects to.
fn under_review() -> (World, Gitea) {
    let (world, gitea) = (shop_with(&[]), Gitea::start(None));
    world.note("Log, do not print", &["--forbid", r"print\("]);
    gitea.state().open("bo", &world.git(&["rev-parse", "main"]), &world.git(&["rev-parse", "work"]));
    gitea.state().diff = world.git(&["diff", "main", "work"]) + "\n";
    (world, gitea)
}

fn post(world: &World, gitea: &Gitea) -> Run {
    gitea.run(world, &["review", "1", "--post"])
}

#[test]
fn every_page_is_read_and_a_second_sync_reads_only_what_changed() {
    let (world, gitea) = (World::new(), Gitea::start(None));
    let comment = |line| [on_line(PAY, line, "print(x)", USE_THE_LOG)];
    for _ in 0..8 {
        let mut state = gitea.state();
        let number = state.open("bo", "base", "head");
        // A whole page of other people's drafts comes back empty.
        for by in ["cy", "eve", "acme"] {
            state.review(number, by, "PENDING", "", &comment(9));
        }
        state.review(number, "ana", "COMMENT", "", &comment(4));
        state.review(number, "me", "PENDING", "", &comment(5));
        state.review(number, "bo", "COMMENT", "", &[on_line(PAY, 4, "log.info(x)", "Done, thanks.")]);
        state.merge(number);
    }
    gitea.run(&world, &["learn"]).ok().prints("1 adopted");
    let threads = world.threads();
    assert_eq!(
        threads.iter().map(|thread| (thread.pr, thread.replies)).collect::<Vec<_>>(),
        [1, 2, 3, 4, 5, 6, 7, 8].map(|pr| (pr, 1))
    );

    gitea.state().review(2, "ana", "COMMENT", "", &comment(20));
    gitea.state().calls.clear();
    gitea.run(&world, &["learn"]).ok();
    assert_eq!(world.threads().len(), 9);
    let calls = gitea.state().calls.clone();
    assert!(calls.iter().filter(|call| call.contains("/reviews")).all(|call| call.contains("/pulls/2/")), "{calls:#?}");
}

#[test]
fn people_are_told_apart_by_what_any_reader_may_ask() {
    let (world, gitea) = (World::new(), Gitea::start(None));
    let earlier = gitea.state().open("cy", "base", "head");
    gitea.state().merge(earlier);
    let number = gitea.state().open("bo", "base", "head");
    for (line, by) in (1..).zip(["ana", "acme", "cy", "dee", "eve", "Ghost", "gitea-actions"]) {
        gitea.state().review(number, by, "COMMENT", "", &[on_line(PAY, line, "print(x)", USE_THE_LOG)]);
    }
    let roles = || world.threads().into_iter().map(|thread| thread.role).collect::<Vec<_>>();
    gitea.run(&world, &["learn"]).ok();
    assert_eq!(roles(), ["writer", "writer", "contributor", "contributor", "outsider", "outsider", "bot"]);
    assert_eq!(world.threads()[5].reviewer, None);

    gitea.state().forbidden = Some("assignees");
    gitea.run(&world, &["learn", "--refresh"]).ok().notes("only its owner counts");
    assert_eq!(roles()[..2], ["outsider", "writer"]);
}

#[test]
fn a_review_is_posted_once_with_links_of_giteas_and_a_thumb_settles_it() {
    let (world, gitea) = under_review();
    post(&world, &gitea).ok();
    post(&world, &gitea).ok();
    assert_eq!(gitea.state().summary(), ["me COMMENT 1"]);
    let review = gitea.state().reviews[0].clone();
    let link = format!("{}/acme/shop/src/commit/{}/{PAY}#L3-L5", gitea.server.url(), world.git(&["rev-parse", "work"]));
    assert!(review["body"].as_str().unwrap().contains(&link), "{review}");
    assert_eq!(review["comments"][0]["position"], 4);

    let at = "2026-05-31T00:00:00Z";
    let thumb = json!({"comment": review["comments"][0]["id"], "user": user("bo"), "content": "-1", "created_at": at});
    gitea.state().reactions.push(thumb);
    gitea.run(&world, &["learn"]).ok();
    assert_eq!(world.threads()[0].outcome, "rejected");
}

#[test]
fn the_users_draft_is_neither_submitted_nor_deleted() {
    let (world, gitea) = under_review();
    let mixed = ["Ours.\n<!-- precedent:finding -->", "Half a thought"].map(|body| on_line(PAY, 4, LEAK, body));
    gitea.state().review(1, "me", "PENDING", "", &mixed);
    post(&world, &gitea).exits(4).notes("unsubmitted review");
    assert_eq!(gitea.state().summary(), ["me PENDING 2"]);
}

#[test]
fn a_post_that_breaks_off_leaves_no_draft_and_no_double() {
    for (breaks, inline) in [(vec![500], 1), (vec![504], 1), (vec![500, 500], 0)] {
        let (world, gitea) = under_review();
        gitea.state().breaks = breaks;
        post(&world, &gitea).ok();
        assert_eq!(gitea.state().summary(), [format!("me COMMENT {inline}")]);
    }
}

#[test]
fn a_draft_that_an_earlier_run_left_does_not_block_the_next() {
    let (world, gitea) = under_review();
    gitea.state().breaks = vec![504; 3];
    post(&world, &gitea).exits(4);
    assert_eq!(gitea.state().summary(), ["me PENDING 1"]);
    post(&world, &gitea).ok();
    assert_eq!(gitea.state().summary(), ["me COMMENT 1"]);
}

#[test]
fn what_is_missing_is_named() {
    let (world, gitea) = under_review();
    gitea.run(&world, &["review", "7"]).fails(3, "acme/shop has no pull request #7", "check the number");
    gitea.state().forbidden = Some("user");
    post(&world, &gitea).fails(3, "PRECEDENT_TOKEN is not allowed", "read:user");
}
