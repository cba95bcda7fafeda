//! Reads one pattern: plain letters, IUPAC codes or PROSITE.

use super::letters::{ANY, Alphabet, Class};
use crate::bio::alphabet::{CODES, SequenceType, code, encode};

/// The most positions that a pattern may span.
pub const LONGEST_PATTERN: usize = 100_000;

/// How patterns are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    /// IUPAC codes, and PROSITE where a pattern has its punctuation
    #[default]
    Auto,
    /// Every letter stands for itself
    Literal,
    /// Ambiguity codes stand for their letters
    Iupac,
    /// PROSITE, with or without its hyphens
    Prosite,
}

/// A class that is repeated `fewest` to `most` times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub class: Class,
    pub fewest: u32,
    pub most: u32,
}

impl Element {
    fn once(class: Class) -> Self {
        Self { class, fewest: 1, most: 1 }
    }
}

/// What a pattern demands at one of its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Anchor {
    #[default]
    Free,
    /// `<` or `>`: the record's end.
    Bound,
    /// `[<G]` or `[G>]`: the outermost element, or the record's end in its place.
    Instead,
}

#[derive(Clone, Debug, Default)]
pub struct Motif {
    pub elements: Vec<Element>,
    pub start: Anchor,
    pub end: Anchor,
}

impl Motif {
    pub fn has_fixed_length(&self) -> bool {
        ![self.start, self.end].contains(&Anchor::Instead) && self.elements.iter().all(|it| it.fewest == it.most)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// From 0, in the pattern as written.
    pub at: usize,
    pub problem: String,
}

fn fault<T>(at: usize, problem: impl Into<String>) -> Result<T, Fault> {
    Err(Fault { at, problem: problem.into() })
}

pub struct Parser {
    pub alphabet: Alphabet,
    pub syntax: Syntax,
    /// What each code allows outside PROSITE; nothing if it is refused.
    letters: [Class; CODES],
}

impl Parser {
    pub fn new(alphabet: Alphabet, syntax: Syntax, has_plain_peptides: bool) -> Self {
        let is_peptide = syntax == Syntax::Auto && alphabet.sequence_type == SequenceType::Protein;
        let is_plain = syntax == Syntax::Literal || (is_peptide && has_plain_peptides);
        let letters = std::array::from_fn(|letter| match letter as u8 {
            plain if is_plain => alphabet.plain(plain),
            known if alphabet.knows(known) => alphabet.any_of(1 << known),
            _ => 0,
        });
        Self { alphabet, syntax, letters }
    }

    pub fn reads_as_prosite(&self, text: &[u8]) -> bool {
        let has_punctuation =
            || !text.iter().all(u8::is_ascii_alphabetic) && text.iter().any(|it| b"-[]{}()<>.".contains(it));
        self.syntax == Syntax::Prosite || (self.syntax == Syntax::Auto && has_punctuation())
    }

    /// Overwrites `motif`, whose memory serves for millions of patterns.
    pub fn parse(&self, text: &[u8], motif: &mut Motif) -> Result<(), Fault> {
        motif.elements.clear();
        (motif.start, motif.end) = Default::default();
        if text.is_empty() {
            return fault(0, "it is empty");
        }
        if self.reads_as_prosite(text) {
            return Prosite { alphabet: &self.alphabet, text, at: 0 }.read(motif);
        }
        if text.len() > LONGEST_PATTERN {
            return too_long(LONGEST_PATTERN);
        }
        for (at, &byte) in text.iter().enumerate() {
            match encode(byte).map(|letter| self.letters[usize::from(letter)]) {
                Some(class) => motif.elements.push(Element::once(class)),
                None => return unexpected(text, at, "a letter"),
            }
        }
        // Last, since a blank after a name explains more than that name's letters do.
        motif.elements.iter().position(|element| element.class == 0).map_or(Ok(()), |at| no_base(at, text[at]))
    }
}

/// Whether it has more of PROSITE than a name or a gapped sequence would: hyphens count only if they part all letters.
pub fn is_spelled_as_prosite(text: &[u8]) -> bool {
    if text.iter().all(u8::is_ascii_alphabetic) {
        return false;
    }
    let bare = text.strip_suffix(b".").unwrap_or(text);
    text.iter().any(|byte| b"[]{}()<".contains(byte))
        || bare.ends_with(b">")
        || (bare.len() > 2
            && bare.split(|&byte| byte == b'-').all(|part| matches!(part, [letter] if letter.is_ascii_alphabetic())))
}

fn too_long<T>(at: usize) -> Result<T, Fault> {
    fault(at, format!("it spans more than {LONGEST_PATTERN} positions, which is the limit"))
}

fn no_base<T>(at: usize, byte: u8) -> Result<T, Fault> {
    let letter = char::from(byte);
    fault(at, format!("`{letter}` is no IUPAC code for a base; if the database is protein, add --db-type protein"))
}

fn unexpected<T>(text: &[u8], at: usize, wanted: &str) -> Result<T, Fault> {
    let found = match text.get(at) {
        None => "the end".into(),
        Some(b' ') => "a blank".into(),
        Some(b',') => "a comma (each pattern needs an argument or a line of its own)".into(),
        Some(&byte) if byte.is_ascii_graphic() => format!("`{}`", char::from(byte)),
        Some(byte) => format!("the byte 0x{byte:02x}"),
    };
    fault(at, format!("expected {wanted}, but found {found}"))
}

/// The hyphens between elements and the closing full stop may be left out.
struct Prosite<'a> {
    alphabet: &'a Alphabet,
    text: &'a [u8],
    at: usize,
}

