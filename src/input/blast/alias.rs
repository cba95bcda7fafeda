//! Follows alias files down to their volumes.

use super::mask::{Mask, read_ids, read_numbers, read_oid_bits};
use super::name::{Name, places};
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LARGEST_ALIAS: u64 = 16 << 20;
const LARGEST_LIST: u64 = 4 << 30;
/// Aliases that list each other many times over would otherwise take for ever.
const MOST_NAMES: usize = 100_000;
const DEEPEST: usize = 64;

/// The masks of the aliases that lead to a volume. A title must pass them all. Each comes with the number of records in
/// its alias's earlier volumes.
pub type Route = Vec<(Arc<Mask>, usize)>;

#[derive(Default)]
pub struct Listing {
    /// Each once, in the order of the aliases, with all routes to it.
    pub volumes: Vec<(Name, Vec<Route>)>,
    /// The aliases and their lists.
    pub files: Vec<PathBuf>,
    /// Among `volumes`, by the real path of the index.
    places: HashMap<PathBuf, usize>,
    names: usize,
}

impl Listing {
    /// `above` has the aliases that led here.
    pub fn add(&mut self, name: &Name, route: &Route, above: &[PathBuf]) -> Result<()> {
        self.names += 1;
        if self.names > MOST_NAMES || above.len() > DEEPEST {
            return Err(Error::Input(format!("{} leads to too many other aliases", above[0].display())));
        }
        let index = name.file("in");
        match name.file("al").canonicalize() {
            // An alias may have the name of the volume that it masks.
            Ok(alias) if !above.contains(&alias) => self.add_alias(name, route, &[above, &[alias]].concat()),
            Ok(alias) if !index.exists() => Err(Error::Input(format!("{} lists itself", alias.display()))),
            _ => {
                let place = *self.places.entry(index.canonicalize().unwrap_or(index)).or_insert(self.volumes.len());
                self.volumes.extend((place == self.volumes.len()).then(|| (name.clone(), Vec::new())));
                self.volumes[place].1.push(route.clone());
                Ok(())
            }
        }
    }

    fn read(&mut self, path: &Path, most: u64) -> Result<Vec<u8>> {
        let (file, mut bytes) = (File::open(path).map_err(Error::io("open", path))?, Vec::new());
        if file.take(most + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))? as u64 > most {
            return Err(Error::Input(format!("{} is over the limit of {} MiB", path.display(), most >> 20)));
        }
        self.files.push(path.into());
        Ok(bytes)
    }

    fn add_alias(&mut self, name: &Name, route: &Route, above: &[PathBuf]) -> Result<()> {
        let path = name.file("al");
        let text = String::from_utf8_lossy(&self.read(&path, LARGEST_ALIAS)?).into_owned();
        let (folder, mut mask, mut listed, mut masks) = (path.with_file_name(""), Mask::default(), Vec::new(), false);
        for line in text.trim_start_matches('\u{feff}').split(['\r', '\n']) {
            let Some((key, value)) = line.trim().split_once([' ', '\t']) else { continue };
            let wrong = || Error::Input(format!("{}: {key} cannot be {:.100}", path.display(), value.trim()));
            let number = || value.trim().parse().map(Some).map_err(|_| wrong());
            let list = folder.join(value.trim().trim_matches('"'));
            let damaged = || Error::Input(format!("{}, the {key} of {}, is damaged", list.display(), path.display()));
            match key {
                "FIRST_OID" => mask.first_oid = number()?,
                "LAST_OID" => mask.last_oid = number()?,
                "MEMB_BIT" => mask.membership = number()?,
                "OIDLIST" => mask.oid_bits = Some(read_oid_bits(&self.read(&list, LARGEST_LIST)?).ok_or_else(damaged)?),
                "GILIST" => mask.gis = Some(read_numbers(&self.read(&list, LARGEST_LIST)?).ok_or_else(damaged)?),
                "TAXIDLIST" => mask.taxa = Some(read_numbers(&self.read(&list, LARGEST_LIST)?).ok_or_else(damaged)?),
                "SEQIDLIST" => mask.ids = Some(read_ids(&self.read(&list, LARGEST_LIST)?).ok_or_else(damaged)?),
                "TILIST" | "VDBLIST" => {
                    return Err(Error::Input(format!("{} has {key}, which is not supported", path.display())));
                }
                _ => {
                    listed.extend(if key == "DBLIST" { words(value) } else { Vec::new() });
                    continue;
                }
            }
            masks = true;
        }
        if listed.is_empty() {
            return Err(Error::Input(format!("{} is no alias file of BLAST: it has no DBLIST", path.display())));
        }
        let route = route.iter().cloned().chain(masks.then(|| (Arc::new(mask), 0))).collect();
        for word in listed {
            let at = |stem| Name { stem, ..*name };
            let found = [folder.join(word)].into_iter().chain(places(Path::new(word))).map(at).find(Name::exists);
            let missing = || {
                let volume = at(folder.join(word)).file("in");
                Error::Input(format!(
                    "{} is missing, and {} lists it; download it again",
                    volume.display(),
                    path.display()
                ))
            };
            self.add(&found.ok_or_else(missing)?, &route, above)?;
        }
        Ok(())
    }
}

/// Quotes keep blanks in a word.
fn words(text: &str) -> Vec<&str> {
    let stretches = text.split('"').enumerate();
    stretches
        .flat_map(|(place, text)| if place % 2 == 0 { text.split_whitespace().collect() } else { vec![text] })
        .collect()
}
