//! Runs the user's own `git`, so that their configuration holds.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::thread;

use super::files::{self, CHECK_DISK};
use crate::domain::error::{Error, OrFail, Result};
use crate::domain::limits::Size;
use crate::domain::secrets;
use crate::domain::text::one_line;

const INSTALL_GIT: &str = "install git 2.31 or later and put it on PATH";
/// Larger files are generated or data, and comments on them are left open.
const MAX_BLOB_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone)]
pub struct Git {
    dir: PathBuf,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned() }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A partial clone would otherwise fetch each missing object by itself, even under `--offline`.
        command
            .current_dir(&self.dir)
            .args(args)
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("LC_ALL", "C")
            .env("GIT_EDITOR", ":")
            .stdin(Stdio::null());
        command
    }

    pub fn output(&self, args: &[&str]) -> Result<Output> {
        self.command(args).output().or_fail("cannot run git", INSTALL_GIT)
    }

    /// What git printed, or `None` if it said no.
    pub fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.output(args)?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()))
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end_matches('\n').to_owned())
    }

    /// The paths that a command given `-z` lists.
    pub fn paths(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        printed(args, self.output(args)?)
    }

    /// As `bytes`. `None` if git prints more than that, and it is then stopped.
    pub fn bytes_within(&self, args: &[&str], limit: Size) -> Result<Option<Vec<u8>>> {
        let run = || {
            let mut child = self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
            thread::scope(|scope| {
                // This drains what git complains of meanwhile. Closing its output ends it.
                let rest = scope.spawn(|| child.wait_with_output());
                let stdout = files::read_within(stdout, limit, 0)?;
                let output = rest.join().map_err(|_| io::ErrorKind::Other)??;
                io::Result::Ok(stdout.map(|stdout| Output { stdout, ..output }))
            })
        };
        run().or_fail("cannot run git", INSTALL_GIT)?.map(|output| printed(args, output)).transpose()
    }

    /// What git and its hooks said, on one line and without the password that a remote's address may hold.
    pub fn complaint(&self, output: &Output) -> String {
        one_line(&secrets::mask(&String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat())))
    }

    /// What git prints for this input. It comes from a file, so that neither side waits on a full pipe.
    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let staged =
            tempfile::tempfile().and_then(|mut file| file.write_all(input).and_then(|()| file.rewind()).map(|()| file));
        let file = staged.or_fail("cannot write a temporary file", CHECK_DISK)?;
        Ok(self.command(args).stdin(file).output().or_fail("cannot run git", INSTALL_GIT)?.stdout)
    }

    /// The worktree's files, tracked or not, less the ignored ones. Sorted, and each once.
    pub fn files(&self) -> Result<Vec<String>> {
        let mut paths =
            self.paths(&["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"])?;
        paths.sort();
        Ok(paths)
    }

    /// Counts and sizes, which change when objects are added. `None` if some are borrowed from another repository.
    pub fn objects_held(&self) -> Result<Option<String>> {
        Ok(self.ask(&["count-objects", "-v"])?.filter(|counts| !counts.contains("alternate:")))
    }

    /// Those of the names that are commits in this clone.
    pub fn commits_among<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<HashSet<String>> {
        let names: Vec<&String> = names.filter(|name| is_object_id(name)).collect();
        if names.is_empty() {
            return Ok(HashSet::new());
        }
        let asked: String = names.iter().flat_map(|name| [name, "\n"]).collect();
        let printed = self.feed(&["cat-file", "--buffer", "--batch-check=%(objecttype)"], asked.as_bytes())?;
        let mut kinds = printed.split_inclusive(|byte| *byte == b'\n').filter_map(|row| row.strip_suffix(b"\n"));
        // git can exit partway in a partial clone, and `Objects` goes on past that.
        let mut objects = self.objects()?;
        let is_commit =
            |name: &&String| kinds.next().map_or_else(|| objects.has_commit(name), |kind| kind == b"commit");
        Ok(names.into_iter().filter(is_commit).cloned().collect())
    }

    /// The files that git does not track, ignored or not. Of a folder that has no tracked file only the name is given,
    /// as it may be huge, unless it is among `opened`.
    pub fn untracked_or_ignored(&self, opened: &[&str]) -> Result<Vec<String>> {
        let mut paths = self.paths(&["ls-files", "-z", "--others", "--directory"])?;
        let is_opened = |path: &mut String| path.ends_with('/') && opened.iter().any(|folder| path.starts_with(folder));
        let folders: Vec<String> = paths.extract_if(.., is_opened).collect();
        if !folders.is_empty() {
            let mut args = vec!["--literal-pathspecs", "ls-files", "-z", "--others", "--"];
            args.extend(folders.iter().map(String::as_str));
            paths.extend(self.paths(&args)?);
        }
        Ok(paths)
    }

    pub fn objects(&self) -> Result<Objects> {
        let mut command = self.command(&["cat-file", "--batch"]);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.or_fail("cannot run git", INSTALL_GIT)?;
        let pipes = child.stdin.take().zip(child.stdout.take().map(BufReader::new));
        Ok(Objects { git: self.clone(), child, pipes })
    }
}

