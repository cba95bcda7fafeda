//! HMMER 3's text format, as its user guide describes it.

use super::{Distribution, LONGEST, Model};
use crate::error::{Error, Result};
use crate::hmm::amino::LETTERS;
use rayon::prelude::*;
use std::fmt::Write;
use std::path::Path;

pub const CUTOFFS: [&str; 3] = ["GA", "TC", "NC"];

pub fn is_model_file(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"HMMER")
}

/// `path` is for messages.
pub fn read_models(text: &[u8], path: &Path) -> Result<Vec<Model>> {
    let ends = memchr::memmem::find_iter(text, b"\n//").map(|at| at + 3).chain([text.len()]);
    let spans: Vec<_> = ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect();
    let read = |span: std::ops::Range<usize>| {
        let own = String::from_utf8_lossy(&text[span.clone()]);
        let (mut lines, mut model) = (Lines { rest: own.split('\n'), taken: 0 }, Model::default());
        lines.model(&mut model).map_err(|cause| {
            let line = memchr::memchr_iter(b'\n', &text[..span.start]).count() + lines.taken;
            let name =
                if model.label.name.is_empty() { String::new() } else { format!(", model {}", model.label.name) };
            Error::Input(format!("{}, line {line}{name}: {cause}", path.display()))
        })?;
        Ok(model)
    };
    let models = spans.into_par_iter().filter(|span| !text[span.clone()].trim_ascii().is_empty()).map(read);
    models.collect::<Vec<_>>().into_iter().collect()
}

struct Lines<'a> {
    rest: std::str::Split<'a, char>,
    taken: usize,
}

/// What the lines before the first node say about those after it.
#[derive(Default)]
struct Layout {
    has_mask: bool,
    has_consensus: bool,
    shows_reference: bool,
    shows_structure: bool,
}

impl<'a> Lines<'a> {
    fn next(&mut self) -> Result<&'a str, String> {
        let line = self.rest.by_ref().inspect(|_| self.taken += 1).map(str::trim_ascii).find(|line| !line.is_empty());
        line.ok_or_else(|| "the file ends within a model".into())
    }

    fn model(&mut self, model: &mut Model) -> Result<(), String> {
        let layout = self.head(model)?;
        self.next()?;
        let mut line = self.next()?;
        let composition = line.strip_prefix("COMPO");
        if let Some(numbers) = composition {
            model.composition = chances(&mut numbers.split_ascii_whitespace())?;
            line = self.next()?;
        }
        chances::<20>(&mut line.split_ascii_whitespace())?;
        model.transitions.push(self.transitions()?);
        for node in 1..=model.label.len {
            self.node(node, &layout, model)?;
        }
        if self.next()? != "//" {
            return Err(format!("expected `//`, since LENG is {}", model.label.len));
        }
        if composition.is_none() {
            model.composition = model.mean_composition();
        }
        if !layout.has_consensus || model.consensus.iter().all(|&letter| letter == b'-') {
            model.consensus = model.consensus_of(|_| None);
        }
        if model.occupancy().iter().all(|&used| used <= 0.0) {
            return Err("no path leads through a match state".into());
        }
        Ok(())
    }

    fn head(&mut self, model: &mut Model) -> Result<Layout, String> {
        let version = match self.next()?.as_bytes() {
            [b'H', b'M', b'M', b'E', b'R', b'3', b'/', version @ b'b'..=b'f', ..] => *version,
            line if line.starts_with(b"HMMER") => {
                return Err("only the formats HMMER3/b to HMMER3/f are read; `hmmconvert` writes them".into());
            }
            _ => return Err("expected the first line of a model, such as `HMMER3/f`".into()),
        };
        let mut layout = Layout { has_mask: version >= b'f', has_consensus: version >= b'e', ..Layout::default() };
        loop {
            let line = self.next()?;
            let (tag, value) = line.split_once([' ', '\t']).map_or((line, ""), |(tag, rest)| (tag, rest.trim_ascii()));
            let first_word = || value.split_ascii_whitespace().next().unwrap_or_default().into();
            match tag {
                "HMM" => break,
                "NAME" => model.label.name = first_word(),
                "ACC" => model.label.accession = first_word(),
                "DESC" => model.label.description = value.into(),
                "LENG" => {
                    let len = value.parse().ok().filter(|&len| (1..=LONGEST).contains(&(len as usize)));
                    model.label.len = len.ok_or(format!("LENG must be a number from 1 to {LONGEST}"))?;
                }
                "ALPH" if !value.eq_ignore_ascii_case("amino") => {
                    return Err(format!("its alphabet is {value:.20}, and only models of proteins can be searched"));
                }
                "RF" => layout.shows_reference = value.eq_ignore_ascii_case("yes"),
                "CS" => layout.shows_structure = value.eq_ignore_ascii_case("yes"),
                "STATS" => {
                    statistics(value, model).ok_or("expected `STATS LOCAL`, a kind of score, and two numbers")?
                }
                _ => {
                    if let Some(kind) = CUTOFFS.iter().position(|&known| known == tag) {
                        model.cutoffs[kind] = Some(two_numbers(value).ok_or(format!("{tag} needs two scores"))?);
                    }
                }
            }
        }
        let is_calibrated = [model.msv, model.viterbi, model.forward].iter().all(|fit| fit.lambda > 0.0);
        let needed = [(!model.label.name.is_empty(), "NAME"), (model.label.len > 0, "LENG"), (is_calibrated, "STATS")];
        needed
            .iter()
            .find(|(is_there, _)| !is_there)
            .map_or(Ok(layout), |(_, tag)| Err(format!("a {tag} line is missing")))
    }

    fn node(&mut self, node: u32, layout: &Layout, model: &mut Model) -> Result<(), String> {
        let mut words = self.next()?.split_ascii_whitespace();
        if words.next().and_then(|word| word.parse().ok()) != Some(node) {
            return Err(format!("expected node {node} of {}", model.label.len));
        }
        model.emissions.push(chances(&mut words).and_then(|chances| add_up(&chances).map(|()| chances))?);
        let mut mark = |is_there: bool| match is_there.then(|| words.next()) {
            Some(None) => Err("the node's annotation is cut short"),
            word => Ok(word.flatten().map(|word| word.as_bytes()[0]).filter(u8::is_ascii_graphic).unwrap_or(b'-')),
        };
        let [_, consensus, reference, _, structure] =
            [mark(true)?, mark(layout.has_consensus)?, mark(true)?, mark(layout.has_mask)?, mark(true)?];
        model.consensus.push(consensus);
        model.reference.extend(layout.shows_reference.then_some(reference));
        model.structure.extend(layout.shows_structure.then_some(structure));
        if self.next()?.split_ascii_whitespace().count() != LETTERS.len() {
            return Err("expected the 20 emissions of an insert state".into());
        }
        model.transitions.push(self.transitions()?);
        Ok(())
    }

    fn transitions(&mut self) -> Result<[f32; 7], String> {
        let all: [f32; 7] = chances(&mut self.next()?.split_ascii_whitespace())?;
        [&all[..3], &all[3..5], &all[5..]].into_iter().try_for_each(add_up).map(|()| all)
    }
}

