//! PSI-BLAST's position-specific scores, as `-out_ascii_pssm` writes them.

use super::alphabet::{AMINO_ACIDS, CODES, STOP, code, encode};

/// Beyond any real profile's, and small enough for every kernel.
const LARGEST_SCORE: i16 = 1000;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Profile {
    pub residues: Vec<u8>,
    /// What each position scores against each code.
    pub rows: Vec<[i16; 32]>,
}

impl Profile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let letter = |word: &str| if let [byte] = word.as_bytes() { encode(*byte) } else { None };
        let mut lines = (1..).zip(text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()));
        let header = |(_, words): (_, Vec<&str>)| {
            let columns: Vec<_> =
                words.get(..AMINO_ACIDS.len())?.iter().map(|word| letter(word)).collect::<Option<_>>()?;
            AMINO_ACIDS.iter().all(|code| columns.contains(code)).then_some(columns)
        };
        let columns = lines.find_map(header).ok_or("no line names the twenty amino acids")?;
        let mut profile = Self { residues: Vec::new(), rows: Vec::new() };
        for (number, words) in lines.by_ref().filter(|(_, words)| !words.is_empty()) {
            if words == ["K", "Lambda"] {
                break;
            }
            let position = profile.rows.len() + 1;
            let residue = words.get(1).and_then(|word| letter(word)).filter(|_| words[0].parse() == Ok(position));
            // A score of -10 or less touches the one before it.
            let spaced = words.get(2..).unwrap_or(&[]).join(" ").replace('-', " -");
            let score = |word: &str| word.parse().ok().filter(|score| (-LARGEST_SCORE..=LARGEST_SCORE).contains(score));
            let scores: Vec<i16> = spaced.split_whitespace().take(columns.len()).map_while(score).collect();
            let residue = (residue.filter(|_| scores.len() == columns.len()))
                .ok_or_else(|| format!("line {number}: expected {position}, a letter and twenty whole scores"))?;
            profile.residues.push(residue);
            profile.rows.push(row(&columns, &scores));
        }
        if profile.rows.is_empty() { Err("it has no positions".into()) } else { Ok(profile) }
    }

    /// Whether one that was read from a part can be used.
    pub fn is_sound(&self) -> bool {
        self.rows.len() == self.residues.len()
            && self.rows.iter().flatten().all(|score| score.unsigned_abs() <= LARGEST_SCORE as u16)
    }
}

/// The other letters score as in BLOSUM62, or as the mean of the two that they stand for.
fn row(columns: &[u8], scores: &[i16]) -> [i16; 32] {
    let mut row = [-1; 32];
    columns.iter().zip(scores).for_each(|(&code, &score)| row[usize::from(code)] = score);
    for [letter, first, second] in [b"BND", b"ZQE", b"JIL", b"UCC"].map(|letters| letters.map(|l| usize::from(code(l))))
    {
        row[letter] = (row[first] + row[second]).div_euclid(2);
    }
    row[usize::from(STOP)..CODES].fill(-4);
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "\nLast position-specific scoring matrix\n   A R N D C Q E G H I L K M F P S T W Y V  A R N D\n";

    #[test]
    fn scores_go_to_their_letters_even_where_they_touch() {
        let text =
            format!("{HEAD} 1 M  1-12 3 4 5 0 0 0 0 0 0 0 0 0 0 0 0 0 0 9  50 0\n\n   K  Lambda\nPSI Gapped 1 2\n");
        let profile = Profile::parse(&text).unwrap();
        assert_eq!(profile.residues, [code(b'M')]);
        assert_eq!(b"ARVBUX*".map(|letter| profile.rows[0][usize::from(code(letter))]), [1, -12, 9, 3, 5, -1, -4]);
    }

    #[test]
    fn mistakes_are_named() {
        assert!(Profile::parse(">a\nMKV\n").unwrap_err().contains("twenty"));
        assert!(Profile::parse(HEAD).unwrap_err().contains("no positions"));
        assert!(Profile::parse(&format!("{HEAD} 1 M 1 2 3")).unwrap_err().contains("line 4"));
        assert!(Profile::parse(&format!("{HEAD} 2 M {}", "0 ".repeat(20))).unwrap_err().contains("expected 1"));
    }
}
