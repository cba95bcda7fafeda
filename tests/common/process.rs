//! Feeding, watching and signalling a run.

use std::io::{Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The run may end before it has read everything.
pub fn fed(command: &mut Command, input: &[u8]) -> Output {
    let mut child = start(command);
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

/// Returns when the condition holds or the run has ended.
pub fn wait_until(child: &mut Child, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() && child.try_wait().unwrap().is_none() {
        assert!(started.elapsed() < Duration::from_secs(120), "the run hangs");
        std::thread::sleep(Duration::from_micros(300));
    }
}

pub fn signal(child: &Child, signal: i32) {
    // SAFETY: `kill` touches no memory.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Runs under caps on its address space and its CPU time, and gives its peak memory in MiB too.
#[allow(clippy::zombie_processes, clippy::unit_arg)] // `wait4` reaps it.
pub fn capped(command: &mut Command) -> (Output, i64) {
    let limits = [(libc::RLIMIT_AS, 4 << 30), (libc::RLIMIT_CPU, 120)];
    let limits = limits.map(|(kind, most)| (kind, libc::rlimit { rlim_cur: most, rlim_max: most }));
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe { command.pre_exec(move || Ok(limits.iter().for_each(|(kind, limit)| _ = libc::setrlimit(*kind, limit)))) };
    let [mut stdout, mut stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let (id, mut status) = (command.spawn().unwrap().id() as i32, 0);
    // SAFETY: zeros are a valid `rusage`, and both places outlive the call.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::wait4(id, &mut status, 0, &mut usage), id);
        usage
    };
    let [stdout, stderr] = [&mut stdout, &mut stderr].map(|file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes).unwrap()
    });
    (Output { status: ExitStatusExt::from_raw(status), stdout, stderr }, usage.ru_maxrss >> 10)
}

/// A pipe that gives these bytes, for standard input.
pub fn piped(bytes: &[u8]) -> std::io::PipeReader {
    let ((reader, mut writer), bytes) = (std::io::pipe().unwrap(), bytes.to_vec());
    std::thread::spawn(move || std::io::Write::write_all(&mut writer, &bytes));
    reader
}
