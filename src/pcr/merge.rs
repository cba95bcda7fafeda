//! Joins the parts of a sharded job.

use super::formats::{Format, Printer, RowKind};
use super::rows::Rows;
use super::sink::ProductSink;
use super::stored::{Frame, Plan};
use crate::error::Result;
use crate::locate::sites::{merge_frames, sum_counts};
use crate::pipeline::{Parts, Run, Sink, Task, decode};

pub fn merge(mut parts: Parts, format: Option<Format>, run: &Run) -> Result<()> {
    let (Plan { primers, printer }, _) = parts.plan()?;
    if !primers.0.is_sound() {
        return Err(parts.list[0].damaged());
    }
    let printer = Printer { format: format.unwrap_or(printer.format), ..printer };
    printer.check()?;
    let mut results = parts.results(Task::new("merge"), run)?;
    let rows = Rows { sink: &printer, primers: &primers, trims_primers: printer.trims_primers };
    printer.deliver(printer.head(), &mut results)?;
    let products = if printer.rows == RowKind::Pair {
        let sums = sum_counts(&mut parts, primers.pairs())?;
        rows.write_counts(&sums, &mut results)?;
        sums.iter().map(|(products, _)| products).sum()
    } else {
        merge_frames(&mut parts, &mut results, run, |text, record, bytes| {
            let frame = decode::<Frame>(bytes).filter(|frame| rows.suits(frame))?;
            Some(rows.add(text, &Frame { record, ..frame }))
        })?
    };
    rows.publish(results, products, run)
}
