//! The client behind `--server`: submits a job, shows its progress, and fetches its result.

use super::log::to_json;
use super::refusal::Refusal;
use super::request::Request;
use super::status::Status;
use crate::error::{Error, Result};
use crate::pipeline::{Progress, signals};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::{Duration, Instant};
use ureq::http::{self, Method};

/// How long a server may be away, as during a restart, before the client gives up.
const PATIENCE: Duration = Duration::from_secs(60);
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
const BAR_STEPS: u64 = 1000;

pub struct Client {
    url: String,
    agent: ureq::Agent,
    token: Option<String>,
}

impl Client {
    pub fn new(url: &str) -> Result<Self> {
        if !url.starts_with("http://") {
            return Err(Error::Usage(
                "--server takes a URL such as http://127.0.0.1:7878; https is not supported".into(),
            ));
        }
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let agent = config.timeout_connect(Some(Duration::from_secs(10))).build().into();
        Ok(Self { url: url.trim_end_matches('/').into(), agent, token: std::env::var("SEQSWEEP_TOKEN").ok() })
    }

    pub fn run(&self, request: &Request, progress: &Progress, out: &mut impl Write) -> Result<()> {
        let submitted: Status = self.parse(self.call(Method::POST, "/v1/jobs", &to_json(request))?)?;
        let job = format!("/v1/jobs/{}", submitted.id);
        signals::want_grace(true);
        progress.begin(Some(BAR_STEPS));
        let status = self.follow(&job, progress);
        progress.end();
        if matches!(status, Err(Error::Stopped)) {
            let _ = self.call(Method::POST, &format!("{job}/cancel"), "");
        }
        signals::want_grace(false);
        for message in status?.report.messages {
            match message.strip_prefix("warning: ") {
                Some(warning) => progress.warn(warning),
                None => progress.note(message),
            }
        }
        let (mut result, mut buffer) = (self.call(Method::GET, &format!("{job}/result"), "")?, vec![0; 1 << 16]);
        while let len @ 1.. = result.read(&mut buffer).map_err(|cause| self.unreachable(cause))? {
            out.write_all(&buffer[..len]).map_err(Error::writing)?;
        }
        Ok(())
    }

    /// Gives the job's last status.
    fn follow(&self, job: &str, progress: &Progress) -> Result<Status> {
        let (stop, mut last_heard) = (signals::stop(), Instant::now());
        loop {
            match self.call(Method::GET, &format!("{job}/events"), "") {
                Ok(events) => {
                    for line in BufReader::new(events).lines().map_while(Result::ok) {
                        stop.check()?;
                        // A server that dies may leave half a line.
                        let data = line.strip_prefix("data: ").and_then(|data| self.parse(data.as_bytes()).ok());
                        let Some(status): Option<Status> = data else { continue };
                        if status.finished.is_some() {
                            return Ok(status);
                        }
                        last_heard = Instant::now();
                        progress.set_label(format!("{} ", status.report.stage));
                        progress.advance((status.report.progress * BAR_STEPS as f64) as u64, 0);
                    }
                }
                Err(Error::Io { .. }) if last_heard.elapsed() < PATIENCE => {}
                Err(error) => return Err(error),
            }
            stop.check()?;
            std::thread::sleep(BETWEEN_TRIES);
        }
    }

    fn call(&self, method: Method, path: &str, body: &str) -> Result<impl Read + use<>> {
        let mut request = http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        if !body.is_empty() {
            // A server that refuses the request can then say why, before it is sent.
            request = request.header("content-type", "application/json").header("expect", "100-continue");
        }
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        let request = request.body(body).map_err(|cause| Error::Usage(format!("--server {}: {cause}", self.url)))?;
        let response = self.agent.run(request).map_err(|cause| self.unreachable(cause.into_io()))?;
        let (is_success, reader) = (response.status().is_success(), response.into_body().into_reader());
        if is_success { Ok(reader) } else { Err(self.parse::<Refusal>(reader)?.into()) }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self, json: impl Read) -> Result<T> {
        serde_json::from_reader(BufReader::new(json))
            .map_err(|cause| Error::Input(format!("{} does not answer like `seqsweep serve`: {cause}", self.url)))
    }

    /// The cause loses its kind, or a broken connection would pass for a closed standard output.
    fn unreachable(&self, cause: io::Error) -> Error {
        Error::Io { action: format!("cannot reach {}", self.url), source: io::Error::other(cause) }
    }
}
