//! Who may ask, and how much.

use crate::common::Outcome;
use crate::daemon::{Daemon, endless_search, locally, proteins, search};
use serde_json::{Value, json};
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

fn refusal((code, body): (u16, String)) -> String {
    format!("{code} {}", serde_json::from_str::<Value>(&body).unwrap()["reason"].as_str().unwrap())
}

/// Sends a search of which the last `missing` bytes never come.
fn connect(daemon: &Daemon, request: &Value, missing: usize) -> TcpStream {
    let mut socket = TcpStream::connect(daemon.url.trim_start_matches("http://")).unwrap();
    let body = json!({"db": request["db"], "query": request["query"]}).to_string();
    let head = "POST /v1/search HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length";
    socket.write_all(format!("{head}: {}\r\n\r\n{body}", body.len() + missing).as_bytes()).unwrap();
    socket
}

#[test]
fn other_addresses_need_a_token_and_a_token_is_checked() {
    let sandbox = proteins(20);
    // The database is missing too, so that nothing would listen even if the first check failed.
    assert!(sandbox.seqsweep("serve --listen 0.0.0.0:0").fails_with(2).contains("--token-file"));
    sandbox.write("token", "sixteen-letters-and-more\n").write("short", "abc");
    assert!(sandbox.seqsweep("serve --token-file short").fails_with(2).contains("at least 16"));
    let daemon = Daemon::start(&sandbox, "--backend cpu --token-file token");
    assert_eq!(
        ["/", "/healthz", "/readyz", "/metrics", "/v1/databases"].map(|path| daemon.get(path).0),
        [200, 200, 200, 401, 401]
    );
    let job = "search -q q.fa -d db.fa";
    assert!(daemon.remotely(job).env("SEQSWEEP_TOKEN", "sixteen-letters-and-less").fails_with(1).contains("token"));
    assert_eq!(
        daemon.remotely(job).env("SEQSWEEP_TOKEN", "sixteen-letters-and-more").succeeds(),
        locally(&sandbox, job)
    );
}

