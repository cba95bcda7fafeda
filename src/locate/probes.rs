//! Patterns compiled for matching.
//!
//! A probe is one way in which a pattern can appear in the forward text: one strand, one PAM, and one side of each `[G>]`.

use super::automaton::Automaton;
use super::letters::Class;
use super::patterns::Patterns;
use super::position::{Position, Repeat};
use super::rules::{PamSide, Rules};
use super::syntax::{Anchor, Element, Fault, Motif};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Over all probes. Each takes four bytes.
const MOST_POSITIONS: usize = 2_000_000_000;
const PATTERNS_PER_PART: usize = 4096;
/// So many positions are written out of a probe that is kept as repeats. It is one more than an automaton holds.
const WRITTEN_OUT: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub pattern: u32,
    first: u32,
    len: u32,
    /// Its place among its part's motifs, if its length varies or it has long repeats.
    motif: u32,
    /// Its place among the PAMs.
    pub pam: u8,
    pub minus: bool,
    pub at_start: bool,
    pub at_end: bool,
}

const NO_MOTIF: u32 = u32::MAX;

/// What a probe has that is more than a list of positions.
struct Compiled {
    /// The number of positions before the first optional one.
    head: usize,
    /// Of the positions that are written out, if any of them is optional.
    automaton: Option<Automaton>,
    /// All of the probe, unless the automaton covers it.
    repeats: Box<[Repeat]>,
}

/// The probes of [`PATTERNS_PER_PART`] patterns, compiled by one task.
#[derive(Default)]
struct Part {
    list: Vec<Probe>,
    positions: Vec<Position>,
    motifs: Vec<Compiled>,
    longest: usize,
    scratch: Vec<Repeat>,
}

pub struct Probes {
    /// In the order of pattern and strand.
    pub list: Vec<Probe>,
    /// With `has_indels`, the most edits.
    pub mismatches: u8,
    pub has_indels: bool,
    /// The longest span of a match.
    pub longest: usize,
    parts: Vec<Part>,
}

impl Probes {
    /// Runs on the current thread pool.
    pub fn compile(patterns: &Patterns, rules: &Rules) -> Result<Self> {
        const COUNTED_AT_ONCE: usize = 1 << 16;
        let (parser, pams) = (rules.parser(), rules.pam_classes()?);
        let positions = AtomicUsize::new(0);
        let compile_from = |first: usize| {
            let (mut part, mut motif, mut counted) = (Part::default(), Motif::default(), 0);
            let end = patterns.len().min(first + PATTERNS_PER_PART);
            for index in first..end {
                let parsed = parser.parse(patterns.text(index), &mut motif).and_then(|()| admit(&motif, rules));
                parsed.map_err(|fault| explain(&fault, patterns, index))?;
                part.add(index as u32, &motif, &pams, rules);
                let added = part.positions.len() - counted;
                if added >= COUNTED_AT_ONCE || index + 1 == end {
                    counted += added;
                    if positions.fetch_add(added, Relaxed) + added > MOST_POSITIONS {
                        return Err(too_many_positions());
                    }
                }
            }
            part.positions.shrink_to_fit();
            Ok(part)
        };
        // Collected first, so that the error is that of the first bad pattern.
        let parts: Vec<_> = (0..patterns.len()).into_par_iter().step_by(PATTERNS_PER_PART).map(compile_from).collect();
        let mut parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        let mut list = Vec::with_capacity(parts.iter().map(|part| part.list.len()).sum());
        parts.iter_mut().for_each(|part| list.extend(std::mem::take(&mut part.list)));
        let longest = parts.iter().map(|part| part.longest).max().unwrap_or(1);
        let longest = longest + rules.slack() / 2;
        Ok(Self { list, mismatches: rules.mismatches, has_indels: rules.has_indels, longest, parts })
    }

    fn part(&self, probe: &Probe) -> &Part {
        &self.parts[probe.pattern as usize / PATTERNS_PER_PART]
    }

    fn motif(&self, probe: &Probe) -> Option<&Compiled> {
        self.part(probe).motifs.get(probe.motif as usize)
    }

    /// All of them, or the first few of a probe that has [`Self::long_repeats`].
    pub fn positions(&self, probe: &Probe) -> &[Position] {
        &self.part(probe).positions[probe.first as usize..][..probe.len as usize]
    }

    /// The positions before the first optional one, which lie at a known distance from a match's start.
    pub fn head(&self, probe: &Probe) -> &[Position] {
        let positions = self.positions(probe);
        self.motif(probe).map_or(positions, |motif| &positions[..motif.head])
    }

    /// Of [`Self::positions`]. `None` if none of those is optional.
    pub fn automaton(&self, probe: &Probe) -> Option<&Automaton> {
        self.motif(probe)?.automaton.as_ref()
    }

    /// The whole of a probe that is too long to be written out.
    pub fn long_repeats(&self, probe: &Probe) -> Option<&[Repeat]> {
        self.motif(probe).map(|motif| &*motif.repeats).filter(|repeats| !repeats.is_empty())
    }

    /// The whole of any probe.
    pub fn repeats(&self, probe: &Probe) -> impl Iterator<Item = Repeat> {
        let long = self.long_repeats(probe);
        let written_out = if long.is_some() { &[] } else { self.positions(probe) };
        long.into_iter().flatten().copied().chain(written_out.iter().map(|&position| Repeat { position, count: 1 }))
    }
}

