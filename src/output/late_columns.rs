//! The columns that a table's second pass fills in: names from the taxonomy, and letters from the database.

use super::column::Column;
use super::letters::{Stretch, Wanted};
use super::sink::Sources;
use super::text;
use crate::bio::alphabet::decode;
use crate::error::{Error, Result};
use crate::input::{Files, Taxonomy};
use crate::pipeline::{Draft, Run, SecondPass, frame};
use serde::{Deserialize, Serialize};
use std::io::Write;

/// Text with gaps in it.
#[derive(Default, Serialize, Deserialize)]
pub struct Row {
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    /// Where each gap lies in the text, and its column's place in the table.
    pub gaps: Vec<(usize, usize)>,
    pub subject: Option<Stretch>,
    pub taxa: Vec<u32>,
}

impl Row {
    /// As a frame if the table has a second pass, and otherwise as it is.
    pub fn write(self, columns: &[Column], out: &mut Vec<u8>) {
        out.extend(if columns.iter().any(|column| column.is_late()) { frame(&self) } else { self.text });
    }
}

pub fn second_pass(columns: &[Column], is_json: bool, sources: &Sources) -> Result<Option<SecondPass>> {
    let naming = columns.iter().find(|column| column.is_late() && **column != Column::SubjectWhole);
    let taxonomy =
        naming.map(|column| sources.taxa.read_taxonomy(&format!("the column {}", column.name()), true)).transpose()?;
    let (columns, files) =
        (columns.to_vec(), sources.subjects.filter(|_| columns.contains(&Column::SubjectWhole)).cloned());
    Ok(columns.iter().any(|column| column.is_late()).then(|| {
        Box::new(move |draft: &Draft, out: &mut dyn Write, run: &Run| {
            fill(&columns, is_json, (taxonomy.as_deref(), files.as_ref()), draft, out, run)
        }) as _
    }))
}

fn fill(
    columns: &[Column],
    is_json: bool,
    (taxonomy, files): (Option<&Taxonomy>, Option<&Files>),
    draft: &Draft,
    out: &mut dyn Write,
    run: &Run,
) -> Result<()> {
    let fetch = |files| {
        let mut wanted = Wanted::default();
        draft.for_each(run, |row: Row| {
            row.subject.into_iter().for_each(|stretch| wanted.add(stretch));
            Ok(())
        })?;
        wanted.fetch(files, run)
    };
    let letters = files.map(fetch).transpose()?;
    let quote = &b"\""[..is_json.into()];
    draft.for_each(run, |row: Row| {
        let mut done = 0;
        for (at, place) in row.gaps {
            let mut text = row.text[std::mem::replace(&mut done, at)..at].to_vec();
            if let (Column::SubjectWhole, Some(letters), Some(stretch)) = (columns[place], &letters, row.subject) {
                out.write_all(&[&text, quote].concat()).map_err(Error::writing)?;
                letters.read(stretch, false, |codes| out.write_all(&Vec::from_iter(codes.into_iter().map(decode))))?;
                text = quote.into();
            } else if let Some(taxonomy) = taxonomy {
                (if is_json { text::push_json } else { text::push_field })(
                    &mut text,
                    &names(taxonomy, columns[place], &row.taxa),
                );
            }
            out.write_all(&text).map_err(Error::writing)?;
        }
        out.write_all(&row.text[done..]).map_err(Error::writing)
    })
}

/// Each once, with `;` between them.
fn names(taxonomy: &Taxonomy, column: Column, taxa: &[u32]) -> Vec<u8> {
    /// NCBI has had these words for the rank of Bacteria, Archaea, Eukaryota and Viruses.
    const TOP_RANKS: &[&str] = &["superkingdom", "domain", "acellular root"];
    let (ranks, most): (&[&str], _) = match column {
        Column::ScientificName => (&[], 1),
        Column::Superkingdom => (TOP_RANKS, 1),
        Column::Superkingdoms => (TOP_RANKS, usize::MAX),
        Column::Kingdoms => (&["kingdom"], usize::MAX),
        Column::Phyla => (&["phylum"], usize::MAX),
        _ => (&[], usize::MAX),
    };
    let named =
        |&taxon: &u32| taxonomy.name(if ranks.is_empty() { taxon } else { taxonomy.ancestor_of_rank(taxon, ranks)? });
    let mut seen = std::collections::HashSet::new();
    let names: Vec<_> = taxa.iter().take(most).filter_map(named).filter(|name| seen.insert(*name)).collect();
    if names.is_empty() { b"N/A".into() } else { names.join(&b';') }
}
