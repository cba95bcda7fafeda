//! Substitution matrices over the codes of [`super::alphabet`].

use super::alphabet::{CODES, code, encode};
use super::nucleotide::bases;
use std::ops::Range;
use std::sync::OnceLock;

/// BLAST's matrices (NCBI, public domain), each with BLAST's default gap open and extend costs.
pub const BUILT_IN: [(&str, &str, (i32, i32)); 8] = [
    ("BLOSUM45", include_str!("matrices/BLOSUM45"), (14, 2)),
    ("BLOSUM50", include_str!("matrices/BLOSUM50"), (13, 2)),
    ("BLOSUM62", include_str!("matrices/BLOSUM62"), (11, 1)),
    ("BLOSUM80", include_str!("matrices/BLOSUM80"), (10, 1)),
    ("BLOSUM90", include_str!("matrices/BLOSUM90"), (10, 1)),
    ("PAM30", include_str!("matrices/PAM30"), (9, 1)),
    ("PAM70", include_str!("matrices/PAM70"), (10, 1)),
    ("PAM250", include_str!("matrices/PAM250"), (14, 2)),
];

/// `rows[query code][subject code]`. Rows are 32 wide to suit vector look-ups.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Matrix {
    rows: [[i16; 32]; CODES],
    u_is_t: bool,
    /// A profile's rows, one for each position of its one query. `rows` then only spans their range of scores.
    #[serde(skip)]
    profile: Option<Vec<[i16; 32]>>,
}

impl Matrix {
    /// Padding scores no more than any letter and below zero, so it can never improve an alignment.
    pub fn from_fn(score: impl Fn(u8, u8) -> i16) -> Self {
        let (mut rows, mut lowest) = ([[0; 32]; CODES], -1);
        for (a, row) in (1..).zip(&mut rows[1..]) {
            for (b, entry) in (1..).zip(&mut row[1..CODES]) {
                *entry = score(a, b);
                lowest = lowest.min(*entry);
            }
        }
        for row in &mut rows {
            row[0] = lowest;
            row[CODES..].fill(lowest);
        }
        rows[0].fill(lowest);
        Self { rows, u_is_t: false, profile: None }
    }

    /// Whether one that was read from a file has the padding that the kernels count on.
    pub fn is_sound(&self) -> bool {
        Self::from_fn(|a, b| self.rows[usize::from(a)][usize::from(b)]).rows == self.rows
    }

    /// One score for equal letters and one for all other pairs.
    pub fn uniform(matched: i16, mismatched: i16) -> Self {
        Self::from_fn(|a, b| if a == b { matched } else { mismatched })
    }

    /// As in blastn: where two codes have a base in common, the mean over the bases of the more ambiguous one.
    pub fn for_bases(matched: i16, mismatched: i16) -> Self {
        let score = |a, b| {
            let choices = f64::from(bases(a).count_ones().max(bases(b).count_ones()));
            let mean = (f64::from(matched) + (choices - 1.0) * f64::from(mismatched)) / choices;
            if bases(a) & bases(b) == 0 { mismatched } else { mean.round() as i16 }
        };
        Self::from_fn(score).with_u_as_t()
    }

    /// Scores by the query's position instead of its letter.
    pub fn of_profile(rows: &[[i16; 32]]) -> Self {
        let scores = || rows.iter().flat_map(|row| &row[1..CODES]).copied();
        let range = Self::uniform(scores().fold(0, i16::max), scores().fold(-1, i16::min));
        let padded =
            |row: &[i16; 32]| std::array::from_fn(|b| if (1..CODES).contains(&b) { row[b] } else { range.rows[0][0] });
        Self { profile: Some(rows.iter().map(padded).collect()), ..range }
    }

    pub fn profile(&self) -> Option<&[[i16; 32]]> {
        self.profile.as_deref()
    }

    /// The matrix for these positions of the query.
    pub fn for_positions(&self, positions: Range<usize>) -> Self {
        Self { profile: self.profile().map(|rows| rows[positions].to_vec()), ..*self }
    }

