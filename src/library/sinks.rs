//! The sinks that make owned rows for the caller.

use super::rows::{Count, Hit, Match, Product, ProductCount, Strand};
use crate::error::{Error, Result};
use crate::locate::{MatchSink, Occurrence, Pattern, Tally};
use crate::output::{self, Context, HitSink, Needs, letter, text};
use crate::pcr::{Amplicon, Pair, ProductSink};
use crate::pipeline::{Results, Sink};
use crossbeam_channel::Sender;
use std::sync::{Mutex, PoisonError};

/// Rows that cross to the caller's thread together.
const ROWS_AT_ONCE: usize = 4096;

/// Sends its last rows when it is dropped.
pub struct RowSink<Row> {
    channel: Sender<Vec<Row>>,
    waiting: Mutex<Vec<Row>>,
}

impl<Row> RowSink<Row> {
    pub fn new(channel: Sender<Vec<Row>>) -> Self {
        Self { channel, waiting: Mutex::default() }
    }

    /// Passes rows on once `least` of them are waiting.
    pub fn send(&self, rows: Vec<Row>, least: usize) -> Result<()> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.extend(rows);
        if waiting.len() < least {
            Ok(())
        } else {
            self.channel.send(std::mem::take(&mut waiting)).map_err(|_| Error::Stopped)
        }
    }
}

impl<Row> Drop for RowSink<Row> {
    fn drop(&mut self) {
        let _ = self.send(Vec::new(), 1);
    }
}

impl<Row: Send> Sink for RowSink<Row> {
    type Item = Row;

    fn deliver(&self, rows: Vec<Row>, _: &mut Results) -> Result<()> {
        self.send(rows, ROWS_AT_ONCE)
    }
}

fn string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes);
    string(&bytes)
}

impl HitSink for RowSink<Hit> {
    fn needs(&self) -> Needs {
        Needs { alignment: true, statistics: true, raw_score: true, references: false }
    }

    fn hit(&self, context: &Context, out: &mut Vec<Hit>, hit: &output::Hit) {
        let (output::Hit { query, subject, .. }, counts) = (hit, context.counts(hit));
        let (in_query, in_subject) = (query.positions(&hit.path().query), subject.positions(&hit.path().subject));
        out.push(Hit {
            query_id: string(&query.id()),
            query_index: query.index,
            query_len: query.len,
            query_start: in_query.0 as u64,
            query_end: in_query.1 as u64,
            query_frame: context.frame_number(query) as i8,
            subject_id: string(&subject.id()),
            subject_title: written(|out| text::push_field(out, &text::title(subject.title, subject.index))),
            subject_index: subject.index,
            subject_len: subject.len,
            subject_start: in_subject.0 as u64,
            subject_end: in_subject.1 as u64,
            subject_frame: context.frame_number(subject) as i8,
            score: hit.score.into(),
            evalue: hit.evalue,
            bit_score: hit.bits,
            length: counts.columns as u64,
            identical: counts.identical as u64,
            mismatches: counts.mismatched as u64,
            gap_opens: counts.gap_opens as u64,
            cigar: written(|out| hit.push_cigar(out)),
            query_letters: hit.columns().map(|(code, _)| char::from(letter(code))).collect(),
            subject_letters: hit.columns().map(|(_, code)| char::from(letter(code))).collect(),
        });
    }
}

impl MatchSink for RowSink<Match> {
    fn occurrence(&self, out: &mut Vec<Match>, found: &Occurrence) {
        let letters = |codes| written(|out| found.push_letters(out, codes));
        out.push(Match {
            record_id: string(found.record_id),
            pattern_name: string(found.pattern.name),
            pattern: string(&found.pattern.text),
            strand: if found.minus { Strand::Minus } else { Strand::Plus },
            start: found.start + 1,
            end: found.end(),
            matched: letters(found.matched),
            mismatches: found.mismatches.into(),
            cigar: string(&found.cigar()),
            before: letters(found.flanks[0]),
            after: letters(found.flanks[1]),
        });
    }
}

impl MatchSink for RowSink<Count> {
    fn count(&self, out: &mut Vec<Count>, pattern: &Pattern, tally: &Tally) {
        let (matches, records, by_mismatches) = (tally.matches, tally.records, tally.by_mismatches.clone());
        out.push(Count {
            pattern_name: string(pattern.name),
            pattern: string(&pattern.text),
            matches,
            records,
            by_mismatches,
        });
    }
}

impl ProductSink for RowSink<Product> {
    fn product(&self, out: &mut Vec<Product>, product: &Amplicon) {
        let [forward_mismatches, reverse_mismatches] = product.mismatches().map(u32::from);
        out.push(Product {
            record_id: string(product.record_id),
            pair_name: string(product.pair.name),
            strand: if product.is_minus() { Strand::Minus } else { Strand::Plus },
            start: product.start + 1,
            end: product.end(),
            forward_mismatches,
            reverse_mismatches,
            primers: product.primers(),
            sequence: written(|out| product.push_letters(out)),
        });
    }
}

impl ProductSink for RowSink<ProductCount> {
    fn count(&self, out: &mut Vec<ProductCount>, pair: &Pair, products: u64, records: u64) {
        out.push(product_count(pair, products, records));
    }

    fn count_in_record(&self, out: &mut Vec<ProductCount>, record_id: &[u8], pair: &Pair, products: u64) {
        out.push(ProductCount { record_id: Some(string(record_id)), ..product_count(pair, products, 1) });
    }
}

fn product_count(pair: &Pair, products: u64, records: u64) -> ProductCount {
    let [pair_name, forward, reverse] = [pair.name, pair.forward, pair.reverse].map(string);
    ProductCount { pair_name, forward, reverse, products, records, record_id: None }
}
