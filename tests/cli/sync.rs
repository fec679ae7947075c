//! What a sync reads from a forge that behaves.

use crate::support::history::time;
use crate::support::*;

/// Pull requests on which nothing was said.
fn quiet(count: u64) -> Vec<Pull> {
    (1..=count).map(Pull::new).collect()
}

/// How many pull requests are stored after this sync.
#[track_caller]
fn stored(world: &World, github: &GitHub, args: &[&str]) -> u64 {
    world.sync(github, &[args, &["--json"]].concat()).ok().json()["pull_requests"].as_u64().unwrap()
}

#[test]
fn every_level_is_paged_to_its_end() {
    let mut long = Pull::new(1).raises("ana", LOGGING);
    for n in 0..204 {
        long = long.says("bo", &format!("Remark {n}"));
    }
    long = long.answers("**Not applicable.** This is a script.");
    let mut wide = Pull::new(2);
    for n in 0..105 {
        wide = wide.on("a.py", "x = 1").says("ana", &format!("Why {n}?"));
        wide = wide.review("ana", &format!("What of case {n}?")).comment("bo", &format!("What of step {n}?"));
    }
    let github = GitHub::new([vec![long, wide], quiet(130).split_off(2)].concat());
    let world = World::new();

    assert_eq!(stored(&world, &github, &[]), 130);
    let threads = world.threads();
    assert_eq!((threads[0].replies, threads[0].outcome.as_str()), (205, "rejected"));
    for source in ["line", "review", "conversation"] {
        assert_eq!(threads.iter().filter(|thread| thread.pr == 2 && thread.source == source).count(), 105, "{source}");
    }
}

#[test]
fn nothing_new_costs_two_requests_and_changes_no_byte() {
    let (world, github) = (World::new(), GitHub::new([shop(), quiet(120).split_off(5)].concat()));
    world.sync(&github, &[]).ok().prints("2 adopted, 1 candidate");
    let before = world.saved();
    github.calls();
    world.sync(&github, &[]).ok().prints("(0 new or changed)").never_says("Newly adopted");
    assert_eq!(github.operations(), ["Overview", "Page"]);
    assert_eq!(world.saved(), before);
}

#[test]
fn edits_deletions_and_late_replies_are_picked_up() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.sync(&github, &[]).ok();
    github.update(3, |pull, _| pull.threads.clear());
    github.update(4, |pull, _| *pull = pull.clone().answers("**Not applicable.** The session sets one."));
    github.update(5, |pull, now| {
        let comment = &mut pull.threads[0].comments[0];
        (comment.body, comment.updated) = (comment.body.replace("totals", "invoices"), now);
    });

    world.sync(&github, &[]).ok().prints("(3 new or changed)");
    let logging = world.lesson("log.info");
    assert_eq!((logging.prs, logging.standing.as_str()), (vec![1], "candidate"));
    assert_eq!(world.lesson("timeout").evidence[1].outcome, "rejected");
    assert!(world.read(VIEW).contains("break the invoices") && !world.read(LEDGER).contains("totals"));
}

#[test]
fn more_changes_than_one_page_holds_are_all_picked_up() {
    let (world, github) = (World::new(), GitHub::new(quiet(200)));
    world.sync(&github, &[]).ok();
    (1..=140).for_each(|number| github.update(number, |_, _| {}));
    world.sync(&github, &[]).ok().prints("(140 new or changed)");
}

#[test]
fn a_first_run_takes_the_newest_500_and_says_so() {
    let (world, github) = (World::new(), GitHub::new([shop(), quiet(620).split_off(5)].concat()));
    let first = world.sync(&github, &[]).ok().prints("500 pull requests").prints("0 adopted");
    first.notes("newest 500 of the 620").notes("--all");
    world.sync(&github, &[]).ok().prints("500 pull requests").never_says("newest 500");

    github.calls();
    world.sync(&github, &["--all"]).ok().prints("620 pull requests (120 new or changed)").prints("2 adopted");
    assert_eq!(github.operations(), ["Overview", "Page", "Page", "Page", "Threads"], "the 500 are not listed again");
}

