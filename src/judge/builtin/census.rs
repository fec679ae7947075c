//! A whole history in outline: enough to tell how rare a term is and which points resemble a new one, without their text.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::affinity::{CHANNELS, SHORTLIST, rarity};
use super::point::Point;

/// The hash of a term, under its channel in the top bits.
pub type Term = u32;
const HASH_BITS: u32 = 29;
/// The channel of the commented code, as `Point::terms` numbers them.
const CODE: usize = 3;

/// FNV-1a, which is the same on every platform, as stored terms need.
pub fn term(channel: usize, text: &str) -> Term {
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (channel as u32) << HASH_BITS | hash >> (u32::BITS - HASH_BITS)
}

/// In the order of their channels.
pub fn terms_of(point: &Point) -> Vec<Term> {
    point.terms().map(|(channel, text)| term(channel, text)).collect()
}

/// The same both ways round, and in a channel of its own.
pub fn substitution_term(old: &str, new: &str) -> Term {
    term(CHANNELS, &format!("{} {}", old.min(new), old.max(new)))
}

pub fn is_substitution(term: Term) -> bool {
    channel(term) == CHANNELS
}

fn channel(term: Term) -> usize {
    (term >> HASH_BITS) as usize
}

pub struct Census {
    pub points: usize,
    /// What all the embeddings have in common.
    pub centre: Vec<f32>,
    rarities: FxHashMap<Term, f32>,
}

impl Census {
    /// `all` has the terms of each thread. One that makes no point has none.
    pub fn of(all: &[&[Term]], centre: Vec<f32>) -> Self {
        let points = all.iter().filter(|terms| terms.first().is_some_and(|term| !is_substitution(*term))).count();
        let mut rarities: FxHashMap<Term, f32> = FxHashMap::default();
        all.iter().copied().flatten().for_each(|term| *rarities.entry(*term).or_default() += 1.0);
        rarities.values_mut().for_each(|holders| *holders = rarity(*holders, points));
        Self { points, centre, rarities }
    }

    pub fn rarity(&self, term: Term) -> f32 {
        self.rarities.get(&term).copied().unwrap_or_else(|| rarity(1.0, self.points))
    }

    pub fn is_in_the_code_of_at_most(&self, name: &str, points: usize) -> bool {
        self.rarity(term(CODE, name)) >= rarity(points as f32, self.points)
    }

    /// The places in `all` of the points that share the most with each of `asked`.
    pub fn nearest(&self, asked: &[&[Term]], all: &[&[Term]]) -> BTreeSet<usize> {
        let mut askers: FxHashMap<Term, Vec<(usize, f32)>> = FxHashMap::default();
        for (asker, terms) in asked.iter().enumerate() {
            self.weigh(terms, |term, weight| askers.entry(term).or_default().push((asker, weight)));
        }
        let blank = || vec![Vec::new(); asked.len()];
        let offer = |mut best: Vec<Vec<(f32, usize)>>, (at, terms): (usize, &&[Term])| {
            let mut scores = vec![0.0; asked.len()];
            self.weigh(terms, |term, weight| {
                askers.get(&term).into_iter().flatten().for_each(|(asker, theirs)| scores[*asker] += weight * theirs);
            });
            best.iter_mut().zip(scores).for_each(|(best, score)| keep_best(best, (score, at)));
            best
        };
        let unite = |mut ours: Vec<Vec<(f32, usize)>>, theirs: Vec<Vec<(f32, usize)>>| {
            for (best, others) in ours.iter_mut().zip(theirs) {
                others.into_iter().for_each(|other| keep_best(best, other));
            }
            ours
        };
        let best = all.par_iter().enumerate().fold(blank, offer).reduce(blank, unite);
        best.into_iter().flatten().map(|(_, at)| at).collect()
    }

    /// Calls `each` with every term's weight, which gives its channel unit length.
    fn weigh(&self, terms: &[Term], mut each: impl FnMut(Term, f32)) {
        for terms in terms.chunk_by(|a, b| channel(*a) == channel(*b)).filter(|terms| !is_substitution(terms[0])) {
            let length = terms.iter().map(|term| self.rarity(*term).powi(2)).sum::<f32>().sqrt();
            terms.iter().for_each(|term| each(*term, self.rarity(*term) / length));
        }
    }
}

/// `best` is sorted, highest first. Of equals, the later stays.
fn keep_best(best: &mut Vec<(f32, usize)>, scored: (f32, usize)) {
    if scored.0 > 0.0 && best.get(SHORTLIST).is_none_or(|last| scored > *last) {
        best.insert(best.partition_point(|other| *other > scored), scored);
        // One place is for the asker itself.
        best.truncate(SHORTLIST + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_shared_word_is_found_among_many_that_share_a_common_one() {
        let mut texts = vec!["The request needs a timeout".to_owned(), "Rename the variable".to_owned()];
        texts.extend((0..100).map(|n| format!("The request lacks header{n}")));
        let terms: Vec<Vec<Term>> = texts.iter().map(|text| terms_of(&Point::of_rule(text))).collect();
        let all: Vec<&[Term]> = terms.iter().map(Vec::as_slice).collect();
        let asked = terms_of(&Point::of_rule("Give the request a timeout"));
        let nearest = Census::of(&all, Vec::new()).nearest(&[&asked], &all);
        assert_eq!((nearest.contains(&0), nearest.contains(&1), nearest.len()), (true, false, SHORTLIST + 1));
    }
}
