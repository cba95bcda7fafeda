//! For each query, the lowest common ancestor of the taxa of its best hits.

use super::hit::{Context, Hit, Record};
use super::sink::{HitSink, Needs, Sources};
use super::text::{self, put};
use crate::error::{Error, Result};
use crate::input::Taxonomy;
use crate::input::title::Title;
use crate::pipeline::{Draft, Run, SecondPass, TextSink, counted, frame};
use serde::{Deserialize, Serialize};
use std::io::Write;

pub struct Lca;

#[derive(Serialize, Deserialize)]
enum Row {
    Query(Vec<u8>),
    /// The bit score, or the raw one where there are no statistics. A query's first hit is its best.
    Hit(f64, Vec<u32>),
}

impl TextSink for Lca {}

impl HitSink for Lca {
    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn second_pass(&self, sources: &Sources) -> Result<Option<SecondPass>> {
        let (taxonomy, within) = (sources.taxa.read_taxonomy("--outfmt lca", true)?, sources.lca_within);
        Ok(Some(Box::new(move |draft: &Draft, out: &mut dyn Write, run: &Run| {
            write(&taxonomy, within, draft, out, run)
        })))
    }

    fn query(&self, _: &Context, out: &mut Vec<u8>, query: &Record, _: u64) {
        out.extend(frame(&Row::Query(query.id().into())));
    }

    fn hit(&self, _: &Context, out: &mut Vec<u8>, hit: &Hit) {
        out.extend(frame(&Row::Hit(hit.bits.unwrap_or(hit.score.into()), Title::of(hit.subject.title).taxa())));
    }
}

fn write(taxonomy: &Taxonomy, within: f64, draft: &Draft, out: &mut dyn Write, run: &Run) -> Result<()> {
    let (mut query, mut best, mut ancestor, mut unplaced) = (None, None::<f64>, None, 0);
    let mut end_query = |query: Option<Vec<u8>>, ancestor: Option<u32>| {
        let Some(mut line) = query else { return Ok(()) };
        let rank = ancestor.and_then(|taxon| taxonomy.rank(taxon)).unwrap_or("no rank");
        put!(&mut line, "\t{}\t", ancestor.unwrap_or(0));
        text::push_field(&mut line, rank.as_bytes());
        line.push(b'\t');
        text::push_field(&mut line, ancestor.map_or(b"unclassified", |taxon| taxonomy.name(taxon).unwrap_or(b"N/A")));
        line.push(b'\n');
        out.write_all(&line).map_err(Error::writing)
    };
    draft.for_each(run, |row| {
        match row {
            Row::Query(id) => {
                best = None;
                end_query(query.replace(id), ancestor.take())?;
            }
            Row::Hit(score, taxa)
                if 100.0 * score >= (100.0 - within) * *best.get_or_insert(score) || Some(score) == best =>
            {
                unplaced += u64::from(taxa.iter().all(|&taxon| taxonomy.current(taxon).is_none()));
                ancestor = taxonomy.lowest_common_ancestor(ancestor.into_iter().chain(taxa));
            }
            Row::Hit(..) => {}
        }
        Ok(())
    })?;
    if unplaced > 0 {
        let hits = counted(unplaced, "hit");
        run.progress.warn(format_args!("left out {hits} with no taxon that the taxonomy knows; see --taxon-map"));
    }
    end_query(query, ancestor)
}
