use super::Extender;
use crate::bio::alphabet::{AMINO_ACIDS, SequenceType, code};
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::pairwise::Alignment;
use crate::stop::Stop;
use fastrand::Rng;

fn schemes() -> [(Scoring, SequenceType, Vec<u8>); 3] {
    let scoring = |matrix, gap_open, gap_extend| Scoring { matrix, gap_open, gap_extend };
    [
        (scoring(Matrix::for_bases(2, -3), 5, 2), SequenceType::Dna, b"ACGT".map(code).into()),
        (scoring(Matrix::for_bases(1, -2), 0, 2), SequenceType::Dna, b"ACGTU".map(code).into()),
        (scoring(Matrix::built_in("BLOSUM62").unwrap().0, 11, 1), SequenceType::Protein, AMINO_ACIDS.into()),
    ]
}

/// A sequence, and a copy with a change in about one of `every` letters.
fn relatives(random: &mut Rng, letters: &[u8], len: usize, every: usize) -> [Vec<u8>; 2] {
    let some = |random: &mut Rng, len| (0..len).map(|_| letters[random.usize(..letters.len())]).collect::<Vec<_>>();
    let (first, mut second, mut at) = (some(random, len), Vec::new(), 0);
    while at < len {
        let gap = random.usize(1..12);
        match random.usize(..8 * every) {
            0 => second.extend(some(random, gap)),
            1 => at += gap,
            2..8 => (_, at) = (second.extend(some(random, 1)), at + 1),
            _ => (_, at) = (second.push(first[at]), at + 1),
        }
    }
    [first, second]
}

/// The best score from the corner on, where a cell that has dropped too far leads nowhere.
fn by_definition(query: &[u8], subject: &[u8], scoring: &Scoring, drop: i32) -> i32 {
    const DEAD: i32 = i32::MIN / 2;
    let (first_gap, extend, mut best) = (scoring.gap_open + scoring.gap_extend, scoring.gap_extend, 0);
    let mut cells = vec![vec![[DEAD; 3]; subject.len() + 2]; query.len() + 2];
    cells[1][1][0] = 0;
    for sum in 3..=query.len() + subject.len() + 2 {
        let least = best - drop;
        for (i, j) in (1..=query.len() + 1)
            .filter_map(|i| Some((i, sum.checked_sub(i)?)))
            .filter(|&(_, j)| (1..=subject.len() + 1).contains(&j))
        {
            let left = (cells[i][j - 1][0] - first_gap).max(cells[i][j - 1][1] - extend);
            let above = (cells[i - 1][j][0] - first_gap).max(cells[i - 1][j][2] - extend);
            let pair = if i > 1 && j > 1 { scoring.matrix.score(query[i - 2], subject[j - 2]) } else { 0 };
            let score = (cells[i - 1][j - 1][0] + pair).max(left).max(above);
            if score >= least {
                (cells[i][j], best) = ([score, left, above], best.max(score));
            }
        }
    }
    best
}

fn align(extender: &mut Extender, [query, subject]: &[Vec<u8>; 2], anchor: (usize, usize), drop: i16) -> Alignment {
    extender.align(query, subject, anchor, drop, &|_, _| None, &Stop::default()).unwrap()
}

#[test]
fn an_extension_scores_from_the_definition_s_x_drop_up_to_the_optimum() {
    let random = &mut Rng::with_seed(1);
    for (round, (scoring, kind, letters)) in schemes().iter().cycle().take(90).enumerate() {
        let (len, drop) = (random.usize(..200), [10, 33, 110, 4000][round % 4]);
        let pair = relatives(random, letters, len, 2 + round % 7);
        let reversed = pair.clone().map(|letters| letters.into_iter().rev().collect::<Vec<_>>());
        let ([query, subject], ends) = (&pair, crate::pairwise::Ends::Local);
        let least = by_definition(query, subject, scoring, drop.into());
        let most =
            crate::pairwise::Pair { query, subject, scoring, ends, simd: Simd::best(), stop: None }.score().unwrap();
        let mut forms = Simd::available().into_iter().map(|simd| {
            let mut extender = Extender::new(scoring, *kind, simd);
            let found = align(&mut extender, &pair, (0, 0), drop);
            let backwards = align(&mut extender, &reversed, (pair[0].len(), pair[1].len()), drop);
            assert!((least..=most).contains(&found.score), "round {round}: {found:?} for {least} to {most}");
            assert!(backwards.score == found.score && found.is_sound(), "round {round}");
            assert_eq!(found.rescore(&pair[0], &pair[1], scoring), i64::from(found.score));
            found
        });
        let first = forms.next().unwrap();
        assert!(forms.all(|other| other == first));
    }
}

#[test]
fn a_long_alignment_runs_through_many_tiles_and_stops_at_what_is_taken() {
    let random = &mut Rng::with_seed(2);
    for (scoring, kind, letters) in &schemes() {
        let ([left, other_left], [right, other_right]) =
            (relatives(random, letters, 7000, 30), relatives(random, letters, 7000, 30));
        let (anchor, pair) =
            ((left.len(), other_left.len()), [[left, right].concat(), [other_left, other_right].concat()]);
        let (mut extender, ends) = (Extender::new(scoring, *kind, Simd::best()), crate::pairwise::Ends::Local);
        let whole =
            crate::pairwise::Pair { query: &pair[0], subject: &pair[1], scoring, ends, simd: Simd::best(), stop: None };
        let found = align(&mut extender, &pair, anchor, 110);
        assert_eq!(found.rescore(&pair[0], &pair[1], scoring), i64::from(found.score));
        assert!((0..30).contains(&(whole.score().unwrap() - found.score)), "{kind}");

        let taken = |(_, column): (usize, usize), len| {
            let mut inside =
                [0..1000, 9000..20_000].into_iter().map(|taken| taken.start.max(column)..taken.end.min(column + len));
            inside.find(|part| !part.is_empty())
        };
        let cut = extender.align(&pair[0], &pair[1], anchor, 110, &taken, &Stop::default()).unwrap();
        assert!(
            (1000..1100).contains(&cut.subject.start) && (8900..=9000).contains(&cut.subject.end),
            "{:?}",
            cut.subject
        );
    }
}