#[test]
fn since_goes_by_update_and_can_be_widened() {
    let (world, github) = (World::new(), GitHub::new(quiet(150)));
    github.update(2, |_, _| {});
    assert_eq!(stored(&world, &github, &["--since", "2030-01-01"]), 0);
    // #144 is the first that was opened on that day.
    assert_eq!(stored(&world, &github, &["--since", "2025-01-07"]), 7 + 1);
    assert_eq!(stored(&world, &github, &["--since", &time(Pull::new(11).updated)]), 140 + 1);
    assert_eq!(stored(&world, &github, &["--all"]), 150);
}

#[test]
fn from_and_pr_take_only_what_they_name_and_leave_no_gap() {
    let (world, github) = (World::new(), GitHub::new(quiet(60)));
    assert_eq!(stored(&world, &github, &["--pr", "3", "--pr", "#9"]), 2);
    assert_eq!(stored(&world, &github, &["--from", "20"]), 2 + 40);
    assert_eq!(stored(&world, &github, &[]), 60);
    for absent in ["61", "99999999999"] {
        world.sync(&github, &["--pr", absent]).fails(3, &format!("no pull request #{absent}"), "--pr");
    }
}

#[test]
fn offline_learns_from_the_store_and_asks_nobody() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.sync(&github, &[]).ok();
    let before = world.saved();
    world.remove(VIEW);
    github.calls();
    world.sync(&github, &["--offline"]).ok().prints("2 adopted");
    assert_eq!((world.saved(), github.calls().len(), world.proxy.asked().len()), (before, 0, 0));
}

#[test]
fn refresh_finds_an_edit_that_the_forge_did_not_announce() {
    let (world, github) = (World::new(), GitHub::new([shop(), quiet(520).split_off(5)].concat()));
    world.sync(&github, &["--all"]).ok();
    github.state().pulls[4].threads[0].comments[1].body = "**Not applicable.** These are weights.".into();
    world.sync(&github, &[]).ok().prints("(0 new or changed)");
    world.sync(&github, &["--refresh"]).ok().prints("(1 new or changed)");
    assert_eq!(world.lesson("Decimal").standing, "rejected");

    world.sync(&github, &["--refresh", "--pr", "5"]).ok();
    github.calls();
    world.sync(&github, &[]).ok().never_says("A first run");
    assert_eq!(github.calls().len(), 2, "refreshing one pull request keeps the place in the history");
}

#[test]
fn mine_scans_forty_of_your_own_without_bots_and_reports_the_shortfall() {
    let mut pulls = quiet(50);
    pulls[0] = Pull::new(1).accepts("ana", MONEY);
    pulls[46] = Pull::new(47).by("kit").accepts("ana", MONEY);
    pulls[47] = Pull::new(48).accepts("ana", LOGGING).accepts("coderabbitai[bot]", TIMEOUT);
    pulls[48] = Pull::new(49).accepts("bo", LOGGING).accepts("bo", LOGGING).accepts("coderabbitai[bot]", TIMEOUT);
    let (world, github) = (World::new(), GitHub::new(pulls));

    world.sync(&github, &["--mine"]).ok().prints("40 pull requests by sam").prints("short by 18");
    assert_eq!(world.lessons().iter().map(|lesson| &lesson.prs[..]).collect::<Vec<_>>(), [[48, 49]]);
    let before = world.saved();
    assert!(before[1].contains("scanned 40 PRs · 2 threads · target 20 (short by 18)\n"), "{}", before[1]);
    assert!(before[1].contains("Excluded: bot accounts (coderabbitai)\n"), "{}", before[1]);
    world.sync(&github, &["--mine", "--offline"]).ok();
    assert_eq!(world.saved(), before);

    world.sync(&github, &[]).ok();
    world.sync(&github, &["--mine"]).ok();
    assert!(world.read(VIEW).contains("(coderabbitai), except in lessons from earlier runs\n"));
}

#[test]
fn mine_stops_at_twenty_threads() {
    let github = GitHub::new((1..=30).map(|number| Pull::new(number).accepts("ana", LOGGING)).collect());
    let world = World::new();
    world.sync(&github, &["--mine", "--offline"]).fails(3, "have not been synced", "--mine");
    world.sync(&github, &["--mine"]).ok().never_says("short by");
    assert_eq!(world.lesson("log.info").prs, (11..=30).collect::<Vec<_>>());
    assert!(world.read(VIEW).contains("scanned 20 PRs · 20 threads · target 20 (met)"));
}

