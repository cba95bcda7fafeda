//! The tree of NCBI's taxdump: `nodes.dmp`, `merged.dmp` and `names.dmp`.

use super::lines::for_each_line;
use crate::error::{Error, Result};
use crate::input::decompress::{decompress, read_error};
use crate::input::title::number;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Tables are indexed by taxon, and NCBI's are below four million.
const HIGHEST_TAXON: u32 = 1 << 26;
const DEEPEST: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Node {
    /// The taxon itself for the root, and 0 for a number that is not in use.
    parent: u32,
    rank: u16,
    /// It is another name for `parent`.
    is_merged: bool,
}

#[derive(Default)]
pub struct Taxonomy {
    nodes: Vec<Node>,
    ranks: Vec<String>,
    /// Where each taxon's scientific name lies in `text`. Empty unless names were asked for.
    names: Vec<(u32, u32)>,
    text: Vec<u8>,
}

fn entry<T: Clone + Default>(table: &mut Vec<T>, taxon: u32) -> &mut T {
    table.resize(table.len().max(taxon as usize + 1), T::default());
    &mut table[taxon as usize]
}

impl Taxonomy {
    /// `path` is a folder, or a tar archive that may be compressed.
    pub fn read(path: &Path, with_names: bool) -> Result<Self> {
        let wanted = &["nodes.dmp", "merged.dmp", "names.dmp"][..2 + usize::from(with_names)];
        let (mut taxonomy, mut found) = (Self::default(), Vec::new());
        let mut add = |name: &Path, reader: &mut dyn Read| {
            let Some(name) = wanted.iter().find(|wanted| name.ends_with(wanted)) else { return Ok(()) };
            found.push(*name);
            taxonomy.add(name, reader).map_err(|cause| match cause.kind() {
                io::ErrorKind::InvalidData => {
                    io::Error::other(Error::Input(format!("{}: {name}, {cause}", path.display())))
                }
                _ => cause,
            })
        };
        if path.is_dir() {
            for file in wanted.iter().map(|name| path.join(name)).filter(|file| file.exists()) {
                File::open(&file).and_then(|mut reader| add(&file, &mut reader)).map_err(read_error(&file))?;
            }
        } else {
            let file = File::open(path).map_err(Error::io("open", path))?;
            let read = || {
                let mut archive = tar::Archive::new(decompress(Box::new(file), path)?);
                for entry in archive.entries()? {
                    let advice = "it is no tar archive, or is cut short; give taxdump.tar.gz or its unpacked folder";
                    let mut entry = entry.map_err(|_| io::Error::other(advice))?;
                    let name = entry.path()?.into_owned();
                    add(&name, &mut entry)?;
                }
                // The archive's checksum is at its very end.
                io::copy(&mut archive.into_inner(), &mut io::sink())
            };
            read().map_err(read_error(path))?;
        }
        // Trees that other tools write in this format often have no merged taxa.
        match wanted.iter().find(|name| **name != "merged.dmp" && !found.contains(name)) {
            Some(name) => {
                Err(Error::Input(format!("{} has no {name}; --taxonomy takes NCBI's taxdump", path.display())))
            }
            None => taxonomy.check(path).map(|()| taxonomy),
        }
    }

