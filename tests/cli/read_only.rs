//! A checkout that the user may read but not write to.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::support::*;

const NOBODY: u32 = 65534;

fn set_modes(path: &Path, folders: u32, files: u32) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| set_modes(&entry.unwrap().path(), folders, files));
    }
    fs::set_permissions(path, fs::Permissions::from_mode(if path.is_dir() { folders } else { files })).unwrap();
}

/// Permissions do not bind root, so there it runs as nobody, from a copy that nobody can reach.
fn run_locked_out(world: &World, args: &[&str]) -> Run {
    let (usual, copy) = (world.command(args), world.path("../bin/precedent"));
    if !copy.exists() {
        fs::hard_link(usual.get_program(), &copy).or_else(|_| fs::copy(usual.get_program(), &copy).map(drop)).unwrap();
        world.git(&["config", "--global", "safe.directory", world.dir.to_str().unwrap()]);
        fs::set_permissions(world.path(".."), fs::Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(world.path("../tmp"), fs::Permissions::from_mode(0o777)).unwrap();
    }
    let variables: Vec<(&OsStr, &OsStr)> = usual.get_envs().filter_map(|(name, value)| Some((name, value?))).collect();
    let mut command = Command::new(copy);
    command.args(args).current_dir(&world.dir).env_clear().envs(variables);
    if world.dir.metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    set_modes(&world.dir, 0o555, 0o444);
    let run = command.output().unwrap().into();
    set_modes(&world.dir, 0o755, 0o644);
    run
}

#[test]
fn readers_print_the_same_and_writers_say_why_not() {
    let world = World::new();
    world.commit(&[("CLAUDE.md", "# Shop\n")]);
    world.learn(&shop()).ok();
    let id = world.note("Never sleep in a handler", &["--forbid", r"sleep\("]);
    world.write("app.py", "sleep(1)\n");
    let saved = world.saved();
    for reader in
        [&["lessons"][..], &["threads"], &["search", "timeout"], &["check"], &["review"], &["promote", "--dry-run"]]
    {
        let (locked_out, usual) = (run_locked_out(&world, reader), world.run(reader));
        assert_eq!((&locked_out.stdout, locked_out.code), (&usual.stdout, usual.code), "{locked_out}");
        assert!(!usual.stdout.is_empty(), "{usual}");
    }
    for writer in [
        &["learn", "--offline"][..],
        &["note", "Store times in UTC", "--because", "zones"],
        &["lesson", "dismiss", &id],
        &["promote", "--approve", &id],
    ] {
        run_locked_out(&world, writer).fails(3, "Permission denied", "permissions");
    }
    assert_eq!((world.saved(), world.read("CLAUDE.md")), (saved, "# Shop\n".to_owned()));
}

#[test]
fn check_and_review_leave_the_index_alone() {
    let world = World::new();
    world.commit(&[("app.py", "sleep(1)\n"), ("logo.png", "\0\0"), ("empty", "")]);
    world.note("Never sleep in a handler", &["--forbid", r"sleep\("]);
    for name in ["app.py", "logo.png", "empty"] {
        fs::File::open(world.path(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let index = fs::read(world.path(".git/index")).unwrap();
    let review = world.run(&["review", "--json"]).ok();
    assert_eq!((world.findings(&[]), review.each("skipped", "path")), (vec![], vec![]));
    assert_eq!(review.json()["reviewed"], serde_json::json!([]));
    assert!(fs::read(world.path(".git/index")).unwrap() == index);
}

#[test]
fn proposals_are_shown_with_no_store_at_all() {
    let world = World::new();
    world.note("Store times in UTC", &[]);
    world.remove(".git/precedent");
    run_locked_out(&world, &["promote", "--dry-run"]).ok().prints("+- Store times in UTC");
}
