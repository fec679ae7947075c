//! `promote --policy triaged`.

use serde_json::{Value, json};

use crate::promote::proposals;
use crate::support::{Asked, LEDGER, Pull, Run, STORE, World};

const CANDIDATES: &str = ".claude/pr-lesson-candidates.md";
const DOCS: [(&str, &str); 2] = [
    ("fix", "Add documentation to every public method."),
    ("apply_suggestion", "Add documentation to public methods."),
];

fn plan(world: &World, pr: u64, threads: &[(&str, &str)]) {
    let threads = threads.iter().zip(pr * 100..).map(|((class, body), id)| {
        json!({"thread": format!("line-{id}"), "class": class, "body": body, "path": "app/Cam.kt", "role": "review-bot"})
    });
    let plan = json!({"format": 1, "pr": pr, "triaged_at": format!("2026-05-{pr:02}T10:00:00Z"), "threads": threads.collect::<Value>(), "posted": {}});
    world.write(&format!(".pr-review/{pr}.json"), plan.to_string());
}

fn triaged(world: &World, more: &[&str]) -> Run {
    world.run(&[&["promote", "--policy", "triaged"], more].concat())
}

/// The pattern is at 2/2, from #1 and #2. Returns its id.
fn twice(world: &World) -> String {
    plan(world, 1, &DOCS);
    triaged(world, &[]).ok();
    plan(world, 2, &DOCS);
    proposals(triaged(world, &["--json"]))[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn it_needs_a_plan_two_fixed_threads_and_a_shared_cause() {
    let world = World::new();
    triaged(&world, &[]).fails(3, "holds no plan", "triaged");
    plan(&world, 1, &[DOCS[0], ("push_back", DOCS[0].1), ("ask", DOCS[0].1), ("skip", DOCS[0].1)]);
    triaged(&world, &[]).ok().prints("Not enough signal — only 1 actionable thread(s). Skipping analysis.");
    plan(&world, 2, &[DOCS[0], ("fix", "Close the camera when the activity pauses.")]);
    triaged(&world, &[]).ok().prints("## Lessons from PR #2").prints("**No pattern found:**").prints("No recurring");
    triaged(&world, &["--pr", "1"]).ok().prints("Not enough signal");
    triaged(&world, &["--pr", "9"]).fails(3, "no plan for #9", "triaged");
    world.write(".pr-review/3.json", "{\"format\": 1,\n\"pr\": }");
    triaged(&world, &[]).fails(3, "line 2", "--pr");
    assert!(!world.has(LEDGER));
}

#[test]
fn a_pull_request_counts_once_and_the_second_makes_a_proposal() {
    let world = World::new();
    world.commit(&[("AGENTS.md", "# A\n")]);
    plan(&world, 1, &DOCS);
    triaged(&world, &["--dry-run"]).ok();
    assert!(!world.has(CANDIDATES) && !world.has(LEDGER));
    triaged(&world, &[]).ok().prints("**New candidates added (1/2):** 1").prints("recurred in this review");
    let once = world.read(CANDIDATES);
    assert!(once.starts_with("# PR Lesson Candidates\n\nAccumulated patterns from PR reviews. Rules are promoted to"));
    assert!(
        once.contains("- First seen: PR #1 (2026-06-01) — 2 threads (") && once.ends_with("- Promotion count: 1/2\n")
    );
    triaged(&world, &[]).ok().prints("**New candidates added (1/2):** 0");
    assert_eq!(world.read(CANDIDATES), once);

    let id = twice(&world);
    assert!(
        world
            .read(CANDIDATES)
            .ends_with("PR #2 (2026-06-01) — 2 threads\n- Promotion count: 2/2 → **ready for promotion**\n")
    );
    assert!(!world.has("CLAUDE.md"));
    triaged(&world, &["--approve", &id])
        .ok()
        .prints("**Promoted to CLAUDE.md (2/2):** 1")
        .prints("#1, #2, and is now a rule");
    assert_eq!(world.read("CLAUDE.md"), format!("@AGENTS.md\n\n## Rules for AI Agents\n\n- {}\n", DOCS[0].1));
    plan(&world, 3, &DOCS);
    triaged(&world, &[]).ok().prints("**Already covered by CLAUDE.md:** 1 (skipped)");
    assert!(!world.read(CANDIDATES).contains("## Candidate"));
}

#[test]
fn what_is_covered_or_was_rejected_is_no_candidate() {
    let covered = World::new();
    covered.commit(&[("CLAUDE.md", "- Public methods get documentation, every one.\n")]);
    plan(&covered, 1, &DOCS);
    triaged(&covered, &[]).ok().prints("CLAUDE.md:** 1 (skipped)").prints("(1/2):** 0");

    let world = World::new();
    let id = twice(&world);
    triaged(&world, &["--reject", &id]).ok();
    world.remove(STORE);
    plan(
        &world,
        3,
        &[("fix", "Public methods need documentation."), ("fix", "Please add documentation to the public method.")],
    );
    assert!(proposals(triaged(&world, &["--json"])).is_empty() && !world.read(CANDIDATES).contains("## Candidate"));
}

#[test]
fn another_tools_candidates_are_imported_and_a_foreign_file_is_left() {
    let world = World::new();
    plan(&world, 2, &DOCS);
    world.write(CANDIDATES, "My own list\n");
    triaged(&world, &[]).fails(3, "pr-lesson-candidates.md:1", "rename");
    let entry = "## Candidate: Missing docs\r\n- Proposed rule: \"Give public methods documentation\"\r\n\
                 - First seen: PR #1 (2026-01-05) — 3 threads (no KDoc)\r\n- Promotion count: 1/2\r\n";
    world.write(CANDIDATES, format!("\u{feff}# PR Lesson Candidates\r\n\r\n{entry}"));
    triaged(&world, &[]).ok().prints("+- Give public methods documentation").prints("#1, #2").notes("Imported");
    assert!(world.read(CANDIDATES).contains("PR #1 (2026-01-05) — 3 threads (no KDoc)\n- Seen again: PR #2"));
}

#[test]
fn a_model_groups_by_cause_and_a_rule_that_names_a_function_is_held() {
    let world = World::new();
    let reply = |asked: &Asked| {
        asked.reply(match asked.kind.as_str() {
            "find-patterns" => json!({"patterns": [{
                "comments": [1, 2], "known": u8::from(asked.input.contains("1 Handle")), "name": "Failure modes",
                "cause": "only the happy path", "rule": "Handle each way a call can fail", "reach": "local",
            }]}),
            "draft-rule" => {
                json!({"rule": "Check what getBuffer() returns", "name": "N", "wrong": "", "right": "", "skip": ""})
            }
            _ => json!({"verdict": "new", "rule": 0, "section": ""}),
        });
    };
    let run = |pr| {
        plan(&world, pr, &[("fix", "This may be null."), ("fix", "The callback's error is dropped.")]);
        proposals(world.converse(|| triaged(&world, &["--judge", "host", "--json"]), reply).0)
    };
    assert!(run(1).is_empty() && world.read(CANDIDATES).contains("## Candidate: Failure modes"));
    let id = run(2)[0]["id"].as_str().unwrap().to_owned();
    triaged(&world, &["--approve", &id]).fails(2, "names `getBuffer()`", "--text");
}

#[test]
fn a_candidate_that_is_written_down_by_hand_waits_only_if_the_rule_goes() {
    let world = World::new();
    twice(&world);
    world.write("CLAUDE.md", format!("- {}\n", DOCS[0].1));
    triaged(&world, &[]).ok().prints("**Already covered by CLAUDE.md:** 1 (skipped)");
    assert!(!world.read(CANDIDATES).contains("## Candidate"));

    world.write("CLAUDE.md", "");
    world.learn(&[Pull::new(9)]).ok();
    triaged(&world, &[]).ok();
    assert!(world.read(CANDIDATES).contains("ready for promotion"));
}

#[test]
fn from_a_linked_worktree_it_reads_the_plan_there_and_writes_to_the_main_one() {
    let world = World::new();
    world.commit(&[("CLAUDE.md", "# Shop\n")]);
    world.git(&["worktree", "add", "--quiet", "../branch"]);
    let linked = world.at("../branch");
    let id = twice(&linked);
    assert!(world.read(CANDIDATES).contains("2/2") && !linked.has(CANDIDATES) && !world.has(".pr-review"));
    triaged(&linked, &["--approve", &id]).ok();
    assert_eq!([&world, &linked].map(|each| each.read("CLAUDE.md").contains(DOCS[0].1)), [true, false]);
}

#[test]
fn typo_fixes_make_no_candidate() {
    let world = World::new();
    plan(&world, 1, &[("fix", "Fix the typo in the method name."); 2]);
    triaged(&world, &[]).ok().prints("**No pattern found:**");
}
