//! Makes rows for a sink of what a run found or a part holds.

use super::primers::Primers;
use super::sink::{Amplicon, ProductSink};
use super::stored::{Content, Frame};
use crate::bio::alphabet::CODES;
use crate::error::Result;
use crate::output::text;
use crate::pipeline::{Results, Run, counted};

pub struct Rows<'a, T> {
    pub sink: &'a dyn ProductSink<Item = T>,
    pub primers: &'a Primers,
    pub trims_primers: bool,
}

impl<T: Send> Rows<'_, T> {
    /// Gives the number of products that the row stands for.
    pub fn add(&self, out: &mut Vec<T>, frame: &Frame) -> u64 {
        let (record_id, pair) = (&*text::id(frame.id, frame.record), self.primers.pair(frame.pair as usize));
        match frame.content {
            Content::Product { primed, start, mismatches, ref letters } => {
                let trims_primers = self.trims_primers;
                self.sink
                    .product(out, &Amplicon { record_id, pair, primed, start, letters, mismatches, trims_primers });
                1
            }
            Content::Count(products) => {
                self.sink.count_in_record(out, record_id, &pair, products);
                products
            }
        }
    }

    /// Whether one that was read from a file can be printed.
    pub fn suits(&self, frame: &Frame) -> bool {
        let is_sound = match &frame.content {
            Content::Product { start, letters, .. } => {
                *start < 1 << 62 && letters.iter().all(|&code| usize::from(code) < CODES)
            }
            Content::Count(products) => *products < 1 << 48,
        };
        is_sound && (frame.pair as usize) < self.primers.pairs()
    }

    /// Takes each pair's numbers of products and of records.
    pub fn write_counts(&self, counts: &[(u64, u64)], results: &mut Results) -> Result<()> {
        counts.iter().enumerate().try_for_each(|(pair, &(products, records))| {
            let mut out = Vec::new();
            self.sink.count(&mut out, &self.primers.pair(pair), products, records);
            self.sink.deliver(out, results)
        })
    }

    pub fn publish(&self, results: Results, products: u64, run: &Run) -> Result<()> {
        let pairs = self.primers.pairs() as u64;
        run.stats.count("products", products);
        run.stats.count("pairs", pairs);
        results.publish(format_args!("{} of {}", counted(products, "product"), counted(pairs, "pair")))
    }
}