impl Prosite<'_> {
    fn read(mut self, motif: &mut Motif) -> Result<(), Fault> {
        self.text = self.text.strip_suffix(b".").unwrap_or(self.text);
        if self.takes(b'<') {
            motif.start = Anchor::Bound;
        }
        let mut span = 0;
        loop {
            let begin = self.at;
            let anchors = (motif.start, motif.end);
            let class = self.class(motif)?;
            let (fewest, most) = self.repeats()?;
            if anchors != (motif.start, motif.end) && (fewest, most) != (1, 1) {
                return fault(begin, "a class with `<` or `>` cannot be repeated");
            }
            span += most as usize;
            if span > LONGEST_PATTERN {
                return too_long(begin);
            }
            motif.elements.push(Element { class, fewest, most });
            if motif.end == Anchor::Free && self.takes(b'>') {
                motif.end = Anchor::Bound;
            }
            if self.at == self.text.len() {
                break;
            }
            if motif.end != Anchor::Free {
                return fault(self.at, "nothing can follow `>`, the end of the sequence");
            }
            self.takes(b'-');
        }
        let replaceable = [motif.start, motif.end].iter().filter(|&&anchor| anchor == Anchor::Instead).count();
        if motif.elements.iter().map(|element| element.fewest as usize).sum::<usize>() <= replaceable {
            return fault(0, "it could match without any letter");
        }
        Ok(())
    }

    fn takes(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_next);
        is_next
    }

    fn class(&mut self, motif: &mut Motif) -> Result<Class, Fault> {
        let begin = self.at;
        let close = match () {
            () if self.takes(b'[') => b']',
            () if self.takes(b'{') => b'}',
            () => return self.letter("a letter, `[` or `{`").map(|codes| self.alphabet.any_of(codes)),
        };
        let mut codes = 0;
        while codes == 0 || !self.takes(close) {
            if close == b']' && self.takes(b'>') {
                motif.end = Anchor::Instead;
            } else if close == b']' && begin == 0 && self.takes(b'<') {
                motif.start = Anchor::Instead;
            } else if codes == 0 {
                codes = self.letter("a letter")?;
            } else {
                codes |= self.letter(if close == b']' { "a letter or `]`" } else { "a letter or `}`" })?;
            }
        }
        match if close == b']' { self.alphabet.any_of(codes) } else { self.alphabet.none_of(codes) } {
            0 => fault(begin, "this class allows no letter"),
            class => Ok(class),
        }
    }

    fn letter(&mut self, wanted: &str) -> Result<Class, Fault> {
        let Some(letter) = self.text.get(self.at).and_then(|&byte| encode(byte)) else {
            return unexpected(self.text, self.at, wanted);
        };
        if letter != code(b'X') && !self.alphabet.knows(letter) {
            return no_base(self.at, self.text[self.at]);
        }
        self.at += 1;
        Ok(if letter == code(b'X') { ANY } else { 1 << letter })
    }

    fn repeats(&mut self) -> Result<(u32, u32), Fault> {
        let begin = self.at;
        if !self.takes(b'(') {
            return Ok((1, 1));
        }
        let fewest = self.number()?;
        let most = if self.takes(b',') { self.number()? } else { fewest };
        if !self.takes(b')') {
            return unexpected(self.text, self.at, "`)`");
        }
        if fewest > most {
            return fault(begin, format!("the range ({fewest},{most}) runs backwards"));
        }
        Ok((fewest, most))
    }

    fn number(&mut self) -> Result<u32, Fault> {
        let digits = self.text[self.at..].iter().take_while(|byte| byte.is_ascii_digit());
        if digits.clone().count() == 0 {
            return unexpected(self.text, self.at, "a number");
        }
        self.at += digits.clone().count();
        Ok(digits.fold(0u32, |number, digit| number.saturating_mul(10).saturating_add(u32::from(digit - b'0'))))
    }
}
