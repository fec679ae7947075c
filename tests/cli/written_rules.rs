//! How `learn` holds lessons against the rules that are written down, with no model.

use crate::support::*;

fn standing(world: &World, word: &str) -> String {
    world.run(&["learn", "--offline"]).ok();
    world.lesson(word).standing
}

#[test]
fn a_rule_in_the_lessons_own_words_supersedes_it_and_the_opposite_does_not() {
    let world = World::new();
    world.commit(&[("ai/rules/a.md", "## Logs\n\n- Use `log.info` instead of `print`\n")]);
    world.learn(&shop()).ok().prints("1 superseded");
    assert!(world.read(VIEW).contains("collector.” → ai/rules/a.md, Logs · id "));
    let saved = world.saved();
    assert_eq!((standing(&world, "log.info").as_str(), world.saved()), ("superseded", saved));

    world.run(&["lesson", "edit", &world.lesson("log.info").id, "--forbid", "print"]).ok();
    world.write("shop/new.py", "print(1)\n");
    world.run(&["check"]).ok().prints("warning");
    world.write("ai/rules/a.md", "- Use `print` instead of `log.info`, so that it reaches the collector.\n");
    assert_eq!(standing(&world, "log.info"), "adopted");
}

#[test]
fn our_own_view_is_never_read_as_rules() {
    let world = World::new();
    world.write(CONFIG, "rule_files = ['*.md']\n");
    world.learn(&shop()).ok();
    world.write(VIEW, format!("# Review lessons\n## Candidates\n- {}\n", LOGGING.says));
    world.run(&["learn", "--offline"]).ok().never_says("superseded");
}

#[test]
fn a_rule_file_that_git_ignores_is_read_and_build_output_is_not() {
    let world = World::new();
    world.commit(&[(".gitignore", "CLAUDE.md\n.claude/\nbuild/\n")]);
    world.write("build/AGENTS.md", format!("- {}\n", TIMEOUT.says));
    world.learn(&shop()).ok().prints("2 adopted");
    world.write("CLAUDE.md", "# Shop\n");
    world.run(&["promote", "--approve", &world.lesson("log.info").id, "--text", "Log through `log`"]).ok();
    world.write(".claude/rules/net/a.md", format!("- {}\n", TIMEOUT.says));
    assert_eq!([standing(&world, "log.info"), standing(&world, "timeout")], ["superseded"; 2]);
}

#[test]
fn a_linked_worktree_sees_the_rule_that_it_wrote_to_the_main_one() {
    let world = World::new();
    world.commit(&[("CLAUDE.md", "# Shop\n")]);
    world.git(&["worktree", "add", "--quiet", "../branch"]);
    let linked = world.at("../branch");
    linked.learn(&shop()).ok();
    linked.run(&["promote", "--approve", &world.lesson("log.info").id, "--text", "Log through `log`"]).ok();
    assert_eq!(standing(&linked, "log.info"), "superseded");
}

#[test]
fn an_imported_pointer_enforces_nothing_and_lasts_as_long_as_its_file() {
    let world = World::new();
    world.commit(&[("docs/style.md", "Keep it tidy.\n"), ("a.py", "print(1)\n")]);
    world.write(VIEW, "# Review lessons\n## Superseded\n- Sort imports → docs/style.md\n- Wrap lines → the linter\n");
    assert_eq!(standing(&world, "Sort"), "superseded");
    let id = world.lesson("Sort").id;
    world.run(&["why", &id]).ok().prints("  accepted · imported-0").never_says("1970");
    world.run(&["lesson", "edit", &id, "--forbid", "print"]).ok();
    world.write("b.py", "print(2)\n");
    world.run(&["check"]).ok().prints("b.py:1: warning");

    world.git(&["rm", "-q", "docs/style.md"]);
    world.commit(&[]);
    assert_eq!([standing(&world, "Sort"), standing(&world, "Wrap")], ["candidate", "superseded"]);
    assert!(world.read(VIEW).contains("- Last evidence: unknown\n"));
}
