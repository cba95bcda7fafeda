//! Starting a server, and talking to it.

use crate::common::process::{signal, text, wait_until};
use crate::common::{AMINO_ACIDS, Outcome, Sandbox, fasta, mutated, random_letters};
use serde_json::{Value, json};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// With `records` proteins in `db.fa`, and in `q.fa` three queries that have relatives among them.
pub fn proteins(records: usize) -> Sandbox {
    let (sandbox, random) = (Sandbox::new(), &mut fastrand::Rng::with_seed(8));
    let queries: Vec<_> = [60, 110, 170].map(|len| random_letters(random, AMINO_ACIDS, len)).into();
    let record = |index: usize| match index % 7 {
        0 if index < 500 => mutated(random, AMINO_ACIDS, &queries[index % 3], 2 + index % 5),
        _ => random_letters(random, AMINO_ACIDS, 50 + index % 300),
    };
    sandbox
        .write("db.fa", fasta("s", &(0..records).map(record).collect::<Vec<_>>()))
        .write("q.fa", fasta("q", &queries));
    sandbox
}

pub fn search(sandbox: &Sandbox, queries: &str) -> Value {
    json!({"command": "search", "db": "db.fa", "query": text(&sandbox.read(queries))})
}

/// A search of `db.fa` that no test waits for the end of.
pub fn endless_search() -> Value {
    let random = &mut fastrand::Rng::with_seed(9);
    let queries: Vec<_> = (0..8000).map(|_| random_letters(random, AMINO_ACIDS, 500)).collect();
    json!({"command": "search", "db": "db.fa", "query": text(&fasta("e", &queries))})
}

pub fn locally(sandbox: &Sandbox, job: &str) -> String {
    sandbox.seqsweep(&format!("{job} --backend cpu")).succeeds()
}

pub struct Daemon<'a> {
    pub child: Child,
    pub url: String,
    sandbox: &'a Sandbox,
    agent: ureq::Agent,
}

impl<'a> Daemon<'a> {
    /// Its one database is `db.fa`, under that name.
    pub fn start(sandbox: &'a Sandbox, flags: &str) -> Self {
        Self::of(sandbox, sandbox.seqsweep(&format!("serve --listen 127.0.0.1:0 --db db.fa=db.fa {flags}")))
    }

    pub fn of(sandbox: &'a Sandbox, mut command: Command) -> Self {
        let child = command.stderr(std::fs::File::create(sandbox.path("log")).unwrap()).spawn().unwrap();
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(Duration::from_secs(120))).build().into();
        let mut daemon = Self { child, url: String::new(), sandbox, agent };
        daemon.wait_for_log("ready", 1);
        daemon.url = daemon.logged("listening")[0]["url"].as_str().unwrap().into();
        daemon
    }

    pub fn logged(&self, event: &str) -> Vec<Value> {
        logged(self.sandbox, event)
    }

    pub fn wait_for_log(&mut self, event: &str, count: usize) {
        wait_until(&mut self.child, || logged(self.sandbox, event).len() >= count);
        assert!(self.logged(event).len() >= count, "{}", text(&self.sandbox.read("log")));
    }

    pub fn call(&self, route: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let (method, path) = route.split_once(' ').unwrap();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = self.agent.run(request.body(body).unwrap()).unwrap();
        (response.status().as_u16(), text(&response.body_mut().read_to_vec().unwrap()))
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.call(&format!("GET {path}"), &[], "")
    }

    pub fn get_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path).1).unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, String) {
        let headers = [("content-type", "application/json"), ("expect", "100-continue")];
        self.call(&format!("POST {path}"), &headers, &body.to_string())
    }

    /// Takes what [`Self::submit`] takes.
    pub fn at_once(&self, request: &Value) -> (u16, String) {
        let mut request = request.clone();
        let command = request.as_object_mut().unwrap().remove("command").unwrap();
        self.post(&format!("/v1/{}", command.as_str().unwrap()), &request)
    }

    /// Gives the job's path.
    pub fn submit(&self, request: &Value) -> String {
        let (code, body) = self.post("/v1/jobs", request);
        assert_eq!(code, 202, "{body}");
        format!("/v1/jobs/{}", serde_json::from_str::<Value>(&body).unwrap()["id"].as_str().unwrap())
    }

    /// Follows the job's events to its end.
    pub fn result(&self, job: &str) -> (u16, String) {
        let (code, events) = self.get(&format!("{job}/events"));
        assert!(code == 200 && events.starts_with("data: {") && events.ends_with("}\n\n"), "{events}");
        self.get(&format!("{job}/result"))
    }

    pub fn wait_for(&self, path: &str, holds: impl Fn(&str) -> bool) {
        let started = Instant::now();
        while !holds(&self.get(path).1) {
            assert!(started.elapsed() < Duration::from_secs(120), "{}", self.get(path).1);
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn remotely(&self, job: &str) -> Command {
        self.sandbox.seqsweep(&format!("{job} --server {}", self.url))
    }

    pub fn end_with(mut self, number: i32) -> ExitStatus {
        signal(&self.child, number);
        self.child.wait().unwrap()
    }
}

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn logged(sandbox: &Sandbox, event: &str) -> Vec<Value> {
    let log = text(&sandbox.read("log"));
    log.lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|line| line["event"] == event)
        .collect()
}