impl Part {
    fn add(&mut self, pattern: u32, motif: &Motif, pams: &[Vec<Class>], rules: &Rules) {
        // Each way to meet an anchor: how many elements it drops, and whether the record must end there.
        let ways = |anchor| match anchor {
            Anchor::Free => &[(0, false)][..],
            Anchor::Bound => &[(0, true)],
            Anchor::Instead => &[(0, false), (1, true)],
        };
        let strands = [(false, Strands::Minus), (true, Strands::Plus)];
        let strands = strands.into_iter().filter(|(_, other)| rules.strands != *other);
        for (minus, pam) in strands.flat_map(|(minus, _)| (0..pams.len() as u8).map(move |pam| (minus, pam))) {
            for &(dropped_first, bound_first) in ways(motif.start) {
                for &(dropped_last, bound_last) in ways(motif.end) {
                    let (first, elements) = (self.positions.len(), dropped_first..motif.elements.len() - dropped_last);
                    lay_out(&motif.elements[elements], &pams[usize::from(pam)], rules, &mut self.scratch);
                    if minus {
                        self.scratch.reverse();
                        self.scratch.iter_mut().for_each(|repeat| repeat.position = repeat.position.complement());
                    }
                    let motif = self.write_out();
                    let (at_start, at_end) = if minus { (bound_last, bound_first) } else { (bound_first, bound_last) };
                    let (first, len) = (first as u32, (self.positions.len() - first) as u32);
                    self.list.push(Probe { pattern, first, len, motif, pam, minus, at_start, at_end });
                }
            }
        }
    }

    /// Adds the positions of the probe in `scratch`, and gives its place among the motifs.
    fn write_out(&mut self) -> u32 {
        let (repeats, first) = (&self.scratch, self.positions.len());
        let span = repeats.iter().map(|repeat| repeat.count as usize).sum();
        self.longest = self.longest.max(span);
        let varies = repeats.iter().any(|repeat| repeat.position.is_optional());
        if span == repeats.len() && !varies {
            self.positions.extend(repeats.iter().map(|repeat| repeat.position));
            return NO_MOTIF;
        }
        let all = repeats.iter().flat_map(|repeat| std::iter::repeat_n(repeat.position, repeat.count as usize));
        if span < repeats.len() + WRITTEN_OUT && !varies {
            self.positions.extend(all);
            return NO_MOTIF;
        }
        self.positions.extend(all.take(WRITTEN_OUT));
        let positions = &self.positions[first..];
        let head = positions.iter().take_while(|position| !position.is_optional()).count();
        let automaton = (head < positions.len()).then(|| Automaton::new(positions));
        let repeats = if span < WRITTEN_OUT { [].into() } else { repeats[..].into() };
        self.motifs.push(Compiled { head, automaton, repeats });
        self.motifs.len() as u32 - 1
    }
}

fn lay_out(elements: &[Element], pam: &[Class], rules: &Rules, repeats: &mut Vec<Repeat>) {
    repeats.clear();
    let mut push = |class, count: usize, is_strict, is_optional| {
        if count > 0 {
            repeats.push(Repeat { position: Position::new(class, is_strict, is_optional), count: count as u32 });
        }
    };
    let pam_on = |side| pam.iter().filter(move |_| rules.pam_side == side);
    pam_on(PamSide::FivePrime).for_each(|&class| push(class, 1, true, false));
    let mut lenient = match rules.fixed_3prime {
        0 => usize::MAX,
        fixed => elements.iter().map(|element| element.fewest as usize).sum::<usize>().saturating_sub(fixed),
    };
    for &Element { class, fewest, most } in elements {
        let count = lenient.min(fewest as usize);
        lenient -= count;
        push(class, count, false, false);
        push(class, fewest as usize - count, true, false);
        push(class, (most - fewest) as usize, false, true);
    }
    pam_on(PamSide::ThreePrime).for_each(|&class| push(class, 1, true, false));
}

fn explain(fault: &Fault, patterns: &Patterns, index: usize) -> Error {
    let name: String =
        String::from_utf8_lossy(patterns.name(index)).chars().filter(|c| !c.is_control()).take(80).collect();
    Error::Input(format!("pattern {} ({name}), position {}: {}", index + 1, fault.at + 1, fault.problem))
}

fn admit(motif: &Motif, rules: &Rules) -> Result<(), Fault> {
    let len = || motif.elements.iter().map(|element| element.most as usize).sum::<usize>();
    let copies = || motif.elements.iter().map(|element| element.most.saturating_sub(1) as usize).sum::<usize>();
    let problem = match () {
        () if (rules.fixed_3prime > 0 || !rules.pam.is_empty() || rules.has_indels) && !motif.has_fixed_length() => {
            "its length varies, which --edits, --pam and --fixed-3prime do not allow".into()
        }
        () if !rules.has_indels => return Ok(()),
        () if (motif.start, motif.end) != (Anchor::Free, Anchor::Free) => "--edits does not allow `<` or `>`".into(),
        () if copies() >= WRITTEN_OUT => {
            format!("with --edits, repeats of {WRITTEN_OUT} letters or more must be written out")
        }
        () if len() <= rules.mismatches.into() => {
            format!("it has {} letters, so {} edits match anything", len(), rules.mismatches)
        }
        () => return Ok(()),
    };
    Err(Fault { at: 0, problem })
}

fn too_many_positions() -> Error {
    Error::Input(format!(
        "the patterns have more than {MOST_POSITIONS} positions over both strands, which is the limit"
    ))
}