#[test]
fn an_older_server_without_rate_limits_gives_the_same_lessons() {
    let (new, old, github) = (World::new(), World::new(), GitHub::new(shop()));
    new.sync(&github, &[]).ok();
    github.state().quota = None;
    github.state().lacks = vec!["fullDatabaseId", "minimizedReason", "subjectType", "originalLine", "diffSide"];
    old.sync(&github, &[]).ok();
    assert_eq!(old.saved(), new.saved());

    github.state().lacks = vec!["isResolved"];
    World::new().sync(&github, &[]).fails(3, "no field `isResolved`", "--from-backup");
}

#[test]
fn a_renamed_repository_keeps_its_history() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.sync(&github, &[]).ok();
    let id = world.lesson("timeout").id;
    github.state().name = "acme/store";
    github.state().redirects = vec!["acme/shop"];
    world.sync(&github, &[]).ok().notes("acme/shop has been renamed to acme/store");
    assert!(world.read(VIEW).starts_with("# Review lessons — acme/store\n"));
    world.sync(&github, &["--mine"]).ok().prints("5 pull requests by sam");

    github.update(3, |pull, _| pull.threads.clear());
    world.sync(&github, &[]).ok();
    assert_eq!((world.lesson("timeout").id, world.lesson("log.info").prs), (id, vec![1]));
}

#[test]
fn a_fork_names_its_parent_and_leaves_the_parents_evidence_alone() {
    let world = World::new();
    world.sync(&GitHub::new(shop()), &[]).ok();
    let lessons = world.lessons();
    let fork = GitHub::new(quiet(3).into_iter().map(|pull| Pull { updated: pull.updated + 99_999, ..pull }).collect());
    fork.state().id = "R_fork";
    fork.state().name = "sam/shop";
    fork.state().redirects = vec!["acme/shop"];
    fork.state().parent = Some("acme/shop");

    world.sync(&fork, &[]).fails(3, "holds the history of acme/shop", "history.db");
    world.remove(STORE);
    world.sync(&fork, &[]).ok().notes("sam/shop is a fork").notes("--repo acme/shop");
    assert_eq!(world.lessons(), lessons);
}

#[test]
fn drafts_and_spam_are_left_out_and_what_was_only_tidied_away_stays() {
    let mut pull = (Pull::new(1).raises("ana", LOGGING).but(|comment| comment.pending = true))
        .raises("eve", MONEY)
        .but(|comment| comment.hidden_as = Some("OFF_TOPIC"))
        .raises("ghost", TIMEOUT)
        .but(|comment| comment.hidden_as = Some("outdated"))
        .answers("**Valid.**")
        .but(|comment| comment.pending = true)
        .review("ana", "Please add a test for the refund.");
    pull.reviews[0].pending = true;
    let world = World::new();
    world.sync(&GitHub::new(vec![pull]), &[]).ok();
    let found: Vec<_> = world.threads().into_iter().map(|t| (t.comment_id, t.reviewer, t.replies)).collect();
    assert_eq!(found, [(1003, None, 0)]);
}

#[test]
fn a_comment_hidden_later_leaves_the_ledger() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.sync(&github, &[]).ok();
    github.update(5, |pull, _| pull.threads[0].comments[0].hidden_as = Some("spam"));
    world.sync(&github, &[]).ok();
    assert!(world.saved().iter().all(|text| !text.contains("Decimal")));
}

#[test]
fn a_comment_edited_into_chatter_leaves_the_ledger() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.sync(&github, &[]).ok();
    github.update(3, |pull, now| {
        let comment = &mut pull.threads[0].comments[0];
        (comment.body, comment.updated) = ("Why this change?".into(), now);
    });
    world.sync(&github, &[]).ok();
    assert_eq!(world.lesson("log.info").prs, [1]);
}

#[test]
fn a_repository_with_no_pull_requests_yet_is_learned_from_later() {
    let (world, github) = (World::new(), GitHub::new(Vec::new()));
    world.sync(&github, &[]).ok().prints("0 pull requests");
    github.state().pulls = shop();
    world.sync(&github, &[]).ok().prints("2 adopted");
}
