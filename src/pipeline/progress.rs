//! What a run tells its user on standard error.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
    quiet: bool,
}

impl Progress {
    pub fn new(quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {decimal_bytes_per_sec} {msg} {eta} left");
        let bar =
            ProgressBar::hidden().with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear);
        if !quiet {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        Self { bar, quiet }
    }

    /// Starts the bar anew, for work of `total` units.
    pub fn begin(&self, total: Option<u64>) {
        self.bar.reset();
        self.bar.set_length(total.unwrap_or(0));
    }

    /// `done` units and `cells` matrix cells have been finished since `begin`.
    pub fn advance(&self, done: u64, cells: u128) {
        if cells > 0 {
            self.bar.set_message(format!("{:.0} GCUPS", cells as f64 / self.bar.elapsed().as_secs_f64() / 1e9));
        }
        self.bar.set_position(done);
    }

    pub fn end(&self) {
        self.bar.finish_and_clear();
    }

    pub fn note(&self, text: impl std::fmt::Display) {
        if !self.quiet {
            self.bar.suspend(|| eprintln!("seqsweep: {text}"));
        }
    }

    /// Shown even with `--quiet`.
    pub fn warn(&self, text: impl std::fmt::Display) {
        self.bar.suspend(|| eprintln!("seqsweep: warning: {text}"));
    }
}
