//! Gzip of any number of members. Those that are BGZF blocks say how long they are, and are inflated in parallel.
//!
//! noodles-bgzf's parallel reader is no use here: it takes a truncated file for a whole one.

use flate2::bufread::{GzDecoder, MultiGzDecoder};
use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;

const BLOCK_HEADER: usize = 18;
const LARGEST_BLOCK_TEXT: usize = 64 << 10;
const BLOCKS_A_THREAD: usize = 32;

/// A source with some bytes put back in front of it.
type Rewound = io::Chain<Cursor<Vec<u8>>, Box<dyn BufRead + Send>>;

enum Next {
    Member(Box<dyn BufRead + Send>),
    /// Inside a member that is no BGZF block.
    Plain(Box<GzDecoder<Rewound>>),
    End,
}

pub struct Gzip {
    next: Next,
    threads: Arc<AtomicUsize>,
    inflating: VecDeque<JoinHandle<io::Result<Vec<u8>>>>,
    inflated: Cursor<Vec<u8>>,
    /// The last member was a BGZF block with text. BGZF ends with an empty one.
    expects_block: bool,
}

impl Gzip {
    pub fn new(source: Box<dyn BufRead + Send>, threads: Arc<AtomicUsize>) -> Self {
        let (inflating, inflated) = Default::default();
        Self { next: Next::Member(source), threads, inflating, inflated, expects_block: false }
    }

    /// Sets a thread to work on the next BGZF blocks, and gives what follows them.
    fn start_blocks(&mut self, mut source: Box<dyn BufRead + Send>) -> io::Result<Next> {
        let (mut blocks, mut count) = (Vec::new(), 0);
        let next = loop {
            if count == BLOCKS_A_THREAD {
                break Next::Member(source);
            }
            // As gzip itself does, allow the zeros with which tapes and some transfers pad a file.
            while let zeros @ 1.. = source.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                source.consume(zeros);
            }
            let mut header = Vec::new();
            source.by_ref().take(BLOCK_HEADER as u64).read_to_end(&mut header)?;
            match header[..] {
                [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, 6, 0, b'B', b'C', 2, 0, low, high] => {
                    let (start, len) = (blocks.len(), usize::from(u16::from_le_bytes([low, high])) + 1);
                    blocks.extend(header);
                    blocks.resize(start + len.max(BLOCK_HEADER), 0);
                    source.read_exact(&mut blocks[start + BLOCK_HEADER..])?;
                    self.expects_block = !blocks.ends_with(&[0; 4]);
                    count += 1;
                }
                _ if self.expects_block => return Err(io::Error::other("BGZF's end marker is missing")),
                [] => break Next::End,
                _ => break Next::Plain(Box::new(GzDecoder::new(Cursor::new(header).chain(source)))),
            }
        };
        if count > 0 {
            self.inflating.push_back(std::thread::Builder::new().spawn(move || inflate(&blocks, count))?);
        }
        Ok(next)
    }
}

fn inflate(blocks: &[u8], count: usize) -> io::Result<Vec<u8>> {
    let most = count * LARGEST_BLOCK_TEXT;
    let mut text = Vec::with_capacity(most + 1);
    if MultiGzDecoder::new(blocks).take(most as u64 + 1).read_to_end(&mut text)? > most {
        return Err(io::Error::other("a BGZF block is too large"));
    }
    Ok(text)
}

impl Read for Gzip {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.inflated.read(out)?;
            if len > 0 || out.is_empty() {
                return Ok(len);
            }
            self.next = match std::mem::replace(&mut self.next, Next::End) {
                Next::Member(source) if self.inflating.len() <= self.threads.load(Relaxed) => {
                    self.start_blocks(source)?
                }
                next if !self.inflating.is_empty() => {
                    let oldest = self.inflating.pop_front().expect("it is not empty");
                    self.inflated = Cursor::new(oldest.join().expect("inflating does not panic")?);
                    next
                }
                Next::Plain(mut member) => match member.read(out) {
                    // A member is longer than the header that was put back.
                    Ok(0) => Next::Member(member.into_inner().into_inner().1),
                    outcome => {
                        self.next = Next::Plain(member);
                        return outcome;
                    }
                },
                _ => return Ok(0),
            };
        }
    }
}
