//! A dot for each word that the two sequences share, and the alignment's path over them.

use crate::align::plan::Align;
use crate::bio::alphabet::{SequenceType, code};
use crate::bio::nucleotide::reverse_complement;
use crate::input::Sequence;
use crate::output::svg::{SIDE, Svg, label, ticks};
use crate::output::text::put;
use crate::pairwise::{Alignment, Op};

/// Along a side. Longer sequences share dots.
const MOST_DOTS: usize = 400;
/// Words are long enough that chance fills at most one dot in this many.
const CHANCE: f64 = 100.0;

pub fn draw([query, subject]: &[Sequence; 2], path: &Alignment, is_minus: bool, align: &Align) -> Vec<u8> {
    let residues = if is_minus { reverse_complement(&query.residues) } else { query.residues.clone() };
    let (rows, columns) = (query.residues.len(), subject.residues.len());
    let (down, across) = (rows.min(MOST_DOTS), columns.min(MOST_DOTS));
    let is_dna = align.sequence_type == SequenceType::Dna;
    // One pair of unrelated amino acids in about 16 is identical.
    let (letters, cells_per_dot) = (if is_dna { 4.0 } else { 16.0 }, (rows * columns) as f64 / (down * across) as f64);
    let word = (libm::log(cells_per_dot * CHANCE) / libm::log(letters)).ceil() as usize;

    let mut svg = Svg::new(
        &format!("Shared words of {word}, and in red the alignment with score {} ({})", path.score, align.ends),
        50.0,
    );
    let (wide, tall) = (SIDE / across as f64, SIDE / down as f64);
    put!(&mut svg.0, r##"<path fill="#555" transform="scale({wide:.4} {tall:.4})" d=""##);
    let dots = dots(&words(&residues, word, down, is_dna), &words(&subject.residues, word, across, is_dna));
    for (row, dots) in dots.chunks(MOST_DOTS).enumerate() {
        let mut column = 0;
        for stretch in dots.chunk_by(|a, b| a == b) {
            if stretch[0] {
                put!(&mut svg.0, "M{column} {row}h{0}v1h-{0}z", stretch.len());
            }
            column += stretch.len();
        }
    }
    put!(
        &mut svg.0,
        "\"/>\n<polyline fill=\"none\" stroke=\"#d62728\" stroke-opacity=\"0.7\" stroke-width=\"2\" points=\""
    );
    let mut at = (path.query.start, path.subject.start);
    let corners = [at].into_iter().chain(path.ops.iter().map(|run| {
        let len = |gap: Op| if run.op == gap { 0 } else { run.len as usize };
        at = (at.0 + len(Op::Deletion), at.1 + len(Op::Insertion));
        at
    }));
    let place = |at: usize, len: usize| (2.0 * SIDE * at as f64 / len as f64).round() / 2.0;
    let mut points: Vec<_> =
        corners.map(|(row, column)| format!("{},{}", place(column, columns), place(row, rows))).collect();
    points.dedup();
    put!(&mut svg.0, "{}\"/>\n", points.join(" "));

    ticks(columns as u64).for_each(|(x, number)| svg.text((x, -10.0), false, "middle", &number));
    ticks(rows as u64).for_each(|(y, number)| svg.text((-10.0, y), true, "middle", &number));
    svg.text((SIDE / 2.0, -30.0), false, "middle", &label(&subject.title, subject.index));
    svg.text(
        (-30.0, SIDE / 2.0),
        true,
        "middle",
        &(label(&query.title, query.index) + if is_minus { ", reverse complement" } else { "" }),
    );
    svg.finish()
}

/// Each word, as a number, with the dot of its middle: sorted, and once each.
fn words(residues: &[u8], len: usize, dots: usize, is_dna: bool) -> Vec<(u128, u16)> {
    let letter = |&residue: &u8| if is_dna && residue == code(b'U') { code(b'T') } else { residue };
    let number = |word: &[u8]| word.iter().map(letter).fold(0, |number, letter| number << 5 | u128::from(letter));
    let dot = |start: usize| ((start + len / 2) * dots / residues.len()) as u16;
    let mut words: Vec<_> = residues.windows(len).enumerate().map(|(start, word)| (number(word), dot(start))).collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// Row by row, each [`MOST_DOTS`] long.
fn dots(query: &[(u128, u16)], subject: &[(u128, u16)]) -> Vec<bool> {
    let mut dots = vec![false; MOST_DOTS * MOST_DOTS];
    for &(word, row) in query {
        let first = subject.partition_point(|other| other.0 < word);
        for &(_, column) in subject[first..].iter().take_while(|other| other.0 == word) {
            dots[usize::from(row) * MOST_DOTS + usize::from(column)] = true;
        }
    }
    dots
}