    fn add(&mut self, file: &str, reader: impl Read) -> io::Result<()> {
        for_each_line(reader, |line, text| {
            let mut start = 0;
            let mut fields = memchr::memchr_iter(b'|', text)
                .map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii());
            let wrong = || io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is cut short or damaged"));
            let mut field = || fields.next().ok_or_else(wrong);
            let as_taxon = |field| number(field).filter(|taxon| (1..=HIGHEST_TAXON).contains(taxon)).ok_or_else(wrong);
            let (taxon, second) = (as_taxon(field()?)?, field()?);
            match file {
                "nodes.dmp" => {
                    let rank = field()?;
                    let known = self.ranks.iter().position(|known| known.as_bytes() == rank);
                    self.ranks.extend(known.is_none().then(|| String::from_utf8_lossy(rank).into()));
                    let rank = u8::try_from(known.unwrap_or(self.ranks.len() - 1)).map_err(|_| wrong())?.into();
                    *entry(&mut self.nodes, taxon) = Node { parent: as_taxon(second)?, rank, is_merged: false };
                }
                "merged.dmp" => {
                    let (parent, node) = (as_taxon(second)?, entry(&mut self.nodes, taxon));
                    *node = if node.parent == 0 { Node { parent, rank: 0, is_merged: true } } else { *node };
                }
                _ if field().and_then(|_| field())? == b"scientific name" => {
                    let start = u32::try_from(self.text.len()).map_err(|_| wrong())?;
                    self.text.extend_from_slice(second);
                    *entry(&mut self.names, taxon) = (start, second.len() as u32);
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// A parent that is missing shows a file that was cut short, and would silently cut off a subtree.
    fn check(&self, path: &Path) -> Result<()> {
        let is_orphan = |node: &&Node| node.parent != 0 && !node.is_merged && self.node(node.parent).is_none();
        match self.nodes.iter().find(is_orphan) {
            Some(Node { parent, .. }) => Err(Error::Input(format!(
                "{}: nodes.dmp has children of taxon {parent}, but not that taxon; download it again",
                path.display()
            ))),
            None => Ok(()),
        }
    }

    fn node(&self, taxon: u32) -> Option<Node> {
        self.nodes.get(taxon as usize).copied().filter(|node| node.parent != 0)
    }

    /// From the taxon up to the root, merged ones included. Empty for an unknown taxon.
    fn ancestry(&self, taxon: u32) -> impl Iterator<Item = (u32, Node)> {
        let with_node = |taxon| Some((taxon, self.node(taxon)?));
        let above = move |(taxon, node): &(u32, Node)| with_node(node.parent).filter(|_| node.parent != *taxon);
        std::iter::successors(with_node(taxon), above).take(DEEPEST)
    }

    fn lineage(&self, taxon: u32) -> impl Iterator<Item = u32> {
        self.ancestry(taxon).filter(|(_, node)| !node.is_merged).map(|(taxon, _)| taxon)
    }

    /// The number that a taxon has today, which differs if it was merged into another.
    pub fn current(&self, taxon: u32) -> Option<u32> {
        self.lineage(taxon).next()
    }

    /// For each taxon, whether it is one of these current ones or lies below one.
    pub fn subtrees(&self, roots: &[u32]) -> Vec<bool> {
        let mut is_inside = vec![None; self.nodes.len()];
        roots.iter().for_each(|&root| is_inside[root as usize] = Some(true));
        for taxon in 0..self.nodes.len() as u32 {
            let verdict = self.ancestry(taxon).find_map(|(above, _)| is_inside[above as usize]).unwrap_or(false);
            for (above, _) in self.ancestry(taxon) {
                if is_inside[above as usize].replace(verdict).is_some() {
                    break;
                }
            }
        }
        is_inside.into_iter().map(|verdict| verdict == Some(true)).collect()
    }

    /// Unknown taxa are passed over.
    pub fn lowest_common_ancestor(&self, taxa: impl IntoIterator<Item = u32>) -> Option<u32> {
        let mut known = taxa.into_iter().filter_map(|taxon| self.current(taxon));
        let first: Vec<_> = self.lineage(known.next()?).collect();
        let meeting = |taxon| self.lineage(taxon).find_map(|above| first.iter().position(|&own| own == above));
        known.try_fold(0, |highest, taxon| Some(meeting(taxon)?.max(highest))).map(|place| first[place])
    }

    pub fn rank(&self, taxon: u32) -> Option<&str> {
        Some(&self.ranks[usize::from(self.node(self.current(taxon)?)?.rank)])
    }

    pub fn name(&self, taxon: u32) -> Option<&[u8]> {
        let &(start, len) = self.names.get(self.current(taxon)? as usize).filter(|(_, len)| *len > 0)?;
        Some(&self.text[start as usize..][..len as usize])
    }

    pub fn ancestor_of_rank(&self, taxon: u32, ranks: &[&str]) -> Option<u32> {
        self.lineage(taxon).find(|&above| self.rank(above).is_some_and(|rank| ranks.contains(&rank)))
    }
}
