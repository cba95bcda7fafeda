//! Restriction sites, giving up after a minute: `cargo run --example locate -- GENOME`.

use seqsweep::{Input, Job};
use std::error::Error;
use std::time::Duration;

fn main() -> Result<(), Box<dyn Error>> {
    let genome = Input::file(std::env::args_os().nth(1).unwrap_or("examples/data/contigs.fa".into()));
    let sites = Job::locate(Input::text("EcoRI\tGAATTC\nHincII\tGTYRAC\n"), genome).set("strand", "plus").start()?;

    let control = sites.control();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(60));
        control.cancel();
    });
    for site in sites {
        let site = site?;
        println!("{} cuts {} at {}..{} ({})", site.pattern_name, site.record_id, site.start, site.end, site.matched);
    }
    Ok(())
}
