//! What a run tells its user on standard error.

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Where there is no terminal, such as in a scheduler's log.
const BETWEEN_LINES: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    quiet: bool,
    last_line: Mutex<Instant>,
    warnings: AtomicU64,
    watch: Option<Arc<Watch>>,
}

/// What a run would have shown, for a server's clients or the library's caller to fetch.
pub struct Watch {
    bar: ProgressBar,
    messages: Mutex<Vec<String>>,
}

impl Watch {
    pub fn new() -> Self {
        Self { bar: ProgressBar::hidden(), messages: Mutex::default() }
    }

    /// The finished share of the present stage.
    pub fn fraction(&self) -> f64 {
        self.bar.length().map_or(0.0, |total| (self.bar.position() as f64 / total.max(1) as f64).min(1.0))
    }

    pub fn stage(&self) -> String {
        self.bar.prefix() + &self.bar.message()
    }

    pub fn messages(&self) -> Vec<String> {
        self.messages.lock().expect("no panic under this lock").clone()
    }

    /// For a run that has published a part, and goes on to merge it.
    pub fn retract_summary(&self) {
        self.messages.lock().expect("no panic under this lock").pop();
    }

    fn record(&self, text: impl std::fmt::Display) {
        self.messages.lock().expect("no panic under this lock").push(text.to_string());
    }
}

impl Progress {
    pub fn new(quiet: bool) -> Self {
        let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
        Self { bar, quiet, last_line: Mutex::new(Instant::now()), warnings: AtomicU64::new(0), watch: None }
    }

    pub(super) fn watched(watch: Arc<Watch>) -> Self {
        Self { bar: watch.bar.clone(), watch: Some(watch), ..Self::new(true) }
    }

    /// Names the part of the job that the next bars are for, such as "queries 1 to 2,000: ".
    pub fn set_label(&self, label: String) {
        self.bar.set_prefix(label);
    }

    /// Starts the bar anew, for work of `total` units. If that is unknown, the units are bytes.
    pub fn begin(&self, total: Option<u64>) {
        self.begin_at(0, total);
    }

    /// For a run that resumes.
    pub fn begin_at(&self, done: u64, total: Option<u64>) {
        let template = match total {
            Some(_) => "{prefix}{wide_bar} {percent:>3}% {msg} {eta} left",
            None => "{prefix}{spinner} {decimal_bytes} read {msg}",
        };
        self.bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        if !self.quiet {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.reset();
        total.map_or_else(|| self.bar.unset_length(), |total| self.bar.set_length(total));
        self.bar.set_position(done);
        self.bar.reset_eta();
    }

    /// `done` units are finished in all, and `cells` matrix cells since the bar began.
    pub fn advance(&self, done: u64, cells: u128) {
        if cells > 0 {
            self.bar.set_message(format!("{:.0} GCUPS", cells as f64 / self.bar.elapsed().as_secs_f64() / 1e9));
        }
        self.bar.set_position(done);
        if let Some(line) = self.line_due(Instant::now()).filter(|_| self.watch.is_none()) {
            self.note(line);
        }
    }

    fn line_due(&self, now: Instant) -> Option<String> {
        let mut last = self.last_line.lock().expect("no panic under this lock");
        if !self.bar.is_hidden() || now.duration_since(*last) < BETWEEN_LINES {
            return None;
        }
        *last = now;
        let done = self.bar.position() as f64;
        let share = match self.bar.length() {
            Some(total) => {
                format!("{:.1}%, {} left", 100.0 * done / total.max(1) as f64, HumanDuration(self.bar.eta()))
            }
            None => format!("{:.1} MB read", done / 1e6),
        };
        let rate = self.bar.message();
        Some(format!("{}{share}{}{rate}", self.bar.prefix(), if rate.is_empty() { "" } else { ", " }))
    }

    pub fn end(&self) {
        self.bar.finish_and_clear();
    }

    pub fn note(&self, text: impl std::fmt::Display) {
        if !self.quiet || self.watch.is_some() {
            self.show(text);
        }
    }

    /// Shown even with `--quiet`.
    pub fn warn(&self, text: impl std::fmt::Display) {
        let line = format!("warning: {text}");
        // A merge repeats the warnings of its shard.
        if self.watch.as_ref().is_none_or(|watch| !watch.messages().contains(&line)) {
            self.warnings.fetch_add(1, Relaxed);
            self.show(line);
        }
    }

    fn show(&self, text: impl std::fmt::Display) {
        match &self.watch {
            Some(watch) => watch.record(text),
            None => self.bar.suspend(|| say(text)),
        }
    }

    pub fn warnings(&self) -> u64 {
        self.warnings.load(Relaxed)
    }
}

/// One line on standard error. A log that cannot be written must not end a scan.
pub fn say(text: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("seqsweep: {text}\n").as_bytes());
}

/// "1 record", "20,000 records".
pub fn counted(count: u64, noun: &str) -> String {
    let plural = match noun.strip_suffix('y') {
        _ if count == 1 => noun.into(),
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with("ch") => format!("{noun}es"),
        None => format!("{noun}s"),
    };
    format!("{} {plural}", HumanCount(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_terminal_a_line_comes_at_most_every_thirty_seconds() {
        let (progress, start) = (Progress::new(true), Instant::now());
        progress.begin_at(250, Some(1000));
        let lines: Vec<_> = (0..100)
            .filter_map(|second| Some((second, progress.line_due(start + Duration::from_secs(second))?)))
            .collect();
        assert_eq!(lines.iter().map(|(second, _)| *second).collect::<Vec<_>>(), [30, 60, 90]);
        assert!(lines[0].1.starts_with("25.0%, "), "{}", lines[0].1);
    }
}
