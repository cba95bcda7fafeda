//! Patterns compiled for matching.
//!
//! A probe is one way in which a pattern can appear in the forward text: one strand, and one side of each `[G>]`.

use super::automaton::Automaton;
use super::letters::{ANY, Alphabet, Class, complement_class};
use super::patterns::Patterns;
use super::syntax::{Anchor, Element, Fault, Motif, Parser, Syntax};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const MOST_MISMATCHES: u8 = 63;
/// Over all probes. Each takes four bytes.
const MOST_POSITIONS: usize = 2_000_000_000;
const PATTERNS_PER_PART: usize = 4096;

/// The end of a pattern that its PAM lies at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PamSide {
    /// After the pattern, as for Cas9
    #[default]
    #[serde(rename = "3")]
    ThreePrime,
    /// Before the pattern, as for Cas12a
    #[serde(rename = "5")]
    FivePrime,
}

/// Everything besides the patterns that decides what a match is.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub alphabet: Alphabet,
    pub syntax: Syntax,
    pub mismatches: u8,
    pub strands: Strands,
    /// IUPAC codes in upper case; empty for none.
    pub pam: Vec<u8>,
    pub pam_side: PamSide,
    pub fixed_3prime: usize,
}

impl Rules {
    pub fn pam_classes(&self) -> Result<Vec<Class>> {
        let mut pam = Motif::default();
        if !self.pam.is_empty() {
            Parser::new(self.alphabet.clone(), Syntax::Iupac).parse(&self.pam, &mut pam).map_err(|fault| {
                Error::Usage(format!("--pam takes IUPAC codes such as NGG, and position {} is none", fault.at + 1))
            })?;
        }
        Ok(pam.elements.iter().map(|element| element.class).collect())
    }
}

/// One place of a probe: a class, and flags in the bits above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position(u32);

impl Position {
    const STRICT: u32 = 1 << 31;
    const OPTIONAL: u32 = 1 << 30;

    pub fn class(self) -> Class {
        self.0 & ANY
    }

    #[inline]
    pub fn allows(self, code: u8) -> bool {
        self.0 >> (code & 31) & 1 != 0
    }

    /// No mismatch may fall here.
    pub fn is_strict(self) -> bool {
        self.0 & Self::STRICT != 0
    }

    /// It may be left out, as the last two of `x(2,4)`.
    pub fn is_optional(self) -> bool {
        self.0 & Self::OPTIONAL != 0
    }

