//! SAM, with the subjects as references.

use super::hit::{Context, Hit, Record};
use super::number;
use super::sink::{HitSink, Needs, References};
use super::text::put;
use crate::bio::alphabet::{SequenceType, decode};
use crate::error::{Error, Result};
use crate::pairwise::Alignment;
use crate::pipeline::TextSink;
use std::collections::HashMap;

const LONGEST_QUERY_NAME: usize = 254;
const UNMAPPED: u16 = 4;
const REVERSE: u16 = 16;
const SECONDARY: u16 = 256;

pub struct Sam;

impl TextSink for Sam {}

impl HitSink for Sam {
    fn needs(&self) -> Needs {
        Needs { alignment: true, statistics: false, raw_score: true, references: true }
    }

    fn references(&self, references: References) -> Result<Vec<u8>> {
        let mut header = Header::new();
        references(&mut |reference| header.add(reference).map_err(Error::Input))?;
        Ok(header.finish())
    }

    fn query(&self, context: &Context, out: &mut Vec<u8>, &query: &Record, hits: u64) {
        if hits == 0 {
            let alignment = Some(&Alignment::default());
            let unmapped =
                Hit { query, subject: query, score: 0, evalue: None, bits: None, alignment, is_primary: true };
            row(context, out, &unmapped);
        }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        row(context, out, hit);
    }
}

/// Makes the header, one reference after another.
struct Header {
    text: Vec<u8>,
    /// The length and checksum of each name's sequence.
    known: HashMap<Vec<u8>, (u64, u32)>,
}

impl Header {
    fn new() -> Self {
        Self { text: b"@HD\tVN:1.6\tSO:unsorted\tGO:query\n".into(), known: HashMap::new() }
    }

    /// A record may come again. Its name must not be another sequence's.
    fn add(&mut self, reference: &Record) -> Result<(), String> {
        let (name, sequence) = (reference_name(reference), (reference.len, crc32fast::hash(reference.residues)));
        match self.known.get(&name) {
            Some(&known) if known == sequence => {}
            Some(_) => {
                let (path, number, name) = (reference.file.display(), reference.index + 1, name.escape_ascii());
                return Err(format!(
                    "{path}, record {number}: another sequence is named {name} too, which SAM forbids; rename one"
                ));
            }
            None => {
                self.text.extend(b"@SQ\tSN:".iter().chain(&name));
                put!(&mut self.text, "\tLN:{}\n", reference.len);
                self.known.insert(name, sequence);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Vec<u8> {
        put!(&mut self.text, "@PG\tID:seqsweep\tPN:seqsweep\tVN:{}\n", env!("CARGO_PKG_VERSION"));
        self.text
    }
}

/// Bytes that SAM does not allow in a name become `_`.
fn reference_name(reference: &Record) -> Vec<u8> {
    let is_allowed = |at: usize, byte: u8| {
        byte.is_ascii_graphic() && !br#"\,"'`()[]{}<>"#.contains(&byte) && (at > 0 || !b"*=".contains(&byte))
    };
    reference.id().iter().enumerate().map(|(at, &byte)| if is_allowed(at, byte) { byte } else { b'_' }).collect()
}

fn row(context: &Context, out: &mut Vec<u8>, hit: &Hit) {
    let (path, query) = (hit.path(), &hit.query);
    let allowed = |&byte: &u8| if byte.is_ascii_graphic() && byte != b'@' { byte } else { b'_' };
    out.extend(query.id().iter().take(LONGEST_QUERY_NAME).map(allowed));
    let is_mapped = !path.query.is_empty() && !path.subject.is_empty();
    put!(
        out,
        "\t{}\t",
        if hit.is_primary { 0 } else { SECONDARY }
            | if is_mapped { 0 } else { UNMAPPED }
            | if query.frame.reverse { REVERSE } else { 0 }
    );
    if is_mapped {
        out.extend(reference_name(&hit.subject));
        put!(out, "\t{}\t255\t", path.subject.start + 1);
        let clip = |out: &mut Vec<u8>, len: usize| {
            if len > 0 {
                number::integer(out, len);
                out.push(b'S');
            }
        };
        clip(out, path.query.start);
        hit.push_cigar(out);
        clip(out, query.residues.len() - path.query.end);
    } else {
        put!(out, "*\t0\t0\t*");
    }
    put!(out, "\t*\t0\t0\t");
    // SAM has no `*` among residues, and its readers turn U into N.
    out.extend(query.residues.iter().map(|&code| match (decode(code), context.sequence_type) {
        (b'U', SequenceType::Dna) => b'T',
        (b'*', _) => b'X',
        (letter, _) => letter,
    }));
    put!(out, "\t*\tAS:i:{}", hit.score);
    if is_mapped {
        let counts = context.counts(hit);
        put!(out, "\tNM:i:{}", counts.columns - counts.identical);
    }
    out.push(b'\n');
}
