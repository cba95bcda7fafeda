//! Goes through tables that are too large to hold as text.

use std::io::{self, Read};

const LONGEST_LINE: usize = 1 << 20;

/// Calls `take` with the number and the text of each line that is not blank.
pub fn for_each_line(mut reader: impl Read, mut take: impl FnMut(u64, &[u8]) -> io::Result<()>) -> io::Result<()> {
    let (mut buffer, mut number, mut after_return) = (Vec::new(), 1, false);
    loop {
        if buffer.len() > LONGEST_LINE {
            return Err(io::Error::other(format!("line {number} is longer than 1 MiB")));
        }
        let has_ended = reader.by_ref().take(256 << 10).read_to_end(&mut buffer)? == 0;
        buffer.extend(has_ended.then_some(b'\n'));
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', &buffer) {
            let line = buffer[start..end].trim_ascii();
            if !line.is_empty() {
                take(number, line)?;
            }
            number += u64::from(!(after_return && start == end && buffer[end] == b'\n'));
            (start, after_return) = (end + 1, buffer[end] == b'\r');
        }
        if has_ended {
            return Ok(());
        }
        buffer.drain(..start);
    }
}
