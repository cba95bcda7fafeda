//! Gives records their taxa from a map, and picks those that a job is to see.

use super::map::TaxonMap;
use super::taxonomy::Taxonomy;
use crate::input::title::{Entry, Title, TitleWriter};

/// The taxa that pass a filter.
pub struct Subtrees {
    passes: Vec<bool>,
    /// For a record with no taxon, or with one that the taxonomy lacks.
    passes_unknown: bool,
}

impl Subtrees {
    /// The taxa are current ones. Without any to include, all are included.
    pub fn new(taxonomy: &Taxonomy, included: &[u32], excluded: &[u32]) -> Self {
        let (inside, passes_unknown) = (taxonomy.subtrees(included), included.is_empty());
        let passes = inside.into_iter().zip(taxonomy.subtrees(excluded));
        Self { passes: passes.map(|(is_in, is_out)| (is_in || passes_unknown) && !is_out).collect(), passes_unknown }
    }

    fn pass_any(&self, taxa: &[u32]) -> bool {
        let passes = |&taxon: &u32| self.passes.get(taxon as usize).copied().unwrap_or(self.passes_unknown);
        if taxa.is_empty() { self.passes_unknown } else { taxa.iter().any(passes) }
    }
}

pub struct Selection {
    pub map: Option<TaxonMap>,
    pub subtrees: Option<Subtrees>,
}

/// Memory that one thread reuses from title to title.
#[derive(Default)]
pub struct Workspace {
    writer: TitleWriter,
    taxa: Vec<u32>,
}

impl Selection {
    /// The map wins over what the record says itself.
    fn taxa_of(&self, entry: Entry, taxa: &mut Vec<u32>) {
        taxa.clear();
        if let Some(map) = &self.map {
            map.look_up(entry.split().0, taxa);
            if taxa.is_empty() && !entry.long_id.is_empty() {
                map.look_up(entry.long_id, taxa);
            }
        }
        if taxa.is_empty() {
            taxa.extend(entry.taxa());
        }
    }

    pub fn knows_taxon(&self, title: &[u8]) -> bool {
        let mut taxa = Vec::new();
        Title::of(title).entries().any(|entry| {
            self.taxa_of(entry, &mut taxa);
            !taxa.is_empty()
        })
    }

    /// If the record passes, appends its title with the taxa noted. Like BLAST, it shows only those titles of a BLAST
    /// database's record that pass themselves.
    pub fn admit(&self, title: &[u8], out: &mut Vec<u8>, Workspace { writer, taxa }: &mut Workspace) -> bool {
        let (start, mut any_passes) = (out.len(), false);
        let mut entries = Title::of(title).entries().peekable();
        while let Some(entry) = entries.next() {
            self.taxa_of(entry, taxa);
            let passes = self.subtrees.as_ref().is_none_or(|subtrees| subtrees.pass_any(taxa));
            any_passes |= passes;
            if passes || (entry.long_id.is_empty() && (any_passes || entries.peek().is_some())) {
                writer.begin_entry(out, |out| out.extend_from_slice(entry.long_id), taxa);
                out.extend_from_slice(entry.text);
            }
        }
        writer.finish(out);
        out.truncate(if any_passes { out.len() } else { start });
        any_passes
    }

    /// Changes with anything that could change what it does.
    pub fn checksum(&self) -> [Option<u32>; 2] {
        let of_subtrees = |subtrees: &Subtrees| crc32fast::hash(bytemuck::cast_slice(&subtrees.passes));
        [self.map.as_ref().map(TaxonMap::checksum), self.subtrees.as_ref().map(of_subtrees)]
    }
}
