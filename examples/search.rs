//! The best hits of each query, with progress: `cargo run --example search -- QUERIES DATABASE`.

use seqsweep::{Input, Job};
use std::error::Error;
use std::time::Duration;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let queries = Input::file(arguments.next().unwrap_or("examples/data/queries.fa".into()));
    let database = Input::file(arguments.next().unwrap_or("examples/data/proteins.fa".into()));
    let hits = Job::search(queries, database).set("top", 3).set("evalue", 1e-10).start()?;

    let control = hits.control();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(1));
            eprintln!("{:.0}%", 100.0 * control.progress());
        }
    });
    for hit in hits {
        let hit = hit?;
        println!("{}: {} of {} identical in {}", hit.query_id, hit.identical, hit.length, hit.subject_title);
    }
    Ok(())
}
