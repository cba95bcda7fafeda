//! SAM's header, which lists the database's records before any hit, and so takes a pass of its own.

use crate::error::{Error, Result};
use crate::input::{Files, Mark};
use crate::output::{Record, sam};
use crate::pipeline::Run;

pub fn sam_header(database: &Files, run: &Run) -> Result<Vec<u8>> {
    let (mut header, mut stream) = (sam::Header::new(), database.stream(Mark::default(), run.settings.threads)?);
    let (mut title, mut len) = (Vec::new(), 0);
    while let Some(parsed) = stream.next(&run.stop)? {
        let file = &database.paths()[parsed.start.file as usize];
        for (place, record) in parsed.records.iter().enumerate() {
            if place > 0 || !parsed.continues {
                (title, len) = (parsed.titles[record.title_range()].to_vec(), 0);
            }
            len += u64::from(record.len);
            if len == 0 || (parsed.unfinished && place + 1 == parsed.records.len()) {
                continue;
            }
            let index = parsed.start.records + place as u64 - u64::from(parsed.continues);
            let reference =
                Record { title: &title, index, file, len, residues: &[], offset: 0, reading: Default::default() };
            header.add(&reference).map_err(Error::Input)?;
        }
    }
    Ok(header.finish())
}
