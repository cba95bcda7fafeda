//! Whether a job ends sooner on the CPU than on a GPU that has yet to be opened.

/// Opening a GPU, loading its kernels and closing it.
const START_SECONDS: f64 = 0.25;
/// Copying a residue to it.
const COPY_NANOSECONDS: f64 = 0.02;
/// It computes about as much as so many threads of a CPU.
const THREADS_OF_A_GPU: f64 = 250.0;

/// The work of a run's scans. Reading is left out, since it takes as long on either back end.
#[derive(Clone, Copy, Default)]
pub struct Forecast {
    residues: f64,
    thread_seconds: f64,
}

impl Forecast {
    /// `nanoseconds` is for one residue on one thread.
    pub fn add(&mut self, residues: u64, nanoseconds: f64) {
        self.residues += residues as f64;
        self.thread_seconds += residues as f64 * nanoseconds / 1e9;
    }

    pub fn cpu_is_sooner(self, threads: usize) -> bool {
        let on_gpu = (self.residues * COPY_NANOSECONDS / 1e9).max(self.thread_seconds / THREADS_OF_A_GPU);
        self.thread_seconds / (threads as f64) < START_SECONDS + on_gpu
    }
}

#[cfg(test)]
mod tests {
    use super::Forecast;

    #[test]
    fn the_choice_follows_the_work_and_the_threads() {
        let mut forecast = Forecast::default();
        forecast.add(3_000_000_000, 0.5);
        assert!(forecast.cpu_is_sooner(16) && !forecast.cpu_is_sooner(2));
        forecast.add(3_000_000_000, 2.0);
        assert!(!forecast.cpu_is_sooner(16));
    }
}
