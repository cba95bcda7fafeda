//! From sampled domains to envelopes, by single linkage with HMMER's thresholds.

use super::sampling::{SAMPLES, Segment};
use std::ops::Range;

/// Linked domains share this much of the shorter, in the target and in the model.
const OVERLAP: f32 = 0.8;
/// And their starts or their ends lie on diagonals that are no further apart.
const DIAGONALS: i32 = 4;
/// A cluster counts if a quarter of the samples have it, and its envelope reaches to the ends that one in fifty of those have.
const LEAST_SUPPORT: usize = SAMPLES / 4;
const RAREST_END: usize = 50;

fn overlaps(a: [i32; 2], b: [i32; 2], shortfall: i32) -> bool {
    let (shared, shorter) = (a[1].min(b[1]) - a[0].max(b[0]) + 1, (a[1] - a[0]).min(b[1] - b[0]) + 1);
    (shared - shortfall) as f32 / shorter as f32 >= OVERLAP
}

fn are_linked(a: &Segment, b: &Segment) -> bool {
    let is_near = |end: usize| ((a.residues[end] - a.nodes[end]) - (b.residues[end] - b.nodes[end])).abs() <= DIAGONALS;
    (is_near(0) || is_near(1)) && overlaps(a.residues, b.residues, 0) && overlaps(a.nodes, b.nodes, 1)
}

/// In the order of their starts.
pub fn envelopes(mut segments: Vec<Segment>) -> Vec<Range<usize>> {
    segments.sort_unstable();
    let mut left: Vec<_> = segments.chunk_by(|a, b| (a.residues, a.nodes) == (b.residues, b.nodes)).rev().collect();
    let mut found = Vec::new();
    while let Some(first) = left.pop() {
        let (mut cluster, mut done) = (vec![first], 0);
        while let Some(member) = cluster.get(done).map(|copies| copies[0]) {
            let near = left.partition_point(|other| other[0].residues[0] > member.residues[1]);
            cluster.extend(left.extract_if(near.., |other| are_linked(&member, &other[0])));
            done += 1;
        }
        found.extend(envelope(&cluster.concat()));
    }
    found.sort_unstable();
    let is_outdone = |own: usize| {
        let beats = |other: usize| (found[other].1, other) > (found[own].1, own);
        (0..found.len()).any(|other| beats(other) && overlaps(found[own].0, found[other].0, 0))
    };
    let kept = (0..found.len()).filter(|&own| !is_outdone(own)).map(|own| found[own].0);
    kept.map(|[first, last]| first as usize..last as usize + 1).collect()
}

/// Its first and last residue, and the number of samples that have it.
fn envelope(cluster: &[Segment]) -> Option<([i32; 2], usize)> {
    let mut has_it = [false; SAMPLES];
    cluster.iter().for_each(|segment| has_it[segment.sample] = true);
    let support = Some(has_it.iter().filter(|&&has_it| has_it).count()).filter(|&count| count >= LEAST_SUPPORT)?;
    let outermost = |end: usize, of: fn(&Segment) -> [i32; 2]| {
        let mut places: Vec<_> = cluster.iter().map(|segment| of(segment)[end]).collect();
        places.sort_unstable_by_key(|&place| if end == 0 { place } else { -place });
        let common = places.chunk_by(|a, b| a == b).find(|equal| equal.len() >= support.div_ceil(RAREST_END));
        common
            .or_else(|| places.chunk_by(|a, b| a == b).rev().max_by_key(|equal| equal.len()))
            .map_or(0, |equal| equal[0])
    };
    let [residues, nodes] =
        [[0, 1].map(|end| outermost(end, |own| own.residues)), [0, 1].map(|end| outermost(end, |own| own.nodes))];
    (residues[0] <= residues[1] && nodes[0] <= nodes[1]).then_some((residues, support))
}
