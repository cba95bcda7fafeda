//! The database's records, for a sink that lists them before any hit. That takes a pass of its own.

use crate::error::Result;
use crate::input::{Files, Mark};
use crate::output::Record;
use crate::pipeline::Run;

pub fn for_each_record(database: &Files, run: &Run, take: &mut dyn FnMut(&Record) -> Result<()>) -> Result<()> {
    let mut stream = database.stream(Mark::default(), run.engine.threads)?;
    let (mut title, mut len) = (Vec::new(), 0);
    while let Some(parsed) = stream.next(&run.stop)? {
        let file = &database.paths()[parsed.start.file as usize];
        for (place, record) in parsed.records.iter().enumerate() {
            if place > 0 || !parsed.continues {
                (title, len) = (parsed.titles[record.title_range()].to_vec(), 0);
            }
            let (offset, residues) = (len as usize, &Vec::from_iter(parsed.codes(record.range())));
            let index = parsed.start.records + place as u64 - u64::from(parsed.continues);
            len += u64::from(record.len);
            if !residues.is_empty() {
                take(&Record { title: &title, index, file, len, residues, offset, frame: Default::default() })?;
            }
        }
    }
    Ok(())
}
