//! Compressors, for making input.

use std::io::Write;

pub type Packer = fn(&[u8]) -> Vec<u8>;

pub const PACKERS: [(&str, Packer); 5] = [("gzip", gzip), ("BGZF", bgzf), ("zstd", zstd), ("xz", xz), ("bzip2", bzip2)];
pub const BGZF_END_MARKER_LEN: usize = 28;

fn fill<W: Write>(mut encoder: W, text: &[u8]) -> W {
    encoder.write_all(text).unwrap();
    encoder
}

pub fn gzip(text: &[u8]) -> Vec<u8> {
    fill(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()), text).finish().unwrap()
}

/// With small blocks, so that even a small file has many.
pub fn bgzf(text: &[u8]) -> Vec<u8> {
    let block = |text: &[u8]| {
        let encoder =
            flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0").write(Vec::new(), flate2::Compression::default());
        let mut block = fill(encoder, text).finish().unwrap();
        let size = (block.len() as u16 - 1).to_le_bytes();
        block[16..18].copy_from_slice(&size);
        block
    };
    text.chunks(200).chain([&[][..]]).flat_map(block).collect()
}

pub fn zstd(text: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    fill(encoder, text).finish().unwrap()
}

pub fn xz(text: &[u8]) -> Vec<u8> {
    fill(liblzma::write::XzEncoder::new(Vec::new(), 0), text).finish().unwrap()
}

pub fn bzip2(text: &[u8]) -> Vec<u8> {
    fill(bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast()), text).finish().unwrap()
}