#[test]
#[ignore = "needs root and curl, to ask as another account"]
fn without_a_token_only_the_servers_own_account_is_admitted() {
    const NOBODY: u32 = 65534;
    let sandbox = proteins(20);
    let code = |daemon: &Daemon, account: u32, header: &str| {
        let mut curl = Command::new("curl");
        curl.args(["-q", "-s", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", "-H", header]);
        curl.arg(format!("{}/v1/databases", daemon.url)).uid(account).current_dir("/").succeeds()
    };
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    assert_eq!([0, NOBODY].map(|account| code(&daemon, account, "authorization:")), ["200", "403"]);
    drop(daemon);
    let daemon = Daemon::start(sandbox.write("token", "sixteen-letters-and-more"), "--backend cpu --token-file token");
    let headers = ["authorization: Bearer sixteen-letters-and-more", "authorization:"];
    assert_eq!(headers.map(|header| code(&daemon, NOBODY, header)), ["200", "401"]);
}

#[test]
fn pages_of_other_sites_are_refused() {
    let sandbox = proteins(20);
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    for header in [
        ("origin", "http://site.example"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("host", "site.example"),
    ] {
        assert_eq!(refusal(daemon.call("GET /v1/databases", &[header], "")), "403 forbidden", "{header:?}");
    }
    assert_eq!(daemon.call("GET /v1/databases", &[("origin", &daemon.url)], "").0, 200);
    assert_eq!(refusal(daemon.call("POST /v1/jobs", &[("content-type", "text/plain")], "")), "415 not_json");
}

#[test]
fn a_client_cannot_name_a_file() {
    let sandbox = proteins(20);
    sandbox.write("matrix", std::fs::read(crate::common::project_file("src/bio/matrices/PAM70")).unwrap());
    let daemon = Daemon::start(&sandbox, "--backend cpu");
    let before = sandbox.names();
    for (key, value) in
        [("out", "x"), ("stats", "x"), ("checkpoint", "x"), ("config", "x"), ("db", "q.fa"), ("matrix", "matrix")]
    {
        let mut request = search(&sandbox, "q.fa");
        request[key] = value.into();
        assert_eq!(refusal(daemon.at_once(&request)), "400 bad_request", "{key}");
    }
    assert_eq!(refusal(daemon.post("/v1/align", &json!({"a": ">a\nMK", "plot": "x"}))), "400 bad_request");
    for (route, key) in [("/v1/search", "query"), ("/v1/search", "pssm"), ("/v1/locate", "pattern-file")] {
        let request = json!({"db": "db.fa", key: {"name": "q.fa", "text": ""}});
        assert_eq!(refusal(daemon.post(route, &request)), "422 bad_input", "{key}");
    }
    let packed = json!({"a": {"name": "a.gz", "base64": "H4sIAAAAAAAAAwMAAAAAAAAAAAA="}});
    assert!(daemon.post("/v1/align", &packed).1.contains("compressed"));
    assert_eq!(sandbox.names(), before);
}

#[test]
fn limits_are_answered_with_their_reasons() {
    let sandbox = proteins(5000);
    let daemon = Daemon::start(&sandbox, "--backend cpu --threads 1 --max-queue 1 --max-result 1K --max-body 5M");
    let large = json!({"command": "align", "a": "A".repeat(5 << 20)});
    assert_eq!(refusal(daemon.at_once(&large)), "413 body_too_large");
    assert_eq!(refusal(daemon.at_once(&search(&sandbox, "q.fa"))), "413 result_too_large");
    let waiting = connect(&daemon, &endless_search(), 0);
    daemon.wait_for("/metrics", |metrics| metrics.contains("{state=\"running\"} 1"));
    assert_eq!(refusal(daemon.at_once(&search(&sandbox, "q.fa"))), "429 queue_full");
    drop(waiting);
    daemon.wait_for("/metrics", |metrics| {
        metrics.contains("state=\"cancelled\"} 1") && metrics.contains("\"running\"} 0")
    });
    assert_eq!(daemon.post("/v1/align", &json!({"a": ">a\nMKV\n>b\nMKV\n"})).0, 200);
}

#[test]
#[ignore = "slow: it sends 10,000 requests"]
fn ten_thousand_mixed_requests_give_no_server_error_and_leave_memory_flat() {
    let (sandbox, mut random) = (proteins(20), fastrand::Rng::with_seed(3));
    let daemon = Daemon::start(&sandbox, "--backend cpu --threads 2 --keep-results 5");
    let (good, expected) = (search(&sandbox, "q.fa"), locally(&sandbox, "search -q q.fa -d db.fa"));
    let odd = [
        json!(null),
        json!(-1),
        json!(1e300),
        json!(""),
        json!("\0"),
        json!([]),
        json!({}),
        json!(true),
        json!(">\n>"),
    ];
    let keys =
        ["query", "db", "top", "evalue", "outfmt", "matrix", "gapopen", "translate", "pssm", "dbsize", "nonsense"];
    let mut job = daemon.submit(&good);
    let mut kilobytes_after = |requests| {
        for _ in 0..requests {
            match random.u8(..12) {
                0 => assert_eq!(daemon.at_once(&good), (200, expected.clone())),
                1 => job = daemon.submit(&json!({"command": "locate", "pattern": "WC", "db": "db.fa"})),
                2 => drop(connect(&daemon, &good, random.usize(..2))),
                3 => assert!(daemon.call(&format!("POST {job}/cancel"), &[], "").0 < 500),
                4..8 => assert!(
                    daemon.get(&format!("{job}{}", ["", "/events", "/result", "/%ff"][random.usize(..4)])).0 < 500
                ),
                _ => {
                    let mut request = good.clone();
                    request[keys[random.usize(..keys.len())]] = odd[random.usize(..odd.len())].clone();
                    let (code, why) = daemon.at_once(&request);
                    assert!(code < 500, "{request}: {why}");
                }
            }
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", daemon.child.id())).unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    let (warm, end) = (kilobytes_after(3000), kilobytes_after(7000));
    println!("{warm} kB after 3,000 requests, {end} kB after 10,000");
    assert!(end < warm + warm / 4 + 8000, "{warm} kB grew to {end} kB");
    assert!(!daemon.get("/metrics").1.contains("code=\"5"));
}
