//! Matches a probe with long repeats from one start, in time that is linear in their lengths.
//!
//! It keeps the places in the text that the probe can have got to, each with its fewest mismatches, and takes them past
//! one repeat after another. Past an optional repeat, the best of a place's predecessors is a sliding minimum.

use super::letters::ANY;
use super::position::Repeat;
use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// For a gap of this length, what follows it is looked for once and not from every start.
const WIDE_GAP: u32 = 32;
/// Positions after a gap that a place must pass to be kept as an exit.
const EXIT_TESTS: usize = 16;
const MOST_EXITS: usize = 1 << 20;

/// The mismatches of one way to match. The least is the best.
trait Mismatches: Clone + Default + Ord {
    fn add(&mut self, place: usize);
    fn count(&self) -> usize;
}

impl Mismatches for usize {
    fn add(&mut self, _: usize) {
        *self += 1;
    }

    fn count(&self) -> usize {
        *self
    }
}

/// Their number and their places, of which later ones are better.
impl Mismatches for (usize, Reverse<Vec<usize>>) {
    fn add(&mut self, place: usize) {
        self.0 += 1;
        self.1.0.push(place);
    }

    fn count(&self) -> usize {
        self.0
    }
}

/// The places of a text where what follows a gap may match.
#[derive(Default)]
struct Exits {
    scanned: Range<usize>,
    places: Vec<usize>,
}

impl Exits {
    /// Those within `wanted`. Successive starts want much the same stretch, which is then read once.
    fn within(&mut self, wanted: Range<usize>, following: &[Repeat], text: &[u8], most: usize) -> &[usize] {
        if !(self.scanned.start..=self.scanned.end).contains(&wanted.start) {
            *self = Self { scanned: wanted.start..wanted.start, places: Vec::new() };
        }
        if self.scanned.end < wanted.end {
            let (mut tests, mut offset) = (Vec::new(), 0);
            for repeat in following.iter().take_while(|repeat| !repeat.position.is_optional()).take(2 * EXIT_TESTS) {
                let copies = if repeat.position.class() == ANY { 0 } else { repeat.count as usize };
                tests.extend((offset..offset + copies).take(EXIT_TESTS - tests.len()).map(|at| (at, repeat.position)));
                offset += repeat.count as usize;
            }
            let passes = |place: &usize| {
                let mut failures = tests
                    .iter()
                    .filter(|(offset, position)| !text.get(place + offset).is_some_and(|&code| position.allows(code)));
                failures.nth(most).is_none()
            };
            self.places.extend((self.scanned.end..wanted.end).filter(passes));
            self.scanned.end = wanted.end;
        }
        let [first, end] = [wanted.start, wanted.end].map(|at| self.places.partition_point(|&place| place < at));
        &self.places[first..end]
    }
}

/// Serves one text, and is quickest if its starts come in order.
#[derive(Default)]
pub struct GapMatcher {
    /// By probe and repeat.
    exits: HashMap<(u32, usize), Exits>,
    kept: usize,
}

impl GapMatcher {
    /// The end of each match of the probe with this number that begins at `start`, in order, with its fewest mismatches.
    pub fn ends(&mut self, probe: u32, repeats: &[Repeat], text: &[u8], start: usize, most: u8) -> Vec<(usize, usize)> {
        let (mut states, most) = (vec![(start, 0)], usize::from(most));
        for (index, &repeat) in repeats.iter().enumerate() {
            let (Some(&(first, _)), Some(&(last, _))) = (states.first(), states.last()) else { break };
            if !repeat.position.is_optional() {
                pass_fixed(&mut states, repeat, text, most);
            } else if repeat.position.class() == ANY && repeat.count >= WIDE_GAP {
                if self.kept > MOST_EXITS {
                    *self = Self::default();
                }
                let exits = self.exits.entry((probe, index)).or_default();
                let (wanted, before) = (first..text.len().min(last + repeat.count as usize) + 1, exits.places.len());
                let places = exits.within(wanted, &repeats[index + 1..], text, most).iter().copied();
                states = pass_optional(&states, repeat, text, most, places);
                self.kept += exits.places.len().saturating_sub(before);
            } else {
                states = pass_optional(&states, repeat, text, most, first..=text.len());
            }
        }
        states
    }
}

/// Where `matched` departs from the probe, from 0, when it matches with `mismatches` and no fewer.
///
/// If optional positions leave a choice, the mismatches lie as late as they can.
pub fn mismatched_places(repeats: impl Iterator<Item = Repeat>, matched: &[u8], mismatches: u8) -> Vec<usize> {
    if mismatches == 0 {
        return Vec::new();
    }
    let (mut states, most) = (vec![(0, (0, Reverse(Vec::new())))], usize::from(mismatches));
    for repeat in repeats {
        match states.first() {
            Some(&(first, _)) if repeat.position.is_optional() => {
                states = pass_optional(&states, repeat, matched, most, first..=matched.len());
            }
            _ => pass_fixed(&mut states, repeat, matched, most),
        }
    }
    states.pop().map(|(_, (_, places))| places.0).unwrap_or_default()
}

fn pass_fixed<M: Mismatches>(states: &mut Vec<(usize, M)>, repeat: Repeat, text: &[u8], most: usize) {
    let Repeat { position, count } = repeat;
    // The letters before `scanned` that the position does not allow, from the place in hand on.
    let (mut wrong, mut scanned) = (VecDeque::new(), if position.class() == ANY { usize::MAX } else { 0 });
    states.retain_mut(|(place, mismatches)| {
        let end = *place + count as usize;
        if end > text.len() {
            return false;
        }
        while wrong.front().is_some_and(|&at| at < *place) {
            wrong.pop_front();
        }
        scanned = scanned.max(*place);
        let allowed = if position.is_strict() { 0 } else { most - mismatches.count() };
        while scanned < end && wrong.len() <= allowed {
            if !position.allows(text[scanned]) {
                if most == 0 {
                    // The usual case, which needs no list.
                    return false;
                }
                wrong.push_back(scanned);
            }
            scanned += 1;
        }
        *place = end;
        wrong.len() <= allowed && {
            wrong.iter().for_each(|&at| mismatches.add(at));
            true
        }
    });
}

/// Gives the states at those of `places` that can be reached. Unless the repeat allows any letter, none may be left out.
fn pass_optional<M: Mismatches>(
    states: &[(usize, M)],
    repeat: Repeat,
    text: &[u8],
    most: usize,
    places: impl Iterator<Item = usize>,
) -> Vec<(usize, M)> {
    // Each the last place that it reaches, and its mismatches so far: the best first.
    let (mut open, mut waiting, mut reached) = (VecDeque::<(usize, M)>::new(), states.iter().peekable(), Vec::new());
    for place in places {
        while let Some((from, mismatches)) = waiting.next_if(|(from, _)| *from <= place) {
            while open.back().is_some_and(|(_, other)| other >= mismatches) {
                open.pop_back();
            }
            open.push_back((from + repeat.count as usize, mismatches.clone()));
        }
        while open.front().is_some_and(|(last, _)| *last < place) {
            open.pop_front();
        }
        match open.front() {
            Some((_, best)) => reached.push((place, best.clone())),
            None if waiting.peek().is_none() => break,
            None => {}
        }
        if text.get(place).is_some_and(|&code| !repeat.position.allows(code)) {
            open.iter_mut().for_each(|(_, mismatches)| mismatches.add(place));
            open.retain(|(_, mismatches)| mismatches.count() <= most);
        }
    }
    reached
}