    fn complement(self) -> Self {
        Self(self.0 & !ANY | complement_class(self.class()))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub pattern: u32,
    first: u32,
    len: u32,
    /// Its place among its part's automata, if its length varies.
    automaton: u32,
    pub minus: bool,
    pub at_start: bool,
    pub at_end: bool,
}

const NO_AUTOMATON: u32 = u32::MAX;

/// The probes of [`PATTERNS_PER_PART`] patterns, compiled by one task.
#[derive(Default)]
struct Part {
    list: Vec<Probe>,
    positions: Vec<Position>,
    automata: Vec<Automaton>,
}

pub struct Probes {
    /// In the order of pattern and strand.
    pub list: Vec<Probe>,
    pub mismatches: u8,
    /// The longest span of a match.
    pub longest: usize,
    parts: Vec<Part>,
}

impl Probes {
    /// Runs on the current thread pool.
    pub fn compile(patterns: &Patterns, rules: &Rules) -> Result<Self> {
        const COUNTED_AT_ONCE: usize = 1 << 16;
        let (parser, pam) = (Parser::new(rules.alphabet.clone(), rules.syntax), rules.pam_classes()?);
        let positions = AtomicUsize::new(0);
        let compile_from = |first: usize| {
            let (mut part, mut motif, mut counted) = (Part::default(), Motif::default(), 0);
            let end = patterns.len().min(first + PATTERNS_PER_PART);
            for index in first..end {
                let parsed = parser.parse(patterns.text(index), &mut motif).and_then(|()| admit(&motif, rules));
                parsed.map_err(|fault| explain(&fault, patterns, index))?;
                part.add(index as u32, &motif, &pam, rules);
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
        let longest = list.iter().map(|probe| probe.len as usize).max().unwrap_or(1);
        Ok(Self { list, mismatches: rules.mismatches, longest, parts })
    }

    fn part(&self, probe: &Probe) -> &Part {
        &self.parts[probe.pattern as usize / PATTERNS_PER_PART]
    }

    pub fn positions(&self, probe: &Probe) -> &[Position] {
        &self.part(probe).positions[probe.first as usize..][..probe.len as usize]
    }

    /// The positions before the first optional one, which lie at a known distance from a match's start.
    pub fn head(&self, probe: &Probe) -> &[Position] {
        let positions = self.positions(probe);
        self.automaton(probe).map_or(positions, |automaton| &positions[..automaton.head])
    }

    /// `None` for a probe of fixed length.
    pub fn automaton(&self, probe: &Probe) -> Option<&Automaton> {
        self.part(probe).automata.get(probe.automaton as usize)
    }
}

impl Part {
    fn add(&mut self, pattern: u32, motif: &Motif, pam: &[Class], rules: &Rules) {
        // Each way to meet an anchor: how many elements it drops, and whether the record must end there.
        let ways = |anchor| match anchor {
            Anchor::Free => &[(0, false)][..],
            Anchor::Bound => &[(0, true)],
            Anchor::Instead => &[(0, false), (1, true)],
        };
        let strands = [(false, Strands::Minus), (true, Strands::Plus)];
        for (minus, _) in strands.into_iter().filter(|(_, other)| rules.strands != *other) {
            for &(dropped_first, bound_first) in ways(motif.start) {
                for &(dropped_last, bound_last) in ways(motif.end) {
                    let first = self.positions.len();
                    self.lay_out(&motif.elements[dropped_first..motif.elements.len() - dropped_last], pam, rules);
                    let positions = &mut self.positions[first..];
                    if minus {
                        positions.reverse();
                        positions.iter_mut().for_each(|position| *position = position.complement());
                    }
                    let mut automaton = NO_AUTOMATON;
                    if positions.iter().any(|position| position.is_optional()) {
                        automaton = self.automata.len() as u32;
                        self.automata.push(Automaton::new(positions));
                    }
                    let (at_start, at_end) = if minus { (bound_last, bound_first) } else { (bound_first, bound_last) };
                    let (first, len) = (first as u32, positions.len() as u32);
                    self.list.push(Probe { pattern, first, len, automaton, minus, at_start, at_end });
                }
            }
        }
    }

    fn lay_out(&mut self, elements: &[Element], pam: &[Class], rules: &Rules) {
        let pam_on =
            |side| pam.iter().filter(move |_| rules.pam_side == side).map(|class| Position(class | Position::STRICT));
        self.positions.extend(pam_on(PamSide::FivePrime));
        let first = self.positions.len();
        for element in elements {
            let flag = |copy| if copy < element.fewest { 0 } else { Position::OPTIONAL };
            (0..element.most).for_each(|copy| self.positions.push(Position(element.class | flag(copy))));
        }
        self.positions[first..].iter_mut().rev().take(rules.fixed_3prime).for_each(|it| it.0 |= Position::STRICT);
        self.positions.extend(pam_on(PamSide::ThreePrime));
    }
}

fn explain(fault: &Fault, patterns: &Patterns, index: usize) -> Error {
    let name: String =
        String::from_utf8_lossy(patterns.name(index)).chars().filter(|c| !c.is_control()).take(80).collect();
    // PROSITE's own commas stand between digits.
    let parts_cells = |pair: &[u8]| matches!(pair, [b',' | b';', next] if !next.is_ascii_digit());
    let hint = match patterns.is_first_row(index) {
        true if patterns.text(index).windows(2).any(parts_cells) => "; columns need tabs, not commas or semicolons",
        true => "; if that line is a header, put `#` before it; of several columns, the last is the pattern",
        false => "",
    };
    Error::Input(format!("pattern {} ({name}), position {}: {}{hint}", index + 1, fault.at + 1, fault.problem))
}

fn admit(motif: &Motif, rules: &Rules) -> Result<(), Fault> {
    if (rules.fixed_3prime > 0 || !rules.pam.is_empty()) && !motif.has_fixed_length() {
        return Err(Fault { at: 0, problem: "its length varies, which --pam and --fixed-3prime do not allow".into() });
    }
    Ok(())
}

fn too_many_positions() -> Error {
    Error::Input(format!(
        "the patterns have more than {MOST_POSITIONS} positions over both strands, which is the limit"
    ))
}