fn add_up(chances: &[f32]) -> Result<(), String> {
    let sum: f32 = chances.iter().sum();
    if (sum - 1.0).abs() < 0.02 { Ok(()) } else { Err(format!("a state's probabilities add up to {sum:.2}, not to 1")) }
}

/// They are written as negative logarithms, with `*` for a chance of zero.
fn chances<'a, const N: usize>(words: &mut impl Iterator<Item = &'a str>) -> Result<[f32; N], String> {
    let mut chances = [0.0; N];
    for chance in &mut chances {
        let word = words.next().ok_or_else(|| format!("expected {N} numbers"))?;
        if word != "*" {
            let cost = word.parse::<f32>().ok().filter(|&cost| cost > -1e-3);
            *chance = libm::expf(-cost.ok_or_else(|| format!("`{word:.20}` is not the logarithm of a probability"))?);
        }
    }
    Ok(chances)
}

pub(super) fn two_numbers(text: &str) -> Option<[f32; 2]> {
    let mut words = text.split([' ', '\t', ';']).filter(|word| !word.is_empty());
    let mut number = || words.next()?.parse().ok().filter(|number: &f32| number.is_finite());
    Some([number()?, number()?])
}

fn statistics(text: &str, model: &mut Model) -> Option<()> {
    let (kind, numbers) = text.strip_prefix("LOCAL")?.trim_ascii().split_once([' ', '\t'])?;
    let [location, lambda] = two_numbers(numbers)?;
    let fits = [("MSV", &mut model.msv), ("VITERBI", &mut model.viterbi), ("FORWARD", &mut model.forward)];
    *fits.into_iter().find(|(known, _)| *known == kind)?.1 = Distribution { location, lambda };
    Some(())
}

impl Model {
    /// For a model that was built here, and so has its inserts.
    pub fn to_text(&self) -> String {
        let costs = |chances: &[f32]| -> String {
            let cost = |&chance: &f32| match chance {
                0.0 => format!(" {:>8}", "*"),
                _ => format!(" {:8.5}", libm::log(chance.into()).abs()),
            };
            chances.iter().map(cost).collect()
        };
        let (label, version) = (&self.label, env!("CARGO_PKG_VERSION"));
        let mut text = format!("HMMER3/f [seqsweep {version}]\nNAME  {}\n", label.name);
        for (tag, value) in [("ACC ", &label.accession), ("DESC", &label.description)] {
            text.extend((!value.is_empty()).then(|| format!("{tag}  {value}\n")));
        }
        let (has_reference, (count, effective)) =
            (if self.reference.is_empty() { "no" } else { "yes" }, self.sequences);
        _ = writeln!(text, "LENG  {}\nALPH  amino\nRF    {has_reference}\nMM    no\nCONS  yes", label.len);
        _ = writeln!(text, "CS    no\nMAP   no\nNSEQ  {count}\nEFFN  {effective:.6}");
        for (kind, fit) in [("MSV", self.msv), ("VITERBI", self.viterbi), ("FORWARD", self.forward)] {
            _ = writeln!(text, "STATS LOCAL {kind:<8} {:8.4} {:8.5}", fit.location, fit.lambda);
        }
        let letters: String = LETTERS.iter().map(|&letter| format!("     {}   ", char::from(letter))).collect();
        _ = writeln!(text, "HMM     {letters}\n            m->m     m->i     m->d     i->m     i->i     d->m     d->d");
        _ = writeln!(text, "  COMPO {}", costs(&self.composition));
        for node in 0..=self.len() {
            if let Some(own) = node.checked_sub(1) {
                let [consensus, reference] =
                    [&self.consensus, &self.reference].map(|line| line.get(own).map_or('-', |&mark| mark.into()));
                _ = writeln!(text, " {node:6} {}      - {consensus} {reference} - -", costs(&self.emissions[own]));
            }
            _ = writeln!(text, "        {}\n        {}", costs(&self.inserts[node]), costs(&self.transitions[node]));
        }
        text + "//\n"
    }
}
