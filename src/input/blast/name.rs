//! From what a user types to the alias or the volume that it means.

use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The endings of a database's files, after the letter for its type. It cannot do without those in the first list.
const ESSENTIAL: [&str; 4] = ["al", "in", "hr", "sq"];
const OTHERS: &str = "db ot tf to os og ni nd si sd pi pd hi hd js aa ab ac xm";

/// An alias or a volume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The path of its files without their endings.
    pub stem: PathBuf,
    pub sequence_type: SequenceType,
}

impl Name {
    /// `ending` is one such as `in`.
    pub fn file(&self, ending: &str) -> PathBuf {
        let mut path = self.stem.clone().into_os_string();
        path.push(if self.sequence_type == SequenceType::Protein { ".p" } else { ".n" });
        path.push(ending);
        path.into()
    }

    pub fn exists(&self) -> bool {
        ESSENTIAL.iter().any(|ending| self.file(ending).exists())
    }

    /// For `nr.07`, the alias `nr`.
    pub fn whole(&self) -> Option<Self> {
        let number = self.stem.extension()?.as_encoded_bytes();
        let is_numbered = number.len() >= 2 && number.iter().all(u8::is_ascii_digit);
        is_numbered.then(|| Self { stem: self.stem.with_extension(""), ..*self })
    }
}

/// Where BLAST looks for a name: here, and then in the folders of `BLASTDB`.
pub fn places(name: &Path) -> Vec<PathBuf> {
    let folders = std::env::var_os("BLASTDB").unwrap_or_default();
    [name.into()].into_iter().chain(std::env::split_paths(&folders).map(|folder| folder.join(name))).collect()
}

/// None unless `path` means BLAST databases. A file of any other kind wins over a database that was made beside it.
pub fn find(path: &Path) -> Result<Vec<Name>> {
    if path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_dir()) {
        return Ok(Vec::from_iter(of_file(path)));
    }
    if let Some(name) = of_stem(path)? {
        return Ok(vec![name]);
    }
    // BLAST takes several names in one argument.
    let words = path.to_str().unwrap_or_default().split_whitespace().map(|word| of_stem(Path::new(word)));
    Ok(words.collect::<Result<Option<_>>>()?.unwrap_or_default())
}

fn of_stem(path: &Path) -> Result<Option<Name>> {
    for stem in places(path) {
        let [protein, dna] =
            [SequenceType::Protein, SequenceType::Dna].map(|sequence_type| Name { stem: stem.clone(), sequence_type });
        match (protein.exists(), dna.exists()) {
            (false, false) => {}
            (true, false) => return Ok(Some(protein)),
            (false, true) => return Ok(Some(dna)),
            (true, true) => {
                let file = |name: &Name| name.file(if name.file("al").exists() { "al" } else { "in" });
                let (protein, dna) = (file(&protein), file(&dna));
                return Err(Error::Usage(format!(
                    "{} names a BLAST database of proteins and one of DNA; give {} or {}",
                    path.display(),
                    protein.display(),
                    dna.display()
                )));
            }
        }
    }
    Ok(None)
}

fn of_file(path: &Path) -> Option<Name> {
    let (sequence_type, ending) = match path.extension()?.to_str()?.trim_end_matches("-lock").split_at_checked(1)? {
        ("p", ending) => (SequenceType::Protein, ending),
        ("n", ending) => (SequenceType::Dna, ending),
        _ => return None,
    };
    let name = Name { stem: path.with_extension(""), sequence_type };
    let is_known = ESSENTIAL.into_iter().chain(OTHERS.split(' ')).any(|known| known == ending);
    let is_fasta = || {
        let mut start = [0];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b">"
    };
    if !is_known || !path.is_file() || !name.exists() || is_fasta() {
        return None;
    }
    // A volume's file stands for the database that the volume belongs to.
    Some(name.whole().filter(|whole| whole.file("al").exists()).unwrap_or(name))
}
