//! `--server`: turns a job's settings into a request.

use crate::error::{Error, Result};
use crate::input::InputFile;
use crate::jobs::JobKind;
use crate::options::{Keys, Kind, Settings, words_of};
use crate::pipeline::{Destination, EngineOptions, Progress, RunOptions};
use crate::serve::{Client, request_keys};
use serde_json::{Map, Value, json};
use std::path::Path;

const LARGEST_TEXT: usize = 1 << 30;
/// The client itself sees to these.
const OWN: [&str; 3] = ["server", "out", "quiet"];

pub fn run(url: &str, job: &JobKind, settings: &Settings, options: &RunOptions) -> Result<()> {
    let (client, out, progress) = (Client::new(url)?, options.out.as_deref(), Progress::new(options.quiet));
    let (sent, hardware) = (request_keys(job), Keys::default().and::<EngineOptions>());
    let mut request = Map::from_iter([("command".into(), job.name.into())]);
    for (key, value) in settings.iter().filter(|(key, _)| !OWN.contains(&&*key.name)) {
        let (name, words) = (&key.name, words_of(value).unwrap_or_default());
        if hardware.find(name).is_some() || key.note("x-local").is_some() {
            progress.note(format_args!("--{name} has no effect with --server"));
            continue;
        }
        let value = match &words[..] {
            _ if sent.find(name).is_none() => {
                return Err(Error::Usage(format!("--{name} does not work with --server")));
            }
            [database] if name == "db" => database.to_string_lossy().into(),
            _ if name == "db" => return Err(Error::Usage("with --server, --db takes one name".into())),
            [path] if key.kind == Kind::Input => content(Path::new(path), out)?,
            paths if key.kind == Kind::Input => {
                paths.iter().map(|path| content(Path::new(path), out)).collect::<Result<_>>()?
            }
            _ => value.clone(),
        };
        request.insert(name.clone(), value);
    }
    let mut destination = Destination::open(out)?;
    client.run(&request, &progress, &mut destination)?;
    destination.publish()
}

fn content(path: &Path, out: Option<&Path>) -> Result<Value> {
    if out.and_then(|out| out.canonicalize().ok()).is_some_and(|out| path.canonicalize().ok() == Some(out)) {
        return Err(Error::Usage(format!("-o would overwrite the input {}; name another file", path.display())));
    }
    let content = InputFile::Path(path.into()).read_text(LARGEST_TEXT)?.into();
    Ok(json!(InputFile::Text { name: path.into(), content }))
}
