//! Knows a finding that we have posted before by its code, so that it is known in other words or on other lines.

use std::collections::HashMap;

use super::Concern;
use crate::domain::diff::Diff;
use crate::domain::digest;
use crate::domain::finding::Angle;
use crate::domain::live::LivePull;
use crate::domain::marker::Marker;
use crate::domain::text::one_line;

#[derive(Default)]
pub struct Said {
    /// How often each fingerprint was posted.
    posted: HashMap<String, usize>,
    /// How often the pull request adds each line.
    added: HashMap<String, usize>,
}

impl Said {
    pub fn on(pull: &LivePull, diff: &Diff) -> Self {
        let mut said = Self::default();
        for marker in pull.posted_by_us().filter_map(|post| Marker::of(&post.body)) {
            let fingerprints = marker.get("said").into_iter().flat_map(|list| list.split(','));
            fingerprints.for_each(|fingerprint| *said.posted.entry(fingerprint.to_owned()).or_default() += 1);
        }
        let added = diff.files.iter().flat_map(|file| file.added()).filter(|_| !said.posted.is_empty());
        added.for_each(|(_, line)| *said.added.entry(one_line(line)).or_default() += 1);
        said
    }

    /// Where the same code stands more often than it was remarked on, this may be a new case of it.
    pub fn has(&self, concern: &Concern) -> bool {
        let [in_place, anywhere] = fingerprints(concern).map(|it| self.posted.get(&it).copied().unwrap_or(0));
        let copies = concern.place.code.lines().filter_map(|line| self.added.get(&one_line(line))).min();
        in_place > 0 || anywhere >= copies.copied().unwrap_or(1)
    }
}

/// One for this code on this line, and one for this code wherever it goes.
pub fn fingerprints(concern: &Concern) -> [String; 2] {
    let (place, check) = (&concern.place, concern.lesson.as_ref().filter(|_| concern.angle == Angle::Check));
    let code = Some(one_line(&place.code)).filter(|code| !code.is_empty()).unwrap_or_else(|| place.path.clone());
    [Some((&place.path, place.lines.start())), None]
        .map(|at| digest::short(digest::fingerprint(&(check, concern.kind, &code, at)), 10))
}
