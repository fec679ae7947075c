//! Packs items into blocks that each fit one question, keeping together those that are most alike.

use std::collections::BTreeMap;

/// Sets of items, each named by its lowest member.
pub struct Sets {
    parent: Vec<usize>,
}

impl Sets {
    pub fn new(count: usize) -> Self {
        Self { parent: (0..count).collect() }
    }

    pub fn find(&mut self, mut item: usize) -> usize {
        while self.parent[item] != item {
            self.parent[item] = self.parent[self.parent[item]];
            item = self.parent[item];
        }
        item
    }

    pub fn join(&mut self, a: usize, b: usize) -> usize {
        let (a, b) = (self.find(a), self.find(b));
        self.parent[a.max(b)] = a.min(b);
        a.min(b)
    }
}

/// `links` are pairs of `items` with their affinity. Within a block, items that are alike stand near each other.
pub fn pack(items: &[usize], mut links: Vec<(usize, usize, f32)>, capacity: usize) -> Vec<Vec<usize>> {
    let mut sets = Sets::new(items.iter().max().map_or(0, |last| last + 1));
    let mut runs: BTreeMap<usize, Vec<usize>> = items.iter().map(|item| (*item, vec![*item])).collect();
    links.sort_by(|x, y| y.2.total_cmp(&x.2).then((x.0, x.1).cmp(&(y.0, y.1))));
    // Small runs form first, so that one large subject cannot take in its neighbours one by one and leave no room.
    for limit in [capacity / 16, capacity / 4, capacity] {
        for (a, b, _) in &links {
            let (a, b) = (sets.find(*a), sets.find(*b));
            if a != b && runs[&a].len() + runs[&b].len() <= limit {
                let moved = runs.remove(&a.max(b)).unwrap_or_default();
                runs.entry(sets.join(a, b)).or_default().extend(moved);
            }
        }
    }
    let mut runs: Vec<Vec<usize>> = runs.into_values().collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    for run in runs {
        match blocks.iter_mut().find(|block| block.len() + run.len() <= capacity) {
            Some(block) => block.extend(run),
            None => blocks.push(run),
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_stay_together_and_no_block_overflows() {
        let links = vec![(0, 5, 0.9), (1, 4, 0.8), (4, 5, 0.1), (2, 5, 0.7)];
        assert_eq!(pack(&[0, 1, 2, 4, 5, 7], links, 3), [vec![0, 5, 2], vec![1, 4, 7]]);
    }
}
