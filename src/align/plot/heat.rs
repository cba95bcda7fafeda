//! The identity of every pair as a colour. In a large set, a cell is the mean of neighbouring records.

use crate::align::distance::ONE;
use crate::align::plan::Align;
use crate::input::Sequence;
use crate::output::svg::{SIDE, Svg, label, ticks};
use crate::output::text::put;

/// Along a side.
const MOST_CELLS: u64 = 150;
const MOST_LABELS: u64 = 50;
/// From no identity to full, getting darker.
const COLOURS: [[u64; 3]; 3] = [[250, 250, 220], [60, 170, 180], [15, 25, 90]];

/// The records of one file.
#[derive(Default)]
pub struct Axis {
    records: u64,
    labels: Vec<(u64, String)>,
}

pub struct HeatMap {
    pub rows: Axis,
    /// `None` for a set against itself.
    pub columns: Option<Axis>,
}

impl Axis {
    pub fn add(&mut self, sequence: &Sequence) {
        self.records = sequence.index + 1;
        if self.records <= MOST_LABELS {
            self.labels.push((sequence.index, label(&sequence.title, sequence.index)));
        }
    }

    fn cells(&self) -> u64 {
        self.records.min(MOST_CELLS)
    }

    fn cell(&self, index: u64) -> u64 {
        (index * self.cells() / self.records).min(self.cells() - 1)
    }

    /// Names, or for many records their numbers from 1, each with its place along the side.
    fn marks(&self) -> Vec<(f64, String)> {
        if self.records > MOST_LABELS {
            return ticks(self.records).collect();
        }
        self.labels
            .iter()
            .map(|(index, name)| ((*index as f64 + 0.5) * SIDE / self.records as f64, name.clone()))
            .collect()
    }
}

impl HeatMap {
    fn columns(&self) -> &Axis {
        self.columns.as_ref().unwrap_or(&self.rows)
    }

    pub fn cells(&self) -> usize {
        (self.rows.cells() * self.columns().cells()) as usize
    }

    /// Takes record numbers.
    pub fn cell(&self, query: u64, subject: u64) -> u32 {
        (self.rows.cell(query) * self.columns().cells() + self.columns().cell(subject)) as u32
    }

    /// Each cell has its pairs and the sum of their identities.
    pub fn draw(&self, cells: &[(u64, u64)], align: &Align) -> Vec<u8> {
        let (down, across) = (self.rows.cells(), self.columns().cells());
        let has_names = self.rows.records.min(self.columns().records) <= MOST_LABELS;
        let mut svg =
            Svg::new(&format!("Identity of each pair ({})", align.ends), if has_names { 190.0 } else { 70.0 });
        let (wide, tall) = (SIDE / across as f64, SIDE / down as f64);
        put!(&mut svg.0, "<g transform=\"scale({wide:.4} {tall:.4})\" shape-rendering=\"crispEdges\">\n");
        for (row, column) in (0..down).flat_map(|row| (0..across).map(move |column| (row, column))) {
            let is_mirrored = self.columns.is_none() && row >= column;
            let identity = match cells[if is_mirrored { column * across + row } else { row * across + column } as usize]
            {
                (0, _) if is_mirrored && row == column => ONE.into(),
                (0, _) => continue,
                (pairs, sum) => sum / pairs,
            };
            let (fill, percent) = (colour(identity), identity as f64 * 100.0 / f64::from(ONE));
            put!(
                &mut svg.0,
                "<path d=\"M{column} {row}h1v1h-1z\" fill=\"{fill}\"><title>{percent:.1}%</title></path>\n"
            );
        }
        put!(&mut svg.0, "</g>\n");
        self.rows.marks().iter().for_each(|(y, name)| svg.text((-6.0, *y), false, "end", name));
        self.columns().marks().iter().for_each(|(x, name)| svg.text((*x, -6.0), true, "start", name));
        for percent in (0..=100).step_by(5) {
            let (y, fill) = (2.0 * (100 - percent) as f64, colour(percent * u64::from(ONE) / 100));
            put!(&mut svg.0, "<rect x=\"{}\" y=\"{y}\" width=\"16\" height=\"10\" fill=\"{fill}\"/>\n", SIDE + 16.0);
            if percent % 25 == 0 {
                svg.text((SIDE + 38.0, y + 5.0), false, "start", &format!("{percent}%"));
            }
        }
        svg.finish()
    }
}

fn colour(identity: u64) -> String {
    let half = u64::from(ONE / 2);
    let (from, to, part) = if identity < half { (0, 1, identity) } else { (1, 2, (identity - half).min(half)) };
    let [red, green, blue] = [0, 1, 2].map(|at| (COLOURS[from][at] * (half - part) + COLOURS[to][at] * part) / half);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
