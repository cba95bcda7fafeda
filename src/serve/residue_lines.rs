//! Tells a pasted line of residues from a line of words.

/// No word is so long.
const LONG: usize = 20;
/// Sequences are printed in groups of so many.
const GROUP: usize = 10;
/// A shorter run of ambiguity codes may be a word, as `human` is.
const SHORTEST_DEGENERATE: usize = 12;

/// Without blanks, positions and the marks of a primer's ends.
pub fn letters_of(line: &str) -> impl Iterator<Item = char> + Clone {
    without_ends(line).chars().filter(|letter| !letter.is_whitespace() && !letter.is_ascii_digit())
}

fn without_ends(line: &str) -> &str {
    const PRIMES: [char; 3] = ['\'', '’', '′'];
    let rest = line.strip_prefix('5').and_then(|rest| rest.strip_prefix(PRIMES));
    let line = rest.map_or(line, |rest| rest.trim_start_matches(['-', ' ']));
    let rest = line.strip_suffix(PRIMES).and_then(|rest| rest.strip_suffix('3'));
    rest.map_or(line, |rest| rest.trim_end_matches(['-', ' ']))
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a position stands before it or after it.
pub fn is_numbered(line: &str) -> bool {
    line.split_whitespace().any(is_number)
}

fn groups(line: &str) -> impl Iterator<Item = &str> {
    without_ends(line).split_whitespace().filter(|word| !is_number(word))
}

fn count(line: &str, among: &str) -> usize {
    line.chars().filter(|letter| among.contains(letter.to_ascii_uppercase())).count()
}

fn length(line: &str) -> usize {
    line.chars().filter(char::is_ascii_alphabetic).count()
}

fn has_only_letters(line: &str) -> bool {
    groups(line).flat_map(str::chars).all(|letter| letter.is_ascii_alphabetic() || "*-".contains(letter))
}

fn has_lower_case(line: &str) -> bool {
    line.chars().any(|letter| letter.is_ascii_lowercase())
}

fn could_be_bases(line: &str) -> bool {
    count(line, "EFJLOPQZ") == 0
}

fn is_dna(line: &str) -> bool {
    let (letters, bases) = (length(line), count(line, "ACGTUN"));
    bases == letters || (could_be_bases(line) && letters >= SHORTEST_DEGENERATE && 10 * bases >= 6 * letters)
}

/// Common in words, and all but absent from proteins.
fn has_rare_letters(line: &str) -> bool {
    10 * count(line, "BJOUZ") > length(line)
}

/// A long line counts even with a few stray characters, so that a message can name them.
pub fn is_residues(line: &str) -> bool {
    let (letters, all) = (length(line), groups(line).map(|group| group.chars().count()).sum::<usize>());
    let is_clean = has_only_letters(line) || (letters >= LONG && 10 * letters >= 9 * all);
    let widths: Vec<_> = groups(line).map(str::len).collect();
    let is_grouped = match &widths[..] {
        [first, _] if *first > 1 => *first >= GROUP,
        [_, inner @ .., _] => inner.iter().all(|&width| width >= GROUP) || widths.iter().all(|&width| width == 1),
        _ => true,
    };
    let is_protein = is_grouped && !has_rare_letters(line) && (letters >= LONG || !has_lower_case(line));
    letters > 0 && is_clean && (is_dna(line) || is_protein)
}

/// Whether it could be more of the sequence that `other` is from.
pub fn suits(line: &str, other: &str) -> bool {
    has_only_letters(line)
        && groups(line).count() <= groups(other).count()
        && (groups(line).count() == 1 || is_numbered(line) == is_numbered(other))
        && has_lower_case(line) == has_lower_case(other)
        && (could_be_bases(line) || !is_dna(other))
}

/// Whether it cannot be a first line of the residues that follow it.
pub fn is_words(line: &str, residues: &str) -> bool {
    match is_residues(line) {
        true if length(line) >= LONG || is_dna(line) => false,
        true => !suits(line, residues) || (is_numbered(line) && !is_numbered(residues)),
        false => !suits(line, residues) || has_rare_letters(line) || is_numbered(line),
    }
}

/// A name with its sequence on one line, as in a row of a spreadsheet.
pub fn split_off_name(line: &str) -> Option<(&str, &str)> {
    let (name, residues) = line.rsplit_once([' ', '\t'])?;
    let is_cell = line[name.len()..].starts_with('\t') && !is_residues(name);
    let is_name = !is_number(name.trim()) && (is_cell || (length(residues) >= LONG && is_words(name, residues)));
    (is_name && is_residues(residues)).then(|| (name.trim(), residues))
}
