//! Holds every filter of `locate` against the brute-force reference, on seeded cases.

use super::edits::{self, Column, Distances};
use super::filter::Method;
use super::letters::{Alphabet, complement};
use super::pass::{Capacity, Pass};
use super::patterns::Patterns;
use super::reference::{self, Occurrence};
use super::rules::{PamSide, Rules};
use super::syntax::Syntax;
use crate::bio::alphabet::{SequenceType, code, decode};
use crate::bio::nucleotide::Strands;
use crate::device::Slot;
use crate::error::{Error, Result};
use crate::pipeline::{Backend, Batch, Job, Layout};
use fastrand::Rng;

const AMINO_ACIDS: &[u8] = b"ACDEFGHIKLMNPQRSTVWY";
/// So small that buffers fill.
const TIGHT: Capacity = Capacity { task: 64, launch: 512 };

struct Case {
    name: &'static str,
    rules: Rules,
    patterns: Patterns,
    records: Vec<Vec<u8>>,
}

/// A match, with its alignment if it may have insertions and deletions.
type Found = (Occurrence, Vec<Column>);

impl Case {
    fn expected(&self, plateau: usize) -> Vec<Found> {
        let Self { patterns, rules, records, .. } = self;
        match rules.has_indels {
            true => edits::reference(patterns, rules, records, plateau),
            false => reference::locate(patterns, rules, records).into_iter().map(|found| (found, Vec::new())).collect(),
        }
    }
}

pub fn check(backend: &Backend, pool: &rayon::ThreadPool, seed: u64) -> Result<u64> {
    let (mut random, mut comparisons) = (Rng::with_seed(seed), 0);
    for case in all_cases(&mut random)? {
        // So short that some plateaus are longer.
        let plateau = random.usize(1..9);
        let (expected, batch) = (case.expected(plateau), Batch::of_records(&case.records)?);
        let methods = [Method::Auto, Method::WuManber, Method::Sampled, Method::Planes];
        let has_sampling = !backend.is_gpu() && !case.rules.has_indels;
        for method in methods.into_iter().filter(|&method| has_sampling || method != Method::Sampled) {
            // The length that the tables are built for changes their windows and blocks.
            let text_len = 1 << random.u32(12..28);
            let mut pass = pool.install(|| Pass::new(&case.patterns, &case.rules, method, text_len))?;
            pass.reach.plateau = plateau;
            pass.capacity = if random.bool() { TIGHT } else { pass.capacity };
            let found = find(&pass, &batch, backend, pool)?;
            if let Some(at) = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at)) {
                let (name, found, expected) = (case.name, found.get(at), expected.get(at));
                return Err(Error::Check(format!("{method:?}, {name}: found {found:?}, expected {expected:?}")));
            }
            comparisons += expected.len() as u64;
        }
    }
    Ok(comparisons)
}

fn find(pass: &Pass, batch: &Batch, backend: &Backend, pool: &rayon::ThreadPool) -> Result<Vec<Found>> {
    let size = batch.text().len();
    let mut worker = match backend {
        Backend::Cpu(simd) => pass.cpu_worker(*simd),
        Backend::Gpu(gpus) => pass
            .gpu_worker(Slot::new(&gpus[0])?, &Layout { batch: size, first_batch: size, piece: size, overlap: None })?,
    };
    let occurrences = worker.collect(batch, pool)?.concat().into_iter().map(|found| {
        let (probe, start) = (pass.probes.list[found.probe as usize], found.start as usize);
        let (record, pattern, end) = (found.piece as usize, probe.pattern as usize, start + found.len as usize);
        let (positions, matched) = (pass.probes.positions(&probe), &batch.residues(&batch.pieces[record])[start..end]);
        let columns = || Distances::new(positions, probe.minus, matched, &mut Vec::new()).columns(found.mismatches);
        let occurrence = Occurrence { record, start, end, pattern, minus: probe.minus, mismatches: found.mismatches };
        (occurrence, if pass.probes.has_indels { columns() } else { Vec::new() })
    });
    Ok(occurrences.collect())
}

