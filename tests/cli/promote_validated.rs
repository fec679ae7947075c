//! `promote --policy validated`.

use serde_json::json;

use crate::promote::proposals;
use crate::support::history::Point;
use crate::support::{Asked, GitHub, LEDGER, LOGGING, Pull, Run, World};

const STATE: &str = ".agents/skills/upskill/config/state.json";
const CHECKLIST: &str = ".agents/shared/api-toolkit/references/REVIEW_CHECKLIST-core.md";
const PATTERNS: &str = ".agents/shared/api-toolkit/references/implementation-patterns-core.md";
const PACKAGE: &str = "packages/pay/.agents/skills/api/references/REVIEW_CHECKLIST.md";
const ITEMS: &str = "# Checklist\n\n## Review\n\n### Logging\n- [ ] **Levels**: Errors are errors\n\n### Models\n- [ ] **Equality**: Compare all fields\n";

fn world() -> World {
    let world = World::new();
    world.commit(&[(CHECKLIST, ITEMS), (PACKAGE, "- [ ] Amounts are in cents\n"), ("CLAUDE.md", "# Shop\n")]);
    world
}

fn validated(world: &World, github: &GitHub, more: &[&str]) -> Run {
    world.run_on(github, &[&["promote", "--policy", "validated", "--max-wait", "0"], more].concat())
}

fn twice(point: Point) -> GitHub {
    GitHub::new(vec![Pull::new(1).accepts("ana", point), Pull::new(2), Pull::new(3).accepts("bo", point)])
}

fn state(last: u64) -> String {
    format!("{{\n  \"last_checked_pr\": {last},\n  \"last_run_date\": \"2026-06-01\"\n}}\n")
}

