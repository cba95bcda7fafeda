//! The subjects that parts hold. They stand in for the records of a database that has since been replaced.

use super::hit::Bundle;
use crate::error::Result;
use crate::output::Record;
use crate::pipeline::{Part, Parts};
use std::collections::BTreeMap;
use std::path::PathBuf;

const BUFFER: usize = 1 << 20;

/// In the database's order. `paths` are the names of its files.
pub fn for_each_subject(parts: &Parts, paths: &[PathBuf], take: &mut dyn FnMut(&Record) -> Result<()>) -> Result<()> {
    let mut subjects = BTreeMap::new();
    for known in &parts.list {
        let mut part = Part::open(known.path(), BUFFER)?;
        let _plan = part.read_bytes()?;
        while let Some(_queries) = part.read_bytes()? {
            loop {
                let hits = part.read::<Bundle>()?.unpack(usize::MAX, paths.len()).ok_or_else(|| part.damaged())?;
                if hits.is_empty() {
                    break;
                }
                for (_, hit) in hits {
                    let subject = || (hit.subject.title.clone(), hit.subject.file as usize, hit.subject_len);
                    subjects.entry(known.renumber(hit.subject.index)?).or_insert_with(subject);
                }
            }
        }
    }
    subjects.iter().try_for_each(|(&index, (title, file, len))| {
        take(&Record {
            title,
            index,
            file: &paths[*file],
            len: *len,
            residues: &[],
            offset: 0,
            frame: Default::default(),
        })
    })
}
