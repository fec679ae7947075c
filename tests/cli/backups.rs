//! `learn --from-backup`.

use crate::support::backup::Layout;
use crate::support::*;

fn of_another_repository(world: &World) -> String {
    let pulls: Vec<Pull> = (1..=5).map(|number| Pull { created: 1_600_000_000, ..Pull::new(number) }).collect();
    renamed(world, &pulls, "acme/blog")
}

fn renamed(world: &World, pulls: &[Pull], name: &str) -> String {
    let dir = world.backup(pulls, Layout::Flat);
    for file in pulls.iter().map(|pull| format!("{dir}/pulls/{}.json", pull.number)) {
        world.write(&file, world.read(&file).replace("acme/shop", name));
    }
    dir
}

#[test]
fn both_layouts_and_the_forge_give_the_same_threads_and_files() {
    let mut pulls = shop();
    pulls.push(Pull::new(6).review("ana", "Please add a test for the refund.").comment("sam", "Done."));
    pulls.push(Pull::new(7).comment("ghost", "Please document the new flag.").raises("coderabbitai[bot]", MONEY));
    let synced = World::new();
    synced.sync(&GitHub::new(pulls.clone()), &[]).ok();
    assert_eq!(synced.threads().len(), 8);
    for layout in [Layout::Wrapped, Layout::Flat] {
        let world = World::new();
        world.run(&["learn", "--from-backup", &world.backup(&pulls, layout)]).ok();
        assert_eq!((world.threads(), world.saved()), (synced.threads(), synced.saved()), "{layout:?}");
    }
}

#[test]
fn a_backup_is_read_whole_unless_a_flag_narrows_it() {
    let world = World::new();
    let dir = world.backup(&(1..=520).map(Pull::new).collect::<Vec<_>>(), Layout::Flat);
    world.write(&format!("{dir}/pulls/notes.txt"), "not a pull request");
    let learn = |args: &[&str]| world.run(&[&["learn", "--from-backup", &dir], args].concat());
    learn(&["--pr", "521"]).fails(3, "no pull request #521", "--pr");
    learn(&["--from", "500"]).ok().prints(": 20 pull requests");
    learn(&[]).ok().prints(": 520 pull requests").never_says("newest 500");
}

#[test]
fn byte_order_marks_and_utf16_are_read() {
    let world = World::new();
    let dir = world.backup(&shop(), Layout::Wrapped);
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for (encode, number) in encodings.into_iter().zip(1..) {
        let file = format!("{dir}/pulls/{number}.json");
        world.write(&file, encode(&format!("\u{feff}{}", world.read(&file).replace("Fixed.", "Fixed 🙂"))));
    }
    world.run(&["learn", "--from-backup", &format!("{dir}/pulls")]).ok().prints("5 accepted").prints("2 adopted");
}

#[test]
fn a_broken_file_is_named_and_nothing_is_stored() {
    let world = World::new();
    world.learn(&shop()[..2]).ok();
    let before = (world.saved(), world.threads());
    let dir = world.backup(&shop(), Layout::Flat);
    for broken in [&b"{\"number\": 5,\n\"title\": \"cut"[..], b"", b"[]", b"{\"message\": \"Not Found\"}", b"caf\xe9"] {
        world.write(&format!("{dir}/pulls/5.json"), broken);
        world.run(&["learn", "--from-backup", &dir]).fails(3, "pulls/5.json", "file");
    }
    assert_eq!((world.saved(), world.threads()), before);
}

#[test]
fn a_folder_that_is_no_backup_says_what_one_looks_like() {
    let world = World::new();
    world.run(&["learn", "--from-backup", "nowhere"]).fails(3, "cannot read the backup", "pulls/N.json");
    world.run(&["learn", "--from-backup", "../home"]).fails(3, "holds no pull requests", "pulls/N.json");
}

#[test]
fn an_old_backup_does_not_undo_a_sync() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    github.update(5, |pull, _| *pull = pull.clone().answers("**Not applicable.** These are weights."));
    world.sync(&github, &[]).ok();
    let before = world.saved();
    world.learn(&shop()).ok().prints("(0 new or changed)");
    assert_eq!(world.saved(), before);
}

#[test]
fn the_histories_of_two_repositories_are_never_mixed() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    let blog = of_another_repository(&world);
    let learn_blog = || world.run(&["learn", "--from-backup", &blog]);
    world.sync(&github, &[]).ok();
    learn_blog().fails(3, "holds the history of acme/shop", "history.db");

    world.remove(STORE);
    learn_blog().ok();
    world.learn(&shop()).fails(3, "holds the history of acme/blog", "history.db");
    world.sync(&github, &[]).fails(3, "holds the history of acme/blog", "history.db");
}

#[test]
fn a_backup_from_before_a_rename_is_the_same_repository() {
    let (world, github) = (World::new(), GitHub::new(shop()));
    let old = renamed(&world, &shop()[..4], "acme/kiosk");
    world.run(&["learn", "--from-backup", &old]).ok();
    github.update(3, |pull, _| pull.threads.clear());
    world.sync(&github, &[]).ok().prints("acme/shop: 5 pull requests");
    assert_eq!(world.lesson("log.info").prs, [1]);
    world.run(&["learn", "--from-backup", &old]).ok().prints("acme/shop: 5 pull requests");
}
