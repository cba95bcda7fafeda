//! Which of a query's ranked hits are listed: `--cull`, `--top` and `--keep-ties`.

use super::plan::Search;
use super::store::Ranked;
use crate::error::Result;
use std::collections::HashMap;

/// The hits that are listed, each with `true`. After them may come, with `false`, the one that `--top` cut off.
pub fn listed<'a, Hits: Iterator<Item = Result<Ranked<'a>>>>(
    search: &Search,
    hits: Hits,
) -> impl Iterator<Item = Result<(Ranked<'a>, bool)>> + use<'a, Hits> {
    let (top, keep_ties, mut last) = (search.top, search.options.keep_ties, None);
    unculled(search, hits).enumerate().map_while(move |(place, hit)| {
        let Ok(hit) = hit else { return hit.err().map(Err) };
        let corrected = Some(hit.brief().corrected);
        let is_listed = place < top || (keep_ties && corrected == last);
        last = corrected.filter(|_| is_listed);
        (is_listed || place == top).then_some(Ok((hit, is_listed)))
    })
}

pub fn unculled<'a, Hits: Iterator<Item = Result<Ranked<'a>>>>(
    search: &Search,
    hits: Hits,
) -> impl Iterator<Item = Result<Ranked<'a>>> + use<'a, Hits> {
    let mut better = search.options.cull.map(|limit| Envelopes { limit, ends: HashMap::new() });
    hits.filter(move |hit| match (&mut better, hit) {
        (Some(better), Ok(hit)) => better.admits(hit.brief().query),
        _ => true,
    })
}

/// Stretches of a query, as a Fenwick tree over their starts. Each node keeps its highest ends.
struct Envelopes {
    limit: usize,
    ends: HashMap<u32, Vec<u32>>,
}

impl Envelopes {
    /// Adds the stretch, unless `limit` others envelop it.
    fn admits(&mut self, [start, end]: [u32; 2]) -> bool {
        let first = Some(start.saturating_add(1));
        let before = std::iter::successors(first, |node| Some(node & (node - 1)).filter(|&node| node > 0));
        let enveloping = before.filter_map(|node| self.ends.get(&node)).flatten().filter(|&&other| other >= end);
        if enveloping.count() >= self.limit {
            return false;
        }
        for node in std::iter::successors(first, |node| node.checked_add(node & node.wrapping_neg())) {
            let ends = self.ends.entry(node).or_default();
            ends.insert(ends.partition_point(|&other| other > end), end);
            ends.truncate(self.limit);
        }
        true
    }
}
