//! Users' text in our output: it stays text, and never changes the shape of a table or of JSON.

use crate::input::title::Title;
use std::borrow::Cow;

/// `write!` for a `Vec<u8>`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {
        std::io::Write::write_fmt(&mut *$out, format_args!($($format)*)).expect("a vector takes any write")
    };
}
pub(crate) use put;

/// Control bytes end a word as blanks do: NCBI joins titles with ctrl-A.
fn is_blank(byte: &u8) -> bool {
    *byte <= b' ' || *byte == 0x7f
}

/// The first word of a title. A record that has none is `unnamed_N`, where N counts records from 1.
pub fn id(title: &[u8], index: u64) -> Cow<'_, [u8]> {
    // Text that was pasted from a web page has these for blanks.
    const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
    let mut words = Title::of(title).text.split(is_blank).map(|mut word| {
        while let Some(rest) = word.strip_prefix(NO_BREAK_SPACE) {
            word = rest;
        }
        &word[..word.windows(2).position(|pair| pair == NO_BREAK_SPACE).unwrap_or(word.len())]
    });
    match words.find(|word| !word.is_empty()) {
        Some(word) => word.into(),
        None => format!("unnamed_{}", index + 1).into_bytes().into(),
    }
}

/// A title without the blanks around it, or the generated ID.
pub fn title(title: &[u8], index: u64) -> Cow<'_, [u8]> {
    let title = Title::of(title).text;
    match (title.iter().position(|byte| !is_blank(byte)), title.iter().rposition(|byte| !is_blank(byte))) {
        (Some(first), Some(last)) => title[first..=last].into(),
        _ => id(title, index),
    }
}

/// Appends text as one field of a line: tabs and other control bytes become spaces, and all else is kept.
pub fn push_field(out: &mut Vec<u8>, text: &[u8]) {
    out.extend(text.iter().map(|byte| if is_blank(byte) { b' ' } else { *byte }));
}

/// Appends a JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD.
pub fn push_json(out: &mut Vec<u8>, text: &[u8]) {
    serde_json::to_writer(out, &String::from_utf8_lossy(text)).expect("a vector takes any write");
}
