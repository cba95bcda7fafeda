//! Cuts the search of a stretch of text so fine that each part's matches fit in memory.

use super::candidate::Full;
use super::confirm::Match;
use std::ops::Range;

/// Any match has one of these lengths.
pub const ALL_LENGTHS: Range<usize> = 0..1 << 20;
/// Matches of a page. Each page of one start repeats that start's work, so they are large.
const CAPACITY: usize = 1 << 21;

/// What is left to search: each a range of starts and of lengths, with the next one last.
pub struct Pages(Vec<(Range<usize>, Range<usize>)>);

impl Pages {
    pub fn new(starts: Range<usize>) -> Self {
        Self(vec![(starts, ALL_LENGTHS)])
    }

    /// The next matches in order. `find` takes starts, lengths and a limit.
    pub fn next(
        &mut self,
        find: impl Fn(Range<usize>, Range<usize>, usize) -> Result<Vec<Match>, Full>,
    ) -> Option<Vec<Match>> {
        let halves = |range: &Range<usize>| {
            let middle = range.start.midpoint(range.end);
            [middle..range.end, range.start..middle]
        };
        let (starts, lengths) = self.0.pop()?;
        // One span has no more matches than there are probes.
        let limit = if starts.len() > 1 || lengths.len() > 1 { CAPACITY } else { usize::MAX };
        Some(find(starts.clone(), lengths.clone(), limit).unwrap_or_else(|Full| {
            match starts.len() {
                1 => self.0.extend(halves(&lengths).map(|half| (starts.clone(), half))),
                _ => self.0.extend(halves(&starts).map(|half| (half, lengths.clone()))),
            }
            Vec::new()
        }))
    }
}
