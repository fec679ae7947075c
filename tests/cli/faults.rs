//! A forge that misbehaves.

use serde_json::json;

use crate::support::github::RESET;
use crate::support::http::{Response, Server};
use crate::support::*;

fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, json!({"message": message}))
}

fn error_in_a_200(kind: &str, message: &str) -> Response {
    Response::json(200, json!({"data": null, "errors": [{"type": kind, "message": message}]}))
}

/// Syncs through the faults, and must end with what an untroubled sync gives.
#[track_caller]
fn survives(trouble: impl FnOnce(&GitHub)) -> (Run, GitHub) {
    let (calm, troubled, github) = (World::new(), World::new(), GitHub::new(shop()));
    calm.sync(&github, &[]).ok();
    github.calls();
    trouble(&github);
    let run = troubled.sync(&github, &[]).ok();
    assert_eq!(troubled.saved(), calm.saved());
    (run, github)
}

/// 250 pull requests, of which every fiftieth makes the same point.
fn long_history() -> Vec<Pull> {
    let pull = |number| if number % 50 == 0 { Pull::new(number).accepts("ana", LOGGING) } else { Pull::new(number) };
    (1..=250).map(pull).collect()
}

#[test]
fn rate_limits_are_waited_out_in_each_of_their_forms() {
    let limits = [
        error_in_a_200("RATE_LIMITED", "API rate limit exceeded"),
        refusal(403, "You have exceeded a secondary rate limit"),
        refusal(429, "Slow down"),
    ];
    let (run, github) =
        survives(|github| github.script("Page", limits.map(|limit| Fault::Respond(limit.header("retry-after", 0)))));
    assert_eq!(run.stderr.matches("rate limit reached").count(), 3, "{run}");
    assert!(github.calls().iter().filter(|call| call.operation == "Page").all(|call| call.size() == 100));
}

#[test]
fn the_wait_for_a_reset_goes_by_the_servers_clock() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    let spent = (refusal(403, "Forbidden").header("x-ratelimit-remaining", 0).header("x-ratelimit-reset", RESET))
        .header("date", "Fri, 01 Jan 2100 00:00:00 GMT");
    github.script("Page", [Fault::Respond(spent)]);
    world.run_on(&github, &["learn", "--max-wait", "5"]).ok().notes("waiting 1 s");
}

#[test]
fn a_limit_that_outlasts_max_wait_says_when_to_return() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    let spent =
        error_in_a_200("RATE_LIMITED", "").header("x-ratelimit-remaining", 0).header("x-ratelimit-reset", RESET);
    github.script("Threads", [Fault::Respond(spent)]);
    world.sync(&github, &[]).fails(3, "rate limit holds until 2100-01-01 00:00", "it resumes");
    assert!(!world.has(LEDGER) && !world.has(VIEW));
}

#[test]
fn under_100_of_quota_it_stops_before_it_starts() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    github.state().quota = Some(99);
    world.sync(&github, &[]).fails(3, "only 99", "after 2100-01-01 00:00:00 UTC");
    assert_eq!(github.operations(), ["Overview"]);
    github.state().quota = Some(100);
    world.sync(&github, &[]).ok();
}

#[test]
fn a_time_out_halves_the_batch() {
    let (run, github) = survives(|github| github.state().heaviest = 3);
    run.notes("timed out").notes("asking for 3 at a time");
    let pages = github.calls().into_iter().filter(|call| call.operation == "Page");
    assert_eq!(pages.map(|call| call.size()).collect::<Vec<_>>(), [100, 50, 25, 12, 6, 3, 3]);
}

#[test]
fn partial_data_in_a_200_is_never_taken_for_the_whole() {
    let (run, _) = survives(|github| {
        let holes = ["/data/repository/pullRequests/nodes/1", "/data/repository/pullRequests/nodes/1/author", "/data"];
        github.script("Page", holes.map(Fault::Hole));
        // Without the error beside it, this would read as a thread that was deleted.
        github.script("Threads", [Fault::Hole("/data/nodes/0")]);
    });
    assert_eq!(run.stderr.matches("Something went wrong").count(), 4, "{run}");
}