fn all_cases(random: &mut Rng) -> Result<Vec<Case>> {
    let rules = |sequence_type, equated: &[Vec<u8>], strands, mismatches| Rules {
        alphabet: Alphabet::new(sequence_type, equated),
        syntax: Syntax::Auto,
        mismatches,
        strands,
        pam: Vec::new(),
        pam_side: PamSide::ThreePrime,
        fixed_3prime: 0,
        has_plain_peptides: false,
        has_indels: false,
    };
    let dna = |mismatches| rules(SequenceType::Dna, &[], Strands::Both, mismatches);
    let protein = |mismatches| rules(SequenceType::Protein, &[], Strands::Plus, mismatches);
    let (literal, vague, prosite) = (Style::Literal, Style::Ambiguous, Style::Prosite);
    let equated = rules(SequenceType::Protein, &[b"IL".map(code).to_vec()], Strands::Plus, 0);
    let edits = |rules| Rules { has_indels: true, ..rules };
    let any_base = |mut rules: Rules| {
        rules.alphabet.matches_ambiguous = true;
        rules
    };
    let five_prime = Rules { pam: b"TYV".to_vec(), pam_side: PamSide::FivePrime, fixed_3prime: 2, ..dna(3) };
    let recipes = [
        (
            "guides with edits",
            edits(Rules { pam: b"NRG,NG".to_vec(), ..dna(random.u8(2..6)) }),
            literal,
            6,
            17..24,
            2000,
        ),
        ("guides with edits after a PAM", edits(five_prime), literal, 8, 9..24, 2000),
        ("short patterns with edits", edits(dna(random.u8(..3))), vague, 8, 3..14, 1200),
        (
            "primers with edits",
            edits(Rules { fixed_3prime: random.usize(1..14), ..any_base(dna(2)) }),
            vague,
            6,
            10..40,
            2000,
        ),
        ("many edits", edits(dna(random.u8(7..30))), literal, 2, 70..200, 1200),
        ("peptides with edits", edits(protein(random.u8(1..4))), vague, 10, 5..45, 2000),
        ("ambiguous text", any_base(Rules { pam: b"NGG,NAG".to_vec(), ..dna(2) }), literal, 20, 8..21, 5000),
        ("short and long sites", dna(0), literal, 40, 1..45, 9000),
        ("many 20-mers", dna(0), literal, 150, 20..21, 5000),
        ("barcodes after an adapter", dna(0), Style::Barcoded, 200, 45..70, 5000),
        ("one long sequence", dna(0), literal, 1, 300..2500, 35_000),
        ("literal codes", Rules { syntax: Syntax::Literal, strands: Strands::Minus, ..dna(1) }, vague, 10, 6..30, 3000),
        ("IUPAC codes", dna(0), vague, 30, 3..80, 5000),
        ("primers", Rules { fixed_3prime: random.usize(1..9), ..dna(2) }, vague, 20, 12..30, 5000),
        ("guides", Rules { pam: b"NGG".to_vec(), ..dna(3) }, literal, 60, 20..21, 9000),
        (
            "guides after a PAM",
            Rules { pam: b"TYV".to_vec(), pam_side: PamSide::FivePrime, ..dna(5) },
            literal,
            20,
            18..25,
            5000,
        ),
        ("many mismatches", dna(random.u8(8..20)), vague, 6, 60..300, 3000),
        ("DNA motifs", dna(random.u8(..2)), prosite, 12, 4..14, 2000),
        ("DNA with long gaps", dna(random.u8(..2)), Style::Gapped, 6, 100..400, 1500),
        ("proteins with long gaps", protein(random.u8(..2)), Style::Gapped, 12, 60..400, 2000),
        ("peptides", equated, literal, 120, 1..31, 9000),
        ("peptides with mismatches", Rules { syntax: Syntax::Iupac, ..protein(2) }, vague, 20, 6..40, 5000),
        ("motifs", protein(0), prosite, 60, 1..16, 9000),
        ("long motifs with mismatches", protein(random.u8(1..4)), prosite, 8, 20..150, 3000),
    ];
    let case =
        |(name, rules, style, count, lengths, residues): (_, Rules, Style, usize, std::ops::Range<usize>, usize)| {
            let (records, mut patterns) =
                (records(random, rules.alphabet.sequence_type, residues), Patterns::default());
            for _ in 0..count {
                let len = random.usize(lengths.clone());
                let pattern = style.draw(random, &rules, &records, len);
                (0..if random.u8(..10) == 0 { 2 } else { 1 }).try_for_each(|_| patterns.push(b"", &pattern))?;
            }
            Ok(Case { name, rules, patterns, records })
        };
    recipes.into_iter().map(case).collect()
}

