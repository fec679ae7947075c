//! `learn`, `review` and `respond` over MCP: questions and answers with no file access, and what needs `--allow`.

use serde_json::{Value, json};

use crate::support::mcp::{Client, NEW, OLD};
use crate::support::responder::{self, BUG, Desk};
use crate::support::reviewer::{OVERRUN, PAY, Reviewer, claim, shop_with};
use crate::support::*;

fn start(world: &World, github: &GitHub, more: &[&str]) -> Client {
    Client::start(world.command_on(github, &[&["mcp"], more].concat()), NEW)
}

fn scripted(asked: &Asked) -> Value {
    model::answer(&asked.kind, &asked.input)
}

#[test]
fn learn_is_answered_by_the_client_whatever_judge_the_user_has_set() {
    let (by_files, github) = (World::new(), GitHub::new(shop()));
    let (_, asked) =
        by_files.converse(|| by_files.sync(&github, &["--judge", "host", "--json"]), Asked::reply_as_scripted);
    for revision in [OLD, NEW] {
        let world = World::new().with("PRECEDENT_JUDGE", "anthropic");
        let mut client = Client::start(world.command_on(&github, &["mcp"]), revision);
        assert!(client.call("learn", json!({"estimate": true}))["estimate"]["input_tokens"].as_u64() > Some(0));
        assert!(!world.has(LEDGER));
        let (learned, rounds) = client.converse("learn", json!({"restart": true}), scripted);
        let questions = rounds.iter().flat_map(|round| round["questions"].as_array().unwrap());
        assert_eq!((&learned["standings"]["adopted"], questions.count()), (&json!(2), asked.len()));
        assert_eq!(world.saved(), by_files.saved());
        assert_eq!(world.lesson("log.info").rule, "Log with `log.info`, never with `print`.");
        assert!(world.proxy.asked().is_empty());
    }
}

#[test]
fn many_questions_come_a_few_at_a_time_and_a_long_one_in_parts() {
    let says = format!("{} {}", LOGGING.says, "The collector reads nothing else at all. ".repeat(10));
    let pull = |number| Pull::new(number).on(LOGGING.path, LOGGING.code).says("ana", &says).answers("Done.");
    let (world, github) = (World::new(), GitHub::new((1..=200).map(pull).collect()));
    let (_, rounds) = start(&world, &github, &[]).converse("learn", json!({}), scripted);
    assert!(rounds[0]["more_questions"].as_u64() > Some(0) && rounds[0]["questions"][0]["input_continues"].is_object());
    assert_eq!(world.lesson("log.info").prs.len(), 200);
}

#[test]
fn a_bad_answer_is_handed_back_also_by_a_server_that_was_restarted() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    let first = start(&world, &github, &[]).call("learn", json!({}));
    let (id, mut client) = (first["questions"][0]["id"].as_str().unwrap(), start(&world, &github, &[]));
    client.refused("learn", json!({"answers": {id: {}, "made-up": {}}}), "`made-up` is not an open", "`id`");
    client.refused("learn", json!({"question": id, "part": 2}), "no part 2", "its last is 1");
    assert!(client.call("learn", json!({}))["questions"][0]["problem"].is_null());
    let again = client.call("learn", json!({"answers": {id: {"threads": 7}}}))["questions"][0].take();
    assert!(again["id"] == id && again["problem"].is_string() && again["task"] == first["questions"][0]["task"]);
}

#[test]
fn review_posts_only_when_that_is_allowed_and_asked_for() {
    let world = shop_with(&[]);
    let github = LiveGitHub::new(&world);
    let (pull, reviewer) = (github.open("work"), Reviewer::default().finds("bugs", claim(OVERRUN, "It overruns.")));
    let mut client = start(&world, &github, &[]);
    let tool = client.tool("review");
    assert!(tool["annotations"]["destructiveHint"] == false && tool["inputSchema"]["properties"]["post"].is_null());
    client.refused("review", json!({"pr": 1, "post": true}), "not started to allow `post`", "--allow post");
    for change in [json!({"pr": 1}), json!({"diff": world.git(&["diff", "main"]) + "\n"})] {
        let (reviewed, _) = client.converse("review", change, |asked| reviewer.answer(asked));
        assert_eq!((&reviewed["findings"][0]["line"], &reviewed["posted"]), (&json!(3), &json!(false)));
    }

    let mut client = start(&world, &github, &["--allow", "post"]);
    assert_eq!(
        ["review", "respond"].map(|name| client.tool(name)["annotations"]["destructiveHint"].take()),
        [true, false]
    );
    client.converse("review", json!({"pr": 1, "post": false}), |asked| reviewer.answer(asked));
    assert_eq!(github.writes_tried(), 0);
    client.converse("review", json!({"pr": 1, "post": true}), |asked| reviewer.answer(asked));
    assert_eq!(pull.posted().len(), 1);
}

#[test]
fn respond_pushes_only_when_that_is_allowed_and_asked_for() {
    let desk = Desk::new(&[]);
    let pull = desk.github.open("work");
    pull.thread("ana", PAY, 3, BUG);
    for allowed in [&[][..], &["--allow", "post"]] {
        let mut client = start(&desk.world, &desk.github, allowed);
        client.refused("respond", json!({"apply": true}), "not started to allow `apply`", "--allow post,push");
        let (planned, _) = client.converse("respond", json!({}), responder::answer);
        assert_eq!((&planned["items"][0]["class"], &planned["dry_run"]), (&json!("fix"), &json!(true)));
    }
    let mut client = start(&desk.world, &desk.github, &["--allow", "post,push"]);
    assert_eq!(client.tool("respond")["annotations"]["destructiveHint"], true);
    client.converse("respond", json!({"pr": 1}), responder::answer);
    assert_eq!((desk.commits().len(), desk.github.writes_tried()), (1, 0));

    let (done, _) = client.converse("respond", json!({"apply": true}), responder::answer);
    assert!(desk.pushed().contains("order.items[-1]"));
    assert_eq!((&done["commit"], pull.posted().len()), (&json!(pull.head()), 1));
}
