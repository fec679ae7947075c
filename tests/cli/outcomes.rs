//! What counts as a thread, and how each ended.

use crate::support::*;

const BEFORE: &str = "def charge(order):\n    validate(order)\n    print(order)";
const SUGGESTION: &str = "```suggestion\n    log.info(order)\n```";

fn verdicts(world: &World) -> Vec<String> {
    world.threads().iter().map(|thread| format!("{} by {}", thread.outcome, thread.basis)).collect()
}

fn as_merged(last_line: &str) -> String {
    format!("import log\n\n\n{}\n    return order\n", BEFORE.replace("    print(order)", last_line))
}

#[test]
fn replies_settle_a_thread_and_flags_do_not() {
    let mut pull = (Pull::new(1).raises("ana", LOGGING).answers("**Valid.** It was a leftover."))
        .raises("ana", TIMEOUT)
        .answers("**Not applicable.** The session sets one.")
        .raises("ana", MONEY)
        .answers("Good catch, fixed.")
        .raises("bo", MONEY);
    pull.threads[3].resolved = true;
    let world = World::new();
    world.sync(&GitHub::new(vec![pull]), &[]).ok();
    assert_eq!(verdicts(&world), ["accepted by reply", "rejected by reply", "accepted by reply", "open by hint"]);
}

#[test]
fn an_unanswered_thread_is_settled_by_the_code_as_merged() {
    let world = World::new();
    let (applied, kept) = (as_merged("    log.info(order)"), as_merged("    print(order)"));
    world.commit(&[("README", "An invented shop")]);
    let commit = world.commit(&[("applied.py", &applied), ("kept.py", &kept), ("new/moved.py", &applied)]);
    // What happened to the files later says nothing about the review.
    world.commit(&[("applied.py", &kept), ("kept.py", &applied)]);
    let suggests = |pull: Pull, path| pull.on(path, BEFORE).says("ana", SUGGESTION);
    let merged = ["applied.py", "kept.py", "old/moved.py", "gone.py"].into_iter().fold(Pull::new(1), suggests);
    let unmerged = Pull { merged: false, ..suggests(Pull::new(2), "applied.py") };

    world.learn(&[merged.merged_as(&commit), unmerged.merged_as(&commit)]).ok();
    let expected = ["accepted by code", "open by code", "accepted by code", "open by code", "open by none"];
    assert_eq!(verdicts(&world), expected);
}

#[test]
fn a_clone_that_lacks_the_merged_code_settles_after_a_fetch() {
    let origin = World::new();
    origin.commit(&[]);
    let clone = origin.clone_as("behind");
    let commit = origin.commit(&[("a.py", &as_merged("    log.info(order)"))]);
    let pulls = [1, 2].map(|number| Pull::new(number).on("a.py", BEFORE).says("ana", LOGGING.says).merged_as(&commit));

    clone.learn(&pulls).ok().notes("lacks the merged code of 2 pull requests").prints("0 adopted");
    clone.git(&["fetch", "--quiet"]);
    clone.run(&["learn", "--offline"]).ok().prints("1 adopted");
    assert_eq!(verdicts(&clone), ["accepted by code"; 2]);
}

#[test]
fn the_authors_threads_approvals_and_bots_reports_are_not_feedback() {
    let pull = (Pull::new(1).raises("sam", LOGGING).says("ana", "Makes sense."))
        .review("ana", "LGTM")
        .comment("bo", "> Please add a test for the refund.\n\n+1")
        .comment("codecov[bot]", "Please add tests: coverage fell by 2%.")
        .review("bo", "Please add a test for the refund.");
    let world = World::new();
    world.learn(&[pull]).ok();
    let found: Vec<_> = world.threads().into_iter().map(|thread| (thread.comment_id, thread.source)).collect();
    assert_eq!(found, [(1006, "review".to_owned())]);
}

#[test]
fn bots_are_told_by_account_type_and_by_the_configured_list() {
    let pulls = [1, 2].map(|number| {
        let pull = Pull::new(number).accepts("robot-fan", LOGGING);
        pull.accepts("coderabbitai[bot]", TIMEOUT).accepts("lint-account", MONEY)
    });
    let world = World::new();
    let adopted = || world.lessons().iter().filter(|lesson| lesson.standing == "adopted").count();
    world.learn(&pulls).ok();
    assert_eq!(adopted(), 3);

    world.write(CONFIG, "bot_accounts = ['lint-account']\n");
    world.run(&["learn", "--offline"]).ok();
    let roles: Vec<String> = world.threads().into_iter().take(3).map(|thread| thread.role).collect();
    assert_eq!(roles, ["writer", "review-bot", "bot"]);
    assert_eq!(adopted(), 2);

    world.write(CONFIG, "bot_accounts = ['lint-account']\nbots = 'exclude'\n");
    world.run(&["learn", "--offline"]).ok();
    assert_eq!((adopted(), world.threads().len()), (1, 2));
}

#[test]
fn outsiders_cannot_get_a_lesson_adopted() {
    let pulls = [(1, "eve"), (2, "mal")].map(|(number, login)| {
        Pull::new(number).raises(login, LOGGING).but(|comment| comment.association = "NONE").answers("**Valid.**")
    });
    let world = World::new();
    world.learn(&pulls).ok();
    assert_eq!(world.lesson("log.info").standing, "candidate");
}