fn letter(random: &mut Rng, sequence_type: SequenceType) -> u8 {
    let letters: &[u8] = match (sequence_type, random.u8(..100)) {
        (SequenceType::Dna, 0) => b"NNNURYKMSWBDHV",
        (SequenceType::Dna, _) => b"ACGT",
        (SequenceType::Protein, 0..3) => b"XBZJUO*",
        (SequenceType::Protein, _) => AMINO_ACIDS,
    };
    code(letters[random.usize(..letters.len())])
}

/// One long record and many short ones. Earlier stretches recur with changes, so that patterns nearly match often.
fn records(random: &mut Rng, sequence_type: SequenceType, residues: usize) -> Vec<Vec<u8>> {
    let mut text = vec![letter(random, sequence_type)];
    while text.len() < residues {
        let (distance, changes) = (random.usize(1..=text.len()) >> (random.u8(..2) * 8), random.u8(1..40));
        for _ in 0..random.usize(..120) {
            let is_new = changes > 25 || random.u8(..changes) == 0;
            text.push(if is_new { letter(random, sequence_type) } else { text[text.len() - distance.max(1)] });
        }
    }
    let mut records = Vec::new();
    while text.len() > residues * 2 / 3 {
        let longest = if random.bool() { 8 } else { 150 };
        records.push(text.split_off(text.len() - random.usize(1..longest)));
    }
    records.insert(random.usize(..=records.len()), text);
    records
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Literal,
    Ambiguous,
    Prosite,
    /// One stretch of the text, with a few changes near its end.
    Barcoded,
    /// A few letters at each end and in the middle, with long repeats between them.
    Gapped,
}

impl Style {
    /// A pattern that is modelled on the text, often on a record's start or end, and at times on two records joined.
    fn draw(self, random: &mut Rng, rules: &Rules, records: &[Vec<u8>], len: usize) -> Vec<u8> {
        let sequence_type = rules.alphabet.sequence_type;
        let (text, border) = (records.concat(), records[..random.usize(..records.len())].concat().len());
        let place = random.u8(..6);
        let start = [border, border.saturating_sub(len)]
            .get(usize::from(place))
            .map_or_else(|| random.usize(..text.len()), |&at| at);
        let mut model = text[start.min(text.len() - len)..][..len].to_vec();
        (0..random.u8(..=rules.mismatches + 1))
            .for_each(|_| model[random.usize(..len)] = letter(random, sequence_type));
        for _ in 0..if rules.has_indels { random.u8(..=rules.mismatches) / 2 + 1 } else { 0 } {
            model.remove(random.usize(..len));
            model.insert(random.usize(..len), letter(random, sequence_type));
        }
        if sequence_type == SequenceType::Dna && random.bool() {
            model = model.iter().rev().map(|&base| complement(base)).collect();
        }
        let model = model.into_iter().map(decode);
        let vague: &[u8] = if sequence_type == SequenceType::Dna { b"NNNRYKMSWBDHV" } else { b"XXBZJ" };
        match self {
            Self::Literal => model.collect(),
            Self::Ambiguous => {
                model.map(|it| if random.u8(..9) == 0 { vague[random.usize(..vague.len())] } else { it }).collect()
            }
            Self::Barcoded => {
                let mut oligo = records.iter().max_by_key(|record| record.len()).expect("a record")[..len].to_vec();
                (0..random.u8(..3)).for_each(|_| oligo[random.usize(35..len)] = letter(random, sequence_type));
                oligo.into_iter().map(decode).collect()
            }
            Self::Gapped => gapped(random, sequence_type, model.collect()).into_bytes(),
            Self::Prosite => prosite(random, sequence_type, model.collect(), place).into_bytes(),
        }
    }
}