#[test]
fn dropped_connections_and_server_errors_are_retried() {
    let (run, _) = survives(|github| {
        github.script("Overview", [Fault::Drop]);
        github.script("Page", [Fault::CutShort, Fault::Respond(Response::text(200, r#"{"data": {"repos"#))]);
        github.script("Threads", [Fault::Respond(Response::text(503, "")), Fault::Drop]);
    });
    run.notes("the connection dropped").notes("cut off").notes("503");
}

#[test]
fn a_sync_that_cannot_finish_changes_nothing_and_resumes() {
    let (world, github) = (World::new(), GitHub::new(long_history()));
    world.sync(&github, &["--pr", "50"]).ok();
    let before = world.saved();
    for fault in [Fault::Drop, Fault::Hole("/data"), Fault::Respond(refusal(429, "Slow down"))] {
        // The first page gets through: at first a hundred old pull requests, later the look for new ones.
        github.script("Page", [Fault::Pass]);
        github.keep_failing("Page", fault);
        world.with("PRECEDENT_NOW", "2026-07-01").sync(&github, &[]).fails(3, "", "it resumes");
        assert_eq!(world.saved(), before);
        github.heal();
    }

    github.calls();
    world.sync(&github, &[]).ok().prints("250 pull requests (149 new or changed)");
    let pages = github.calls().into_iter().filter(|call| call.operation == "Page");
    assert_eq!(pages.map(|call| call.size()).collect::<Vec<_>>(), [5, 100, 100]);
    assert_eq!(world.lesson("log.info").prs, [50, 100, 150, 200, 250]);
}

#[test]
fn a_catch_up_that_fails_halfway_leaves_no_gap() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.sync(&github, &[]).ok();
    github.state().pulls.extend((6..=20).map(|number| Pull::new(number).accepts("bo", MONEY)));
    github.script("Page", [Fault::Pass]);
    github.keep_failing("Page", Fault::Drop);
    world.sync(&github, &[]).exits(3);
    github.heal();
    world.sync(&github, &[]).ok();
    assert_eq!(world.lesson("Decimal").prs, (5..=20).collect::<Vec<_>>());
}

#[test]
fn a_kill_in_the_middle_of_a_sync_loses_nothing() {
    let (world, github) = (World::new(), GitHub::new(long_history()));
    world.note("Store times in UTC", &[]);
    let before = world.saved();
    github.script("Page", [Fault::Pass, Fault::Hold]);
    let mut learning = world.command_on(&github, &["learn"]).spawn().unwrap();
    github.wait_until_held();
    learning.kill().unwrap();
    learning.wait().unwrap();
    github.heal();
    assert_eq!(world.saved(), before);

    // What a kill between writing and renaming leaves behind.
    world.write(".precedent/.precedent-tmp-left", "half a ledger");
    world.sync(&github, &[]).ok().prints("250 pull requests (150 new or changed)").prints("2 adopted");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_second_learn_is_turned_away_and_a_note_made_meanwhile_is_kept() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    github.script("Page", [Fault::Hold]);
    let first = world.command_on(&github, &["learn"]).spawn().unwrap();
    github.wait_until_held();
    world.sync(&github, &[]).fails(3, "another `precedent learn` is running", "wait");
    world.note("Store times in UTC", &[]);
    world.run(&["threads"]).ok();
    github.heal();
    Run::from(first.wait_with_output().unwrap()).ok().prints("3 adopted");
}

#[test]
fn a_refused_token_is_not_retried_and_never_printed() {
    let echo = format!("The token {TOKEN} will not do");
    for (response, cause, next_step) in [
        (refusal(401, &echo), "refused the token from PRECEDENT_TOKEN", "current token"),
        (refusal(403, &echo), "not allowed", "read access"),
        (error_in_a_200("FORBIDDEN", &echo), "not allowed", "single sign-on"),
        (error_in_a_200("INSUFFICIENT_SCOPES", &echo), "not allowed", "read access"),
    ] {
        let (world, github) = (World::new(), GitHub::new(shop()));
        github.keep_failing("Page", Fault::Respond(response));
        world.sync(&github, &["--json"]).fails(3, cause, next_step).never_says(TOKEN).never_says("gh auth");
        assert_eq!(github.operations(), ["Overview", "Page"]);
    }
}

#[test]
fn a_web_page_or_a_redirect_to_another_server_is_not_the_api() {
    let elsewhere = GitHub::new(shop());
    let moved = Response::text(307, "").header("location", format!("{}/api/graphql", elsewhere.server.url()));
    for response in [Response::text(200, "<html>Sign in</html>"), refusal(404, "Not Found"), moved] {
        let server = Server::http(None, move |_| Some(response.clone()));
        let world = World::new().with("PRECEDENT_TOKEN", TOKEN);
        world.run(&["learn", "--repo", "acme/shop", "--api-url", &server.url()]).fails(
            3,
            "does not answer as",
            "/api/v3",
        );
    }
    assert!(elsewhere.calls().is_empty());
}

#[test]
fn a_server_that_repeats_a_page_ends_the_sync() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    let page = json!({"nodes": [], "pageInfo": {"hasNextPage": true, "endCursor": "[0,0]"}});
    let answer = Response::json(200, json!({"data": {"repository": {"pullRequests": page}}}));
    github.keep_failing("Page", Fault::Respond(answer));
    world.sync(&github, &[]).fails(3, "keeps sending the same page", "proxy");
}