fn first_id(run: Run) -> String {
    proposals(run)[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_pattern_is_planned_shown_approved_and_then_the_cursor_moves() {
    let (world, github) = (world(), twice(LOGGING));
    let plan = validated(&world, &github, &["--plan"])
        .ok()
        .notes("No state file found")
        .notes("Found 3 merged PRs (#1 to #3)");
    plan.prints("## Consolidated Patterns (1 patterns from 2 raw findings)")
        .prints("### New additions")
        .never_says("### Update");
    validated(&world, &github, &["--dry-run"]).ok().prints("**Section**: Logging").prints("**Text to add**:\n- [ ] **");
    assert!(!world.has(LEDGER));
    let id = first_id(validated(&world, &github, &["--json"]));
    validated(&world, &github, &["--approve", &id, "--to", "CLAUDE.md"]).fails(2, "not a file that", "[targets]");
    assert_eq!(world.git(&["status", "--porcelain"]), "", "an open proposal holds the cursor");

    let approved = validated(&world, &github, &["--approve", &id]).ok();
    approved.prints("PRs processed: #1 to #3 (3 PRs)").prints("  New additions: 1").prints("-core.md (+1 items)");
    let item = format!("errors\n- [ ] **`log.info` and `print`**: {}\n", LOGGING.says);
    assert_eq!((world.read(CHECKLIST), world.read(STATE)), (ITEMS.replace("errors\n", &item), state(3)));
    validated(&world, &github, &[]).ok().prints("No new merged PRs since #3");
    validated(&world, &github, &["--from", "0"]).ok().prints("Already documented: 1");
}

#[test]
fn only_the_authors_valid_to_someone_elses_comment_on_a_merged_pull_request_counts() {
    let world = world();
    let github = GitHub::new(vec![
        Pull::new(1).raises("ana", LOGGING).answers("**Not applicable.** It is a script."),
        Pull::new(2).raises("ana", LOGGING).says("bo", "**Valid.** Please fix."),
        Pull::new(3).raises("sam", LOGGING).answers("**Valid.** Fixed."),
        Pull::new(4).on("a.py", "x").answers("**Valid.** Its parent was deleted."),
        Pull::new(5).raises("ana", LOGGING).answers("Done. **Valid.**"),
        Pull { merged: false, ..Pull::new(6).accepts("ana", LOGGING) },
    ]);
    validated(&world, &github, &["--dry-run"]).ok().prints("No valid findings in 5 PRs").notes("comment 4001 of #4");
    validated(&world, &github, &["--offline"]).ok().notes("cursor stays");
    assert!(!world.has(STATE));
    validated(&world, &github, &[]).ok();
    assert_eq!(world.read(STATE), state(5));
}

#[test]
fn what_is_all_documented_moves_the_cursor() {
    let (world, github) = (world(), twice(LOGGING));
    world.write(CHECKLIST, format!("- [ ] {}\n", LOGGING.says));
    world.write(STATE, "{ broken");
    validated(&world, &github, &[]).ok().notes("cannot be read").prints("### Already covered (skip)");
    assert_eq!(world.read(STATE), state(3));
}

#[test]
fn the_whole_range_is_synced_first_or_nothing_moves() {
    let world = world();
    let github = GitHub::new((1..=130).map(Pull::new).collect());
    github.state().quota = Some(99);
    validated(&world, &github, &[]).fails(3, "only 99", "again after");
    assert!(!world.has(STATE));
    github.state().quota = None;
    validated(&world, &github, &["--from", "10"]).ok().prints("No valid findings in 120 PRs").notes("#1 to #10 unread");
    assert_eq!(world.read(STATE), state(130));
}

#[test]
fn a_low_number_that_is_merged_late_is_still_read() {
    let (world, github) = (world(), twice(LOGGING));
    world.write(STATE, r#"{"last_checked_pr": 9, "last_run_date": "2024-12-31"}"#);
    validated(&world, &github, &["--plan"]).ok().prints("from 2 raw findings");
    world.write(STATE, r#"{"last_checked_pr": 9, "last_run_date": null}"#);
    validated(&world, &github, &["--plan"]).ok().prints("No new merged PRs since #9");
}

#[test]
fn a_packages_pattern_goes_to_its_own_flat_file() {
    let (world, github) = (world(), twice(Point { path: "packages/pay/lib/a.dart", ..LOGGING }));
    let found = &proposals(validated(&world, &github, &["--json"]))[0];
    assert_eq!([&found["file"], &found["section"]], [PACKAGE, "General"]);
}

#[test]
fn a_model_sees_the_fix_and_one_systemic_pitfall_becomes_a_pattern_with_code() {
    let world = world();
    world.write(
        PATTERNS,
        "# Patterns\n\n**Contents:** [Models](#models)\n\n## Models\n\n### Equality\n\nCompare it all.\n",
    );
    let fix = world.commit(&[(LOGGING.path, "log.info(the_fix)\n")]);
    let github =
        GitHub::new(vec![Pull::new(1).raises("ana", LOGGING).answers(&format!("**Valid.** Fixed in {}.", &fix[..9]))]);
    let reply = |asked: &Asked| {
        asked.reply(match asked.kind.as_str() {
            "find-patterns" => json!({"patterns": [{"comments": [1], "known": 0, "name": "Logs", "cause": "habit", "rule": "Log it all", "reach": "systemic"}]}),
            "draft-rule" => json!({"rule": "Report through the logger.", "name": "No printing", "wrong": "print(x)", "right": "log.info(x)", "skip": ""}),
            _ => json!({"verdict": "new", "rule": 0, "section": "Logging"}),
        });
    };
    let (run, asked) = world.converse(|| validated(&world, &github, &["--judge", "host", "--json"]), reply);
    assert!(asked[1].input.contains("+log.info(the_fix)"), "{asked:?}");
    validated(&world, &github, &["--judge", "host", "--approve", &first_id(run)]).ok().prints("(+1 sections)");
    let written = world.read(PATTERNS);
    let pattern = "## Logging\n\n### No printing\n\nReport through the logger.\n\n```py\n# WRONG\nprint(x)\n\n# CORRECT\nlog.info(x)\n```\n";
    assert!(written.contains("(#models) · [Logging](#logging)\n") && written.ends_with(pattern), "{written}");
}

#[test]
fn a_pattern_lists_only_the_pull_requests_that_the_policy_counted() {
    let agreed = Pull::new(2).raises("cy", LOGGING).answers("Done, thanks.");
    let pulls = vec![Pull::new(1).accepts("ana", LOGGING), agreed, Pull::new(3).accepts("bo", LOGGING)];
    let (world, github) = (world(), GitHub::new(pulls));
    world.run_on(&github, &["learn"]).ok();
    assert_eq!(proposals(world.run(&["promote", "--json"]))[0]["prs"], json!([1, 2, 3]));
    assert_eq!(proposals(validated(&world, &github, &["--json"]))[0]["prs"], json!([1, 3]));
}