fn gapped(random: &mut Rng, sequence_type: SequenceType, model: Vec<u8>) -> String {
    let word = if sequence_type == SequenceType::Dna { 5 } else { 2 };
    let (mut pattern, mut rest, varying) = (String::new(), &model[..], random.usize(..4));
    for part in 0..2 {
        let letters = random.usize(word * part..=word);
        let gap = if part == 0 { random.usize(..rest.len() - 3 * word) } else { rest.len() - letters - word };
        pattern.extend(rest[..letters].iter().copied().map(char::from));
        let class =
            if random.u8(..4) == 0 { "{W}".replace('W', if word == 5 { "A" } else { "W" }) } else { "x".into() };
        // The reference tries every combination of lengths, so at most one varies much.
        let slack = if part == varying { gap } else { random.usize(..2).min(gap) };
        pattern += &format!("{class}({},{})", gap - slack, gap + slack.min(9));
        rest = &rest[letters + gap..];
    }
    pattern + &String::from_utf8_lossy(rest)
}

fn prosite(random: &mut Rng, sequence_type: SequenceType, model: Vec<u8>, place: u8) -> String {
    let (mut elements, mut variable, required) = (Vec::new(), 0, random.usize(..model.len()));
    let usual = if sequence_type == SequenceType::Dna { b"ACGT" } else { AMINO_ACIDS };
    for (at, own) in model.into_iter().map(char::from).enumerate() {
        let other = char::from(usual[random.usize(..usual.len())]);
        let class = match random.u8(..8) {
            0 => "x".into(),
            1 => format!("{{{other}}}"),
            2 | 3 => format!("[{own}{other}]"),
            _ => own.to_string(),
        };
        // The reference tries every combination of lengths, so a pattern has few repeats.
        let is_variable = at != required && variable < 3 && random.u8(..6) == 0;
        variable += usize::from(is_variable);
        let most = if variable == 1 && random.u8(..8) == 0 { 70 } else { random.u8(1..5) };
        elements.push(if is_variable { format!("{class}({},{most})", random.u8(..2)) } else { class });
    }
    let (before, after) = match (place, random.u8(..3)) {
        (0, 0) => ("<", ""),
        (0, 1) => ("[<G]-", ""),
        (1, 0) => ("", ">"),
        (1, 1) => ("", "-[G>]"),
        (0 | 1, _) => ("[<A]-", "-[AC>]"),
        _ => ("", ""),
    };
    format!("{before}{}{after}.", elements.join("-"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Simd;
    use crate::locate::probes::Probes;

    #[test]
    fn any_string_is_refused_or_matched_as_by_the_reference() {
        const PARTS: [&str; 22] = [
            "A", "C", "g", "N", "x", "-", "-", "[", "]", "{", "}", "<", ">", "[<A]", "[C>]", "(0)", "(2)", "(0,2)",
            "(1,", ".", "*", "\u{e9}",
        ];
        let (pool, mut random) = (rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap(), Rng::with_seed(1));
        for mut case in all_cases(&mut random).unwrap().into_iter().filter(|case| case.name.contains("motifs")) {
            case.records = (1..12).map(|len| (0..len).map(|_| code(b"AACCGTN"[random.usize(..7)])).collect()).collect();
            case.patterns = Patterns::default();
            for _ in 0..20_000 {
                let text: String = (0..random.usize(..7)).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
                let mut alone = Patterns::default();
                alone.push(b"", text.as_bytes()).unwrap();
                if Probes::compile(&alone, &case.rules).is_ok() {
                    case.patterns.push(b"", text.as_bytes()).unwrap();
                }
            }
            assert!(case.patterns.len() > 200);
            let pass = Pass::new(&case.patterns, &case.rules, Method::Auto, 1000).unwrap();
            let found = find(&pass, &Batch::of_records(&case.records).unwrap(), &Backend::Cpu(Simd::best()), &pool);
            assert!(found.unwrap() == case.expected(0), "{}", case.name);
        }
    }

    #[test]
    fn every_filter_agrees_with_the_reference() {
        let (pool, forms) = (rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap(), Simd::available());
        for seed in 100..112 {
            let comparisons = check(&Backend::Cpu(forms[seed % forms.len()]), &pool, seed as u64);
            assert!(*comparisons.as_ref().unwrap() > 10_000, "seed {seed}: {comparisons:?}");
        }
    }
}
