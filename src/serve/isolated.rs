//! Runs a job in a process of its own.
//!
//! A server cannot tell whether it was killed by hand or for a job's memory. So each job that was running then goes on
//! like this, and if it ends its process again, it fails alone.
//!
//! The child gets an [`Order`] on standard input, stops when that closes, and answers with lines of [`Message`].

use super::log::to_json;
use super::queue::Turn;
use super::refusal::{Reason, Refusal};
use super::status::Report;
use super::work::{Source, Work};
use crate::error::{Error, Result};
use crate::input::{Files, InputFile};
use crate::pipeline::{BackendChoice, Database, Engine, EngineOptions, Supervision, Watch, signals};
use crate::stop::Stop;
use crossbeam_channel::unbounded;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

pub const ISOLATED_FLAG: &str = "isolated-job";
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);
/// Whoever kills the child may be about to kill the server too, and then the job is not to blame.
const BEFORE_BLAME: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct Order {
    work: Work,
    hardware: EngineOptions,
    /// Its name, and the files to stream it from.
    database: Option<(String, Vec<InputFile>)>,
}

#[derive(Serialize, Deserialize)]
struct Message {
    report: Report,
    outcome: Option<Result<u64, Refusal>>,
}

/// As [`Work::run`].
pub fn run(work: Work, hardware: EngineOptions, source: Option<Source>, turn: &Turn) -> Result<u64, Refusal> {
    let files = source.as_ref().and_then(|source| source.loaded.as_ref()).map(|loaded| loaded.resident.shared_files());
    let order = to_json(&Order { work, hardware, database: turn.job.queued.db.clone().zip(files) });
    let failed = |source| Error::Io { action: "cannot run the job in a process of its own".into(), source };
    // The same arguments lead back here, also where the program is a script that Python runs.
    let mut arguments = std::env::args_os();
    let mut command = Command::new("/proc/self/exe");
    command.arg0(arguments.next().unwrap_or_default()).args(arguments).arg(format!("--{ISOLATED_FLAG}"));
    let mut child = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
    let (mut input, output) = (child.stdin.take(), child.stdout.take().expect("it is piped"));
    input.take_if(|input| writeln!(input, "{order}").is_err());
    let mut outcome = None;
    for line in BufReader::new(output).lines().map_while(io::Result::ok) {
        let Ok(message) = serde_json::from_str::<Message>(&line) else { continue };
        *turn.relayed.lock().expect("no panic under this lock") = Some(message.report);
        outcome = outcome.or(message.outcome);
        input.take_if(|_| turn.stop.check().is_err());
    }
    let end = child.wait().map_err(failed)?;
    outcome.unwrap_or_else(|| {
        std::thread::sleep(BEFORE_BLAME);
        Err(Reason::Internal
            .because(format!("the job ended its process ({end}); it may need more memory than there is")))
    })
}

/// The child's side.
pub fn run_isolated_job() -> Result<()> {
    // It must not outlive the server, and it is the one to go when memory runs out.
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    // A supervisor signals all processes, and the server decides when this one stops.
    signals::watch(&[SIGHUP, SIGINT, SIGTERM], drop)?;
    let line = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    let order =
        serde_json::from_str(&line).map_err(|_| Error::Usage(format!("--{ISOLATED_FLAG} is for the server")))?;
    let (stop, watch) = (Stop::default(), Arc::new(Watch::new()));
    let supervision = Supervision { stop: stop.clone(), watch: Some(watch.clone()), ..Supervision::default() };
    std::thread::spawn(move || {
        io::stdin().lines().for_each(drop);
        stop.raise();
    });
    let (ends, ended) = unbounded();
    std::thread::spawn(move || ends.send(carry_out(order, supervision)));
    loop {
        let outcome = match ended.recv_timeout(BETWEEN_REPORTS) {
            Err(cause) if cause.is_timeout() => None,
            other => Some(other.map_err(|_| Error::Stopped)?),
        };
        let message = Message { report: Report::from(&*watch), outcome };
        writeln!(io::stdout(), "{}", to_json(&message)).map_err(Error::writing)?;
        if message.outcome.is_some() {
            return Ok(());
        }
    }
}

fn carry_out(Order { work, hardware, database }: Order, supervision: Supervision) -> Result<u64, Refusal> {
    let mut engine = Engine::new(hardware.clone())?;
    // A GPU may admit only the server's process.
    if engine.open(|_| ()).is_err() {
        engine = Engine::new(EngineOptions { backend: BackendChoice::Cpu, devices: Vec::new(), ..hardware })?;
    }
    let open = || {
        let Some((name, inputs)) = &database else { return Ok(None) };
        Ok(Some(Source { opened: Database::streamed(Files::of(inputs)?.named(&[name.into()])), loaded: None }))
    };
    work.run(&engine, supervision, &open, None)
}