fn printed(args: &[&str], output: Output) -> Result<Vec<u8>> {
    if !output.status.success() {
        let cause = format!("`git {}` failed: {}", args.join(" "), String::from_utf8_lossy(&output.stderr).trim());
        return Err(Error::failed(cause, "mend what git reports, then run the command again"));
    }
    Ok(output.stdout)
}

/// Reads many objects through one git process.
pub struct Objects {
    git: Git,
    child: Child,
    pipes: Option<(ChildStdin, BufReader<ChildStdout>)>,
}

#[derive(Debug, PartialEq)]
pub enum FileAt {
    Text(String),
    /// The commit has no such file.
    Absent,
    /// It is too large, or this clone does not hold its contents.
    Unavailable,
}

impl Objects {
    pub fn has_commit(&mut self, commit: &str) -> bool {
        is_object_id(commit) && self.read(commit).is_some_and(|(kind, _)| kind == "commit")
    }

    /// A file as of a commit. If the commit added a file of that name elsewhere, it is taken to have moved there.
    pub fn file(&mut self, commit: &str, path: &str) -> FileAt {
        if !is_object_id(commit) || path.contains(['\n', '\0']) || path.starts_with("./") || path.starts_with("../") {
            return FileAt::Unavailable;
        }
        if let Some(text) = self.text(commit, path) {
            return FileAt::Text(text);
        }
        let listed = self.git.ask(&["--literal-pathspecs", "ls-tree", "--full-tree", commit, "--", path]);
        if !listed.is_ok_and(|entry| entry.is_some_and(|entry| entry.is_empty())) {
            return FileAt::Unavailable;
        }
        let moved = self.new_path(commit, path).and_then(|path| self.text(commit, &path));
        moved.map_or(FileAt::Absent, FileAt::Text)
    }

    /// A file as of a commit, or of `:0` for the index.
    pub fn blob(&mut self, revision: &str, path: &str) -> Option<Vec<u8>> {
        let (kind, bytes) =
            (!path.contains(['\n', '\r', '\0'])).then(|| self.read(&format!("{revision}:{path}")))??;
        (kind == "blob").then_some(bytes)
    }

    fn new_path(&self, commit: &str, old_path: &str) -> Option<String> {
        let parent = format!("{commit}^");
        let added =
            self.git.ask(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", &parent, commit]).ok()??;
        let mut namesakes =
            added.split('\0').filter(|path| Path::new(path).file_name() == Path::new(old_path).file_name());
        namesakes.next().filter(|path| namesakes.next().is_none() && !path.contains('\n')).map(str::to_owned)
    }

    fn text(&mut self, commit: &str, path: &str) -> Option<String> {
        self.blob(commit, path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn read(&mut self, name: &str) -> Option<(String, Vec<u8>)> {
        let (input, output) = self.pipes.as_mut()?;
        let answer = exchange(input, output, name);
        if answer.is_err() {
            // Some versions of git exit on an object that a partial clone lacks.
            *self = self.git.objects().ok()?;
        }
        answer.ok()?
    }
}

fn exchange(
    input: &mut ChildStdin,
    output: &mut BufReader<ChildStdout>,
    name: &str,
) -> io::Result<Option<(String, Vec<u8>)>> {
    input.write_all(format!("{name}\n").as_bytes())?;
    let mut header = String::new();
    if output.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut fields = header.split_whitespace().rev();
    let (Some(Ok(size)), Some(kind)) = (fields.next().map(str::parse::<u64>), fields.next()) else { return Ok(None) };
    let mut contents = output.take(size + 1);
    if size > MAX_BLOB_BYTES {
        return io::copy(&mut contents, &mut io::sink()).map(|_| None);
    }
    let mut bytes = Vec::new();
    contents.read_to_end(&mut bytes)?;
    bytes.pop();
    Ok(Some((kind.to_owned(), bytes)))
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.pipes = None;
        let _ = self.child.wait();
    }
}

/// Commit names come from the forge, so nothing else may reach git's command line.
pub fn is_object_id(name: &str) -> bool {
    (7..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
