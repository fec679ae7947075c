//! After a push, the part of a pull request that is new.

use std::collections::{HashMap, HashSet};

use crate::domain::diff::{Diff, FileDiff, Line};

/// `pushed` leads from the head that was reviewed to the present one. A rebase or a merge brings the base's own changes
/// into it, and those are taken out by comparing with `whole`, the pull request's diff.
pub fn narrow(whole: &Diff, pushed: Diff, base_moved: bool) -> Diff {
    let ours: HashMap<&str, &FileDiff> = whole.files.iter().map(|file| (file.path.as_str(), file)).collect();
    let narrowed = |mut file: FileDiff| {
        let own = ours.get(file.path.as_str())?;
        if !base_moved || file.hunks.is_empty() {
            return Some(file);
        }
        let added: HashSet<u32> = own.added().map(|(number, _)| number).collect();
        let removed: HashSet<&str> = own.lines().filter(|line| line.new.is_none()).map(|line| &*line.text).collect();
        let is_ours = |line: &Line| match (line.old, line.new) {
            (None, Some(number)) => added.contains(&number),
            (_, None) => removed.contains(&*line.text),
            _ => false,
        };
        file.hunks.retain(|hunk| hunk.lines.iter().any(is_ours));
        for line in file.hunks.iter_mut().flat_map(|hunk| &mut hunk.lines) {
            if line.old.is_none() && !is_ours(line) {
                line.old = Some(0);
            }
        }
        (!file.hunks.is_empty()).then_some(file)
    };
    Diff { files: pushed.files.into_iter().filter_map(narrowed).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::listing::tests::changed;

    #[test]
    fn what_a_rebase_brings_in_is_not_new() {
        let diff = |before, after| Diff { files: vec![changed("a", before, after, 1).diff] };
        let head = "theirs\n1\nfirst\nsecond\n";
        let new = narrow(&diff("theirs\n1\n", head), diff("1\nfirst\n", head), true);
        assert_eq!(new.files[0].added().collect::<Vec<_>>(), [(4, "second")]);
    }
}
