//! Small archives that unpack to gigabytes are read or refused in little memory.

mod common;
use common::Sandbox;
use common::packing::zstd;
use common::process::{capped, text};

const SEARCH: &str = "search --backend cpu -t 2 -e inf --comp-based-stats 0 --outfmt 6,qseqid,sseqid,score";

/// So many MiB of one byte, between two texts.
fn archive(before: &str, byte: u8, mebibytes: usize, after: &str) -> Vec<u8> {
    [zstd(before.as_bytes()), zstd(&vec![byte; 1 << 20]).repeat(mebibytes), zstd(after.as_bytes())].concat()
}

/// `big` is also standard input. `words` must be among the results or the messages.
fn assert_ends(arguments: &str, big: &[u8], code: i32, words: &str, most_mebibytes: i64) {
    assert!(big.len() < 1 << 20);
    let sandbox = Sandbox::new();
    sandbox.write("big", big).write("small", ">small\nWWCW\n");
    let (output, peak) = capped(sandbox.seqsweep(arguments).stdin(std::fs::File::open(sandbox.path("big")).unwrap()));
    let said = text(&output.stdout) + &text(&output.stderr);
    assert!(output.status.code() == Some(code) && said.contains(words), "{arguments}: {said:.500}");
    assert!(peak < most_mebibytes, "{arguments}: {peak} MiB");
}

#[test]
fn a_record_is_refused_as_soon_as_it_passes_the_limit() {
    let record = archive(">huge\n", b'W', 5000, "\n");
    assert_ends(&format!("{SEARCH} -q big -d small"), &record, 1, "limit of 10000000 residues", 200);
    assert_ends("align small big --backend cpu -t 2", &record, 1, "limit of 250000000 residues", 900);
}

#[test]
fn comments_and_blanks_cost_no_memory() {
    for big in [
        archive("@a\nWWCW\n+", b'x', 600, "\nIIII\n"),
        archive(">a\nWW\n;", b'x', 600, "\nCW\n"),
        [zstd(b">a\nWWCW\n"), archive("E\n;", b'x', 1, "\n").repeat(600)].concat(),
    ] {
        assert_ends(&format!("{SEARCH} -q small -d -"), &big, 0, "small\ta\t42", 300);
    }
}

#[test]
fn long_headers_are_never_all_in_memory() {
    let headers = archive(">a ", b'x', 1, "\nWWCW\n").repeat(600);
    assert_ends(&format!("{SEARCH} -q big -d small"), &headers, 0, "600 hits for 600 queries", 400);
    assert_ends("align small big --backend cpu -t 2", &headers, 1, "headers pass the limit", 400);
}
