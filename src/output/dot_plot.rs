//! `search --plot`: each hit as a line, with the queries end to end down the side and the subjects along the top.

use super::hit::{Context, Hit, Record};
use super::sink::{HitSink, Needs, Records, Sources};
use super::svg::{SIDE, Svg, label, ticks};
use super::text::put;
use crate::error::{Error, Result};
use crate::pipeline::{Destination, Progress, Results, SecondPass, Sink, counted};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

/// Only the best so many are drawn.
const MOST_LINES: usize = 50_000;
/// A record that takes less of a side has no room for its name.
const LEAST_NAMED: f64 = 12.0;
/// For hits on the same strand, and on opposite ones.
const COLOURS: [&str; 2] = ["#1f77b4", "#d62728"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    score: Reverse<i32>,
    /// In the query, and in the subject.
    stretches: [Stretch; 2],
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    record: u64,
    positions: (usize, usize),
    record_len: u64,
    label: String,
}

/// Passes everything on to another sink.
struct Plotting<'a, T> {
    sink: &'a dyn HitSink<Item = T>,
    /// And how many there were.
    lines: Mutex<(BTreeSet<Line>, u64)>,
}

/// Runs the job with a sink that also draws its hits, if there is a path to draw them to.
pub fn with_dot_plot<T: Send>(
    path: Option<&Path>,
    sink: &dyn HitSink<Item = T>,
    job: impl FnOnce(&dyn HitSink<Item = T>) -> Result<()>,
) -> Result<()> {
    let Some(path) = path else { return job(sink) };
    if path == Path::new("-") {
        return Err(Error::Usage("--plot needs the name of a file".into()));
    }
    let (mut file, plotting) = (Destination::open(Some(path))?, Plotting { sink, lines: Mutex::default() });
    job(&plotting)?;
    let (lines, hits) = plotting.lines.into_inner().expect("no panic under this lock");
    file.write_all(&draw(&lines, hits)).map_err(Error::io("write", path))?;
    file.publish()
}

impl<T: Send> Sink for Plotting<'_, T> {
    type Item = T;

    fn deliver(&self, items: Vec<T>, results: &mut Results) -> Result<()> {
        self.sink.deliver(items, results)
    }
}

impl<T: Send> HitSink for Plotting<'_, T> {
    fn needs(&self) -> Needs {
        Needs { alignment: true, ..self.sink.needs() }
    }

    fn check_queries(&self, queries: Records) -> Result<()> {
        self.sink.check_queries(queries)
    }

    fn references(&self, references: Records, progress: &Progress) -> Result<Vec<T>> {
        self.sink.references(references, progress)
    }

    fn reads_subjects_again(&self) -> bool {
        self.sink.reads_subjects_again()
    }

    fn second_pass(&self, sources: &Sources) -> Result<Option<SecondPass>> {
        self.sink.second_pass(sources)
    }

    fn head(&self, context: &Context, out: &mut Vec<T>) {
        self.sink.head(context, out);
    }

    fn query(&self, context: &Context, out: &mut Vec<T>, query: &Record, hits: u64) {
        self.sink.query(context, out, query, hits);
    }

    fn hit(&self, context: &Context, out: &mut Vec<T>, hit: &Hit) {
        self.sink.hit(context, out, hit);
        let stretches =
            [(&hit.query, &hit.path().query), (&hit.subject, &hit.path().subject)].map(|(record, range)| {
                let label = label(record.title, record.index);
                Stretch { record: record.index, positions: record.positions(range), record_len: record.len, label }
            });
        let (lines, hits) = &mut *self.lines.lock().expect("no panic under this lock");
        lines.insert(Line { score: Reverse(hit.score), stretches });
        *hits += 1;
        if lines.len() > MOST_LINES {
            lines.pop_last();
        }
    }

    fn tail(&self, out: &mut Vec<T>, queries: u64) {
        self.sink.tail(out, queries);
    }
}

fn draw(lines: &BTreeSet<Line>, hits: u64) -> Vec<u8> {
    let best = if hits > MOST_LINES as u64 { format!("The best {MOST_LINES} of ") } else { String::new() };
    let mut svg =
        Svg::new(&format!("{best}{}: blue on the same strand, red on the other", counted(hits, "hit")), 190.0);
    let axes = [0, 1].map(|side| draw_axis(&mut svg, lines.iter().map(|line| &line.stretches[side]), side == 0));
    for (is_opposite, colour) in [false, true].into_iter().zip(COLOURS) {
        put!(&mut svg.0, r#"<path fill="none" stroke="{colour}" stroke-width="1.5" stroke-linecap="round" d=""#);
        for Line { stretches, .. } in lines {
            let [rows, columns] = [0, 1].map(|side| {
                let ((starts, scale), Stretch { record, positions: (first, last), .. }) =
                    (&axes[side], &stretches[side]);
                [first, last].map(|&at| (starts[record] as f64 + at as f64 - 0.5) * scale)
            });
            if ((rows[0] > rows[1]) != (columns[0] > columns[1])) == is_opposite {
                put!(&mut svg.0, "M{:.1} {:.1}L{:.1} {:.1}", columns[0], rows[0], columns[1], rows[1]);
            }
        }
        put!(&mut svg.0, "\"/>\n");
    }
    svg.finish()
}

/// Lays the records with hits end to end. Gives where each starts, and the width of a letter.
fn draw_axis<'a>(
    svg: &mut Svg,
    stretches: impl Iterator<Item = &'a Stretch>,
    is_down: bool,
) -> (BTreeMap<u64, u64>, f64) {
    let records: BTreeMap<_, _> = stretches.map(|stretch| (stretch.record, stretch)).collect();
    let total: u64 = records.values().map(|record| record.record_len).sum();
    let (scale, mut starts, mut start) = (SIDE / total.max(1) as f64, BTreeMap::new(), 0);
    let point = |along: f64, out: f64| if is_down { (out, along) } else { (along, out) };
    for (&index, Stretch { record_len, label, .. }) in &records {
        let (from, width) = (start as f64 * scale, *record_len as f64 * scale);
        if width >= LEAST_NAMED {
            svg.text(point(from + width / 2.0, -24.0), !is_down, if is_down { "end" } else { "start" }, label);
            for ((x, y), (x_end, y_end)) in [from, from + width].map(|border| (point(border, 0.0), point(border, SIDE)))
            {
                put!(&mut svg.0, "<path stroke=\"#ddd\" d=\"M{x:.1} {y:.1}L{x_end:.1} {y_end:.1}\"/>\n");
            }
        }
        starts.insert(index, start);
        start += record_len;
    }
    ticks(total).for_each(|(along, number)| svg.text(point(along, -10.0), is_down, "middle", &number));
    (starts, scale)
}
