//! What the `history` angle is shown, and what that costs.

use serde_json::json;

use crate::support::World;
use crate::support::reviewer::{PAY, Reviewer, but, claim};

const SAFE: &str = "def note(text):\n    run(['echo', text])\n\n\ndef ship(order):\n    pack(order)\n\n\nVERSION = 0\n";

fn commit(world: &World, message: &str, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(path, text)| world.write(path, text));
    world.git(&["add", "."]);
    world.git(&["commit", "--quiet", "--message", message]);
    world.git(&["rev-parse", "HEAD"])
}

fn history(world: &World) -> String {
    let asked = Reviewer::default().review(world, &[]).1;
    let questions = asked.iter().filter(|asked| asked.angle() == "history");
    questions.filter_map(|asked| asked.input.split("# Angle").nth(1)).collect()
}

fn bump(world: &World, text: &str, times: usize) -> String {
    let version = |n: usize| text.replace("VERSION = 0", &format!("VERSION = {n}"));
    (1..=times).for_each(|n| drop(commit(world, "Bump", &[(PAY, &version(n))])));
    version(times)
}

#[test]
fn a_commit_that_took_out_what_returns_is_shown_whatever_it_says_and_can_be_cited() {
    let world = World::new();
    world.commit(&[(PAY, &SAFE.replace("['echo', text]", "'echo ' + text, shell=True"))]);
    let id = commit(&world, "Pass a list", &[(PAY, SAFE)]);
    let now = bump(&world, SAFE, 5);
    world.write(PAY, now.replace("pack(order)\n", "pack(order)\n    run(order.label, shell=True)\n"));

    let back = but(claim("run(order.label", "The shell is back."), json!({"source": "C1"}));
    let invented = but(claim("pack(order)", "It was not to be packed."), json!({"source": "C9"}));
    let (run, asked) = Reviewer::default().finds("history", back).finds("history", invented).review(&world, &[]);
    let shown = &asked[0].input;
    assert!(shown.contains("the change adds: run('echo ' + text, shell=True)") && !shown.contains("Bump"), "{shown}");
    assert_eq!(run.each("findings", "message"), [format!("The shell is back. (commit {id:.10}, \"Pass a list\")")]);
    assert_eq!(run.each("dropped", "reason"), ["it cites nothing that it was shown"]);
}

#[test]
fn a_fix_is_not_crowded_out_by_routine_commits_and_is_named_for_its_own_file() {
    let (world, odd) = (World::new(), "é \"M\"\t*.py");
    world.commit(&[(PAY, &SAFE.replace("text]", "txet]")), (odd, "a = 1\n")]);
    commit(&world, "Fix the note", &[(PAY, SAFE)]);
    commit(&world, "Tune\n\nThe bank wants two.", &[(odd, "a = 2\nb = 1\nc = 1\n")]);
    let now = bump(&world, SAFE, 5);
    world.write(PAY, now.replace("pack(order)\n", "pack(order)\n    send(order)\n"));
    world.write(odd, "a = 2\nb = 1\nc = 1\nd = 1\n");
    let shown = history(&world);
    assert!(shown.contains(&format!("Fix the note\n   it changed {PAY}\n")), "{shown}");
    assert!(shown.contains("The bank wants two.\n   in é \"M\" *.py, it wrote lines beside"), "{shown}");
}

#[test]
fn blame_runs_on_the_files_that_lose_most_and_the_log_is_not_read_for_each_file() {
    let world = World::new();
    let paths: Vec<String> = (10..70).map(|n| format!("m{n}.py")).collect();
    paths.iter().for_each(|path| world.write(path, "kept = 1\nfirst = 1\nsecond = 1\n"));
    commit(&world, "Start", &[]);
    paths.iter().for_each(|path| world.write(path, "kept = 1\nfirst = 1\n"));
    world.write("m69.py", "kept = 1\n");

    let trace = world.path("../trace");
    let shown = history(&world.with("GIT_TRACE", &trace));
    assert!(shown.contains("in m69.py, it wrote these lines") && !shown.contains("m68.py"), "{shown}");
    std::fs::remove_file(&trace).unwrap();
    world.with("GIT_TRACE", &trace).run(&["review", "--judge", "host"]).ok();
    let runs = |command: &str| world.read("../trace").matches(&format!("built-in: git {command} ")).count();
    assert_eq!([runs("blame"), runs("log")], [24, 2]);
}
