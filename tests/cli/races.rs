//! Runs that overlap. bench/faults has eight at once; these hold one still, to meet each race every time.

use std::thread;

use crate::promote::proposals;
use crate::support::*;

const CHECKLIST: &str = "REVIEW_CHECKLIST.md";

/// Runs `first` while `second`, which has read the ledger, waits for the forge.
fn overtaken(first: &[&str], second: &[&str]) -> (World, Run) {
    let (world, github) = (World::new(), GitHub::new(shop()));
    world.commit(&[(CHECKLIST, "- [ ] It has tests\n")]);
    world.sync(&github, &[]).ok();
    let id = world.lesson("log.info").id;
    github.script("Page", [Fault::Hold]);
    let late = [&["promote", "--policy", "validated"], second, &[&id]].concat();
    let late = world.command_on(&github, &late).spawn().unwrap();
    github.wait_until_held();
    world.run(&[first, &[&id]].concat()).ok();
    let decided = (world.read(LEDGER), world.read(CHECKLIST));
    github.heal();
    let late = Run::from(late.wait_with_output().unwrap());
    assert_eq!((world.read(LEDGER), world.read(CHECKLIST)), decided, "{late}");
    (world, late)
}

#[test]
fn of_two_decisions_on_one_lesson_the_first_stands() {
    let approve = ["promote", "--text", "Log through the collector", "--approve"];
    let reworded = ["--text", "Never call `print` in a service", "--approve"];
    for (first, second) in [
        (&approve[..], &reworded[..]),
        (&approve, &["--reject"]),
        (&["promote", "--reject"], &reworded),
        (&["lesson", "dismiss"], &reworded),
    ] {
        let (world, late) = overtaken(first, second);
        late.fails(3, "decided on in another run", "precedent why");
        assert_eq!(proposals(world.run(&["promote", "--json"])).len(), 1, "only the other lesson is left");
    }
}

#[test]
fn a_sync_and_other_runs_make_and_share_one_store() {
    let github = GitHub::new((1..=300).map(Pull::new).collect());
    for _ in 0..5 {
        let world = World::new();
        world.note("Store times in UTC", &[]);
        thread::scope(|scope| {
            let learning = scope.spawn(|| world.sync(&github, &[]).ok().prints("300 pull requests"));
            while !learning.is_finished() {
                let others = [(); 3].map(|()| world.command(&["promote"]).spawn().unwrap());
                others.into_iter().for_each(|other| _ = Run::from(other.wait_with_output().unwrap()).ok());
            }
        });
    }
}
