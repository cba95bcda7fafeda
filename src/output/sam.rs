//! SAM, with the subjects as references.

use super::hit::{Context, Hit, Record};
use super::number;
use super::sink::{HitSink, Needs, Records};
use super::text::put;
use crate::bio::alphabet::{SequenceType, decode};
use crate::bio::nucleotide::bases;
use crate::error::{Error, Result};
use crate::pairwise::Alignment;
use crate::pipeline::{Progress, TextSink, counted};
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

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

    fn check_queries(&self, queries: Records) -> Result<()> {
        let (mut seen, hashers) = (HashSet::new(), [RandomState::new(), RandomState::new()]);
        queries(&mut |query| {
            let name = query_name(query);
            // Hashes of 128 bits take less memory than millions of names.
            if seen.insert(hashers.each_ref().map(|hasher| hasher.hash_one(&name))) {
                return Ok(());
            }
            Err(clash("query", query, &name))
        })
    }

    fn references(&self, references: Records, progress: &Progress) -> Result<Vec<u8>> {
        let mut header = Header::new();
        references(&mut |part| header.add(part))?;
        header.finish(progress)
    }

    fn query(&self, context: &Context, out: &mut Vec<u8>, &query: &Record, hits: u64) {
        if hits == 0 {
            let alignment = Some(&Alignment::default());
            let unmapped = Hit {
                query,
                subject: query,
                score: 0,
                evalue: None,
                bits: None,
                alignment,
                is_primary: true,
                covered: None,
            };
            row(context, out, &unmapped);
        }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        row(context, out, hit);
    }
}

fn clash(kind: &str, record: &Record, name: &[u8]) -> Error {
    let (path, number, name) = (record.file.display(), record.index + 1, name.escape_ascii());
    Error::Input(format!("{path}, record {number}: another {kind} is named {name} too, which SAM forbids; rename one"))
}

/// Makes the header, one reference after another.
struct Header {
    text: Vec<u8>,
    /// The length and checksum of each name's sequence.
    known: HashMap<Vec<u8>, (u64, u32)>,
    /// The reference that more parts may follow.
    open: Option<Reference>,
    /// How many names had to change, and the first.
    renamed: (u64, String),
}

struct Reference {
    id: Vec<u8>,
    index: u64,
    file: PathBuf,
    len: u64,
    checksum: crc32fast::Hasher,
}

impl Header {
    fn new() -> Self {
        let (known, open, renamed) = Default::default();
        Self { text: b"@HD\tVN:1.6\tSO:unsorted\tGO:query\n".into(), known, open, renamed }
    }

    fn add(&mut self, part: &Record) -> Result<()> {
        if part.offset == 0 {
            self.close()?;
        }
        let open = self.open.get_or_insert_with(|| Reference {
            id: part.id().into(),
            index: part.index,
            file: part.file.into(),
            len: 0,
            checksum: Default::default(),
        });
        open.len = part.len;
        open.checksum.update(part.residues);
        Ok(())
    }

    /// A record may come again. Its name must not be another sequence's.
    fn close(&mut self) -> Result<()> {
        let Some(Reference { id, index, file, len, checksum }) = self.open.take() else { return Ok(()) };
        let record =
            Record { title: &id, index, file: &file, len, residues: &[], offset: 0, frame: Default::default() };
        let (name, sequence) = (reference_name(&record), (len, checksum.finalize()));
        if let Some(&known) = self.known.get(&name) {
            return if known == sequence { Ok(()) } else { Err(clash("sequence", &record, &name)) };
        }
        self.text.extend(b"@SQ\tSN:".iter().chain(&name));
        put!(&mut self.text, "\tLN:{len}");
        if name != id {
            put!(&mut self.text, "\tDS:{}", String::from_utf8_lossy(&id));
            if self.renamed.0 == 0 {
                self.renamed.1 = format!("{} is {}", String::from_utf8_lossy(&id), name.escape_ascii());
            }
            self.renamed.0 += 1;
        }
        self.text.push(b'\n');
        self.known.insert(name, sequence);
        Ok(())
    }

    fn finish(mut self, progress: &Progress) -> Result<Vec<u8>> {
        self.close()?;
        if let (count @ 1.., first) = self.renamed {
            let names = counted(count, "reference name");
            progress.warn(format_args!(
                "changed {names} that SAM forbids, so {first}; the header's DS fields have the old ones"
            ));
        }
        put!(&mut self.text, "@PG\tID:seqsweep\tPN:seqsweep\tVN:{}\n", env!("CARGO_PKG_VERSION"));
        Ok(self.text)
    }
}

fn query_name(query: &Record) -> Vec<u8> {
    let allowed = |&byte: &u8| if byte.is_ascii_graphic() && byte != b'@' { byte } else { b'_' };
    query.id().iter().take(LONGEST_QUERY_NAME).map(allowed).collect()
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
    out.extend(query_name(query));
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
    // Only the primary row holds the letters, and SAM's readers would turn U and every amino acid into other bases.
    let is_dna = context.sequence_type == SequenceType::Dna;
    let letters = query.residues.iter().map(|&code| decode(code));
    match hit.is_primary && is_dna {
        true => out.extend(letters.clone().map(|letter| match letter {
            b'U' => b'T',
            b'*' => b'N',
            other => other,
        })),
        false => out.push(b'*'),
    }
    put!(out, "\t*\tAS:i:{}", context.scheme.points(hit.score).floor());
    if is_mapped {
        // As samtools counts: a base that is wholly unknown equals none.
        let is_unknown = |code: u8| is_dna && matches!(bases(code), 0 | 15);
        let is_same = |(a, b): (u8, u8)| context.scheme.scoring.matrix.identical(a, b) && !is_unknown(a);
        put!(out, "\tNM:i:{}", hit.columns().filter(|&(a, b)| !a.zip(b).is_some_and(is_same)).count());
    }
    if hit.is_primary && !is_dna {
        out.extend(b"\tZS:Z:".iter().copied().chain(letters));
    }
    out.push(b'\n');
}
