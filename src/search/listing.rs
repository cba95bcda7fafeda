//! Which of a query's ranked hits are listed: `--cull`, `--top`, `--keep-ties` and `--max-subjects`, and their order.

use super::plan::Search;
use super::store::Ranked;
use crate::error::Result;
use std::collections::{HashMap, HashSet};

/// The hits that are listed, each with `true`. After them may come, with `false`, the one that `--top` cut off.
pub fn listed<'a, Hits: Iterator<Item = Result<Ranked<'a>>>>(
    search: &Search,
    hits: Hits,
) -> impl Iterator<Item = Result<(Ranked<'a>, bool)>> + use<'a, Hits> {
    let (top, keep_ties, mut last) = (search.top, search.options.keep_ties, None);
    let within_top = unculled(search, hits).enumerate().map_while(move |(place, hit)| {
        let Ok(hit) = hit else { return hit.err().map(Err) };
        let corrected = Some(hit.brief().corrected);
        let is_listed = place < top || (keep_ties && corrected == last);
        last = corrected.filter(|_| is_listed);
        (is_listed || place == top).then_some(Ok((hit, is_listed)))
    });
    let (most, mut subjects) = (search.max_subjects(), HashSet::new());
    within_top.filter(move |hit| {
        let Some((hit, _)) = hit.as_ref().ok().filter(|_| most < usize::MAX) else { return true };
        let record = hit.brief().record;
        subjects.contains(&record) || (subjects.len() < most && subjects.insert(record))
    })
}

/// As BLAST orders rows: subjects by their best hits, each with its hits together. Parsers rely on that.
/// Where a subject may have several, each comes with the letters of the query that they cover together.
pub fn by_subject<'a>(
    search: &Search,
    mut ranked: impl Iterator<Item = Result<Ranked<'a>>>,
) -> Result<impl Iterator<Item = Result<(Ranked<'a>, Option<usize>)>>> {
    let (mut gathered, mut places) = (Vec::new(), HashMap::new());
    while let Some(hit) = (search.max_hsps > 1).then(|| ranked.next()).flatten().transpose()? {
        gathered.push((*places.entry(hit.brief().record).or_insert(gathered.len()), hit));
    }
    gathered.sort_by_key(|(place, _)| *place);
    let of_subjects = gathered.chunk_by(|a, b| a.0 == b.0);
    let covered: HashMap<_, _> =
        of_subjects.map(|rows| (rows[0].0, union(rows.iter().map(|(_, hit)| hit.brief().query)))).collect();
    let single = ranked.take(if search.max_hsps > 1 { 0 } else { usize::MAX }).map(|hit| Ok((hit?, None)));
    Ok(gathered.into_iter().map(move |(place, hit)| Ok((hit, Some(covered[&place])))).chain(single))
}

fn union(stretches: impl Iterator<Item = [u32; 2]>) -> usize {
    let (mut stretches, mut reached) = (Vec::from_iter(stretches), 0);
    stretches.sort_unstable();
    let new = |[start, end]: [u32; 2]| {
        let from = start.max(reached);
        reached = reached.max(end);
        end.saturating_sub(from) as usize
    };
    stretches.into_iter().map(new).sum()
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
