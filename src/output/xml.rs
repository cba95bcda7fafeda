//! BLAST's format 5. Its elements nest and are numbered, which a second pass sees to.

use super::hit::{Context, Hit, Record, letter};
use super::sink::{HitSink, Needs, Sources};
use super::text::{self, put};
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::pipeline::{Draft, Run, SecondPass, TextSink, frame};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::fmt::Display;
use std::io::Write;

const PROLOGUE: &str = r#"<?xml version="1.0"?>
<!DOCTYPE BlastOutput PUBLIC "-//NCBI//NCBI BlastOutput/EN" "http://www.ncbi.nlm.nih.gov/dtd/NCBI_BlastOutput.dtd">
<BlastOutput>
"#;

pub struct Xml;

#[derive(Serialize, Deserialize)]
enum Row {
    Head {
        program: String,
        database: String,
        matrix: String,
        gaps: [i32; 2],
    },
    Query {
        title: String,
        len: u64,
    },
    /// The elements that follow `Hit_num`, and those that follow `Hsp_num`.
    Hsp {
        record: u64,
        subject: ByteBuf,
        hsp: ByteBuf,
    },
}

fn escaped(bytes: &[u8]) -> String {
    let text =
        String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A line for each, named `PARENT_NAME`.
fn elements(out: &mut Vec<u8>, indent: usize, parent: &str, members: &[(&str, &dyn Display)]) {
    members.iter().for_each(|(name, value)| put!(out, "{:indent$}<{parent}_{name}>{value}</{parent}_{name}>\n", ""));
}

impl TextSink for Xml {}

impl HitSink for Xml {
    fn needs(&self) -> Needs {
        Needs { alignment: true, statistics: true, raw_score: true, references: false }
    }

    fn second_pass(&self, &Sources { evalue, .. }: &Sources) -> Result<Option<SecondPass>> {
        Ok(Some(Box::new(move |draft: &Draft, out: &mut dyn Write, run: &Run| write(evalue, draft, out, run))))
    }

    fn head(&self, context: &Context, out: &mut Vec<u8>) {
        let (mut database, scoring) = (Vec::new(), &context.scheme.scoring);
        context.push_database(&mut database);
        out.extend(frame(&Row::Head {
            program: context.program().into(),
            database: escaped(database.trim_ascii()),
            matrix: escaped(context.scheme.name.as_bytes()),
            gaps: [scoring.gap_open, scoring.gap_extend],
        }));
    }

    fn query(&self, _: &Context, out: &mut Vec<u8>, query: &Record, _: u64) {
        out.extend(frame(&Row::Query { title: escaped(&text::title(query.title, query.index)), len: query.len }));
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        let (Hit { query, subject: record, .. }, counts) = (hit, context.counts(hit));
        let (mut subject, mut hsp) = (Vec::new(), Vec::new());
        let description = Some(record.description()).filter(|text| !text.is_empty()).unwrap_or(b"No definition line");
        let [id, description, accession] = [&record.long_id(), description, &record.accession()].map(escaped);
        elements(
            &mut subject,
            2,
            "Hit",
            &[("id", &id), ("def", &description), ("accession", &accession), ("len", &record.len)],
        );
        // Only between DNA sequences does BLAST put the higher position first.
        let [in_query, in_subject] =
            [query.positions(&hit.path().query), record.positions(&hit.path().subject)].map(|(from, to)| {
                if context.sequence_type == SequenceType::Dna { (from, to) } else { (from.min(to), from.max(to)) }
            });
        let members: [(&str, &dyn Display); _] = [
            ("bit-score", &format!("{:.4}", hit.bits.unwrap_or(f64::NAN))),
            ("score", &context.scheme.points(hit.score)),
            ("evalue", &format!("{:.5e}", hit.evalue.unwrap_or(f64::NAN))),
            ("query-from", &in_query.0),
            ("query-to", &in_query.1),
            ("hit-from", &in_subject.0),
            ("hit-to", &in_subject.1),
            ("query-frame", &context.frame_number(query)),
            ("hit-frame", &context.frame_number(record)),
            ("identity", &counts.identical),
            ("positive", &counts.positive),
            ("gaps", &counts.gap_columns),
            ("align-len", &counts.columns),
            ("qseq", &String::from_iter(hit.columns().map(|(code, _)| char::from(letter(code))))),
            ("hseq", &String::from_iter(hit.columns().map(|(_, code)| char::from(letter(code))))),
            ("midline", &String::from_iter(context.midline(hit).map(char::from))),
        ];
        elements(&mut hsp, 6, "Hsp", &members);
        out.extend(frame(&Row::Hsp { record: record.index, subject: subject.into(), hsp: hsp.into() }));
    }
}

/// How far the nesting has got.
#[derive(Default)]
struct Open {
    head: Option<Row>,
    queries: u64,
    hits: u64,
    /// The last hit's record, and the number of its HSPs.
    hit: Option<(u64, u64)>,
}

impl Open {
    fn close_hit(&mut self, out: &mut Vec<u8>) {
        if self.hit.take().is_some() {
            put!(out, "  </Hit_hsps>\n</Hit>\n");
        }
    }

    fn close_query(&mut self, out: &mut Vec<u8>) {
        self.close_hit(out);
        if self.queries > 0 {
            let message = if self.hits == 0 { "  <Iteration_message>No hits found</Iteration_message>\n" } else { "" };
            put!(out, "</Iteration_hits>\n{message}</Iteration>\n");
        }
    }

    fn add(&mut self, row: Row, evalue: f64, out: &mut Vec<u8>) {
        match row {
            Row::Head { .. } => self.head = Some(row),
            Row::Query { title, len } => {
                self.close_query(out);
                (self.queries, self.hits) = (self.queries + 1, 0);
                let query: [(&str, &dyn Display); _] =
                    [("query-ID", &format!("Query_{}", self.queries)), ("query-def", &title), ("query-len", &len)];
                if let Some(Row::Head { program, database, matrix, gaps }) = self.head.take() {
                    let (name, version) = (program.to_lowercase(), format!("{program} {}", env!("CARGO_PKG_VERSION")));
                    put!(out, "{PROLOGUE}");
                    elements(
                        out,
                        2,
                        "BlastOutput",
                        &[("program", &name), ("version", &version), ("reference", &"seqsweep"), ("db", &database)],
                    );
                    elements(out, 2, "BlastOutput", &query);
                    put!(out, "  <BlastOutput_param>\n    <Parameters>\n");
                    elements(
                        out,
                        6,
                        "Parameters",
                        &[("matrix", &matrix), ("expect", &evalue), ("gap-open", &gaps[0]), ("gap-extend", &gaps[1])],
                    );
                    put!(out, "    </Parameters>\n  </BlastOutput_param>\n<BlastOutput_iterations>\n");
                }
                put!(out, "<Iteration>\n");
                elements(out, 2, "Iteration", &[("iter-num", &self.queries)]);
                elements(out, 2, "Iteration", &query);
                put!(out, "<Iteration_hits>\n");
            }
            Row::Hsp { record, subject, hsp } => {
                if self.hit.is_none_or(|(open, _)| open != record) {
                    self.close_hit(out);
                    self.hits += 1;
                    put!(out, "<Hit>\n  <Hit_num>{}</Hit_num>\n", self.hits);
                    out.extend(subject.iter().chain(b"  <Hit_hsps>\n"));
                }
                let (_, hsps) = self.hit.get_or_insert((record, 0));
                *hsps += 1;
                put!(out, "    <Hsp>\n      <Hsp_num>{hsps}</Hsp_num>\n");
                out.extend(hsp.iter().chain(b"    </Hsp>\n"));
            }
        }
    }
}

fn write(evalue: f64, draft: &Draft, out: &mut dyn Write, run: &Run) -> Result<()> {
    let (mut open, mut text) = (Open::default(), Vec::new());
    draft.for_each(run, |row| {
        open.add(row, evalue, &mut text);
        out.write_all(&std::mem::take(&mut text)).map_err(Error::writing)
    })?;
    open.close_query(&mut text);
    if open.queries > 0 {
        put!(&mut text, "</BlastOutput_iterations>\n</BlastOutput>\n");
    }
    out.write_all(&text).map_err(Error::writing)
}