    /// For queries and subjects the other way round. Not for a profile.
    pub fn transposed(&self) -> Self {
        Self { u_is_t: self.u_is_t, ..Self::from_fn(|a, b| self.rows[usize::from(b)][usize::from(a)]) }
    }

    /// `change` must keep the order of scores, and their signs.
    pub fn map(&self, change: impl Fn(i16) -> i16) -> Self {
        let changed = |row: &[i16; 32]| row.map(&change);
        let profile = self.profile().map(|rows| rows.iter().map(changed).collect());
        Self { rows: self.rows.each_ref().map(changed), profile, ..*self }
    }

    /// The matrix for nucleotides, in which RNA's U stands for T.
    pub fn with_u_as_t(&self) -> Self {
        let base = |letter| usize::from(if letter == code(b'U') { code(b'T') } else { letter });
        Self { u_is_t: true, ..Self::from_fn(|a, b| self.rows[base(a)][base(b)]) }
    }

    /// Whether two letters count as the same residue.
    #[inline]
    pub fn identical(&self, a: u8, b: u8) -> bool {
        // T and U differ only in their lowest bit.
        (a == b) | (self.u_is_t & (a | 1 == code(b'U')) & (b | 1 == code(b'U')))
    }

    /// A built-in matrix and its default gap costs. Case does not matter.
    pub fn built_in(name: &str) -> Option<(Self, (i32, i32))> {
        static PARSED: [OnceLock<Matrix>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        let ((_, text, gaps), parsed) =
            BUILT_IN.iter().zip(&PARSED).find(|((known, ..), _)| known.eq_ignore_ascii_case(name))?;
        Some((parsed.get_or_init(|| Self::parse(text).expect("built-in matrices are well formed")).clone(), *gaps))
    }

    /// One of the two default matrices of EMBOSS, after its name in capitals. A letter that it lacks scores 0, as there.
    pub fn of_emboss(name: &str) -> Option<(&'static str, Self)> {
        let (name, text, known) = [
            ("EDNAFULL", include_str!("matrices/EDNAFULL"), "ACGTUSWRYKMBVHDNX"),
            ("EBLOSUM62", include_str!("matrices/EBLOSUM62"), "ACDEFGHIKLMNPQRSTVWYBZX*"),
        ]
        .into_iter()
        .find(|(known, ..)| known.eq_ignore_ascii_case(name))?;
        let matrix = Self::parse(text).expect("built-in matrices are well formed");
        // In DNA, X is read as N.
        let read = |a: u8| if name == "EDNAFULL" && a == code(b'X') { code(b'N') } else { a };
        let is_known = |a: u8| known.bytes().any(|letter| code(letter) == a);
        Some((
            name,
            Self::from_fn(|a, b| if is_known(a) && is_known(b) { matrix.score(read(a), read(b)) as i16 } else { 0 }),
        ))
    }

    /// Reads NCBI's format. A letter that the file lacks scores as X (U as C), or else as the file's lowest entry.
    pub fn parse(text: &str) -> Result<Self, String> {
        let letter = |word: &str, line: usize| match word.as_bytes() {
            [byte] if encode(*byte).is_some() => Ok(usize::from(code(*byte))),
            _ => Err(format!("line {line}: expected a residue letter, found {word:?}")),
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = (1..).zip(text.lines()).filter(|(_, l)| !l.trim().is_empty() && !l.trim().starts_with('#'));
        let (number, header) = lines.next().ok_or("it holds no matrix")?;
        let columns = header.split_whitespace().map(|word| letter(word, number)).collect::<Result<Vec<_>, _>>()?;
        let mut scores = [[None; CODES]; CODES];
        for (number, line) in lines {
            let words: Vec<_> = line.split_whitespace().collect();
            let row = letter(words[0], number)?;
            if words.len() != columns.len() + 1 || !columns.contains(&row) {
                return Err(format!("line {number}: expected a letter of the header and {} scores", columns.len()));
            }
            for (&column, word) in columns.iter().zip(&words[1..]) {
                let score: i16 =
                    word.parse().map_err(|_| format!("line {number}: {word:?} is no whole number within ±32767"))?;
                if scores[row][column].replace(score).is_some() {
                    return Err(format!("line {number}: a letter is given twice"));
                }
            }
        }
        if columns.iter().any(|&row| scores[row][row].is_none()) {
            return Err("a letter of the header has no row".into());
        }
        let lowest = scores.iter().flatten().flatten().copied().min().unwrap_or(-1);
        let stand_in = |letter: u8| {
            let relative = if letter == code(b'U') { code(b'C') } else { letter };
            [letter, relative, code(b'X')].into_iter().map(usize::from).find(|known| columns.contains(known))
        };
        Ok(Self::from_fn(|a, b| stand_in(a).zip(stand_in(b)).and_then(|(a, b)| scores[a][b]).unwrap_or(lowest)))
    }

    pub fn score(&self, query: u8, subject: u8) -> i32 {
        self.rows[usize::from(query)][usize::from(subject)].into()
    }

    /// Unlike [`Self::score`], this serves a profile too.
    #[inline]
    pub fn score_at(&self, position: usize, query: u8, subject: u8) -> i32 {
        self.profile().map_or(&self.rows[usize::from(query)], |rows| &rows[position])[usize::from(subject)].into()
    }

    pub fn rows(&self) -> &[[i16; 32]; CODES] {
        &self.rows
    }

    /// What each query code scores against this subject code.
    pub fn column(&self, subject: u8) -> [i16; 32] {
        std::array::from_fn(|query| self.rows.get(query).map_or(0, |row| row[usize::from(subject)]))
    }

    /// The most that this query letter can score.
    pub fn best_for(&self, query: u8) -> i32 {
        self.rows[usize::from(query)].into_iter().fold(i16::MIN, i16::max).into()
    }

    pub fn highest(&self) -> i32 {
        (0..CODES as u8).map(|query| self.best_for(query)).fold(i32::MIN, i32::max)
    }

    /// The lowest entry, which is also the score of padding.
    pub fn lowest(&self) -> i32 {
        self.rows[0][0].into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores<const N: usize>(matrix: &Matrix, pairs: [&[u8; 2]; N]) -> [i32; N] {
        pairs.map(|&[a, b]| matrix.score(code(a), code(b)))
    }

    #[test]
    fn odd_letters_score_as_in_blastp() {
        let (matrix, gaps) = Matrix::built_in("blosum62").unwrap();
        assert_eq!(scores(&matrix, [b"WW", b"AR", b"UU", b"UC", b"OO", b"OW", b"**"]), [11, -1, 9, 9, -1, -1, 1]);
        assert_eq!((gaps, matrix.lowest(), matrix.highest()), ((11, 1), -4, 11));
    }

    #[test]
    fn rows_are_the_query_however_the_file_was_saved() {
        let clean = Matrix::parse("A C\nA 1 -2\nC -7 4\n").unwrap();
        assert_eq!(scores(&clean, [b"AC", b"CA", b"GG"]), [-2, -7, -7]);
        assert_eq!(Matrix::parse("\u{feff}# note\r\n\ta\tc\r\n\r\nc -7 +4\ra 1 -2"), Ok(clean));
    }

    #[test]
    fn faults_are_named() {
        let faults = [
            ("# nothing", "no matrix"),
            ("A C\nA 1\nC 1 1", "line 2"),
            ("A C\nA 1 1\nC 1 0.5", "line 3"),
            ("A C\nA 1 1", "no row"),
            ("A\nA 1\nA 2", "twice"),
            ("Ala\nAla 1", "residue letter"),
        ];
        for (text, cause) in faults {
            assert!(Matrix::parse(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn u_is_t_only_for_nucleotides() {
        let (plain, (t, u)) = (Matrix::uniform(2, -3), (code(b'T'), code(b'U')));
        assert_eq!((plain.score(t, u), plain.identical(t, u)), (-3, false));
        assert_eq!((plain.with_u_as_t().score(t, u), plain.with_u_as_t().identical(u, t)), (2, true));
    }
}
