//! Real sequences and other tools' answers, from the folder in `SEQSWEEP_REFERENCE_DATA`.

use std::io::Read;
use std::path::PathBuf;

pub fn path(name: &str) -> PathBuf {
    let folder = std::env::var_os("SEQSWEEP_REFERENCE_DATA").expect("set SEQSWEEP_REFERENCE_DATA");
    std::path::absolute(folder).unwrap().join(name)
}

pub fn text(name: &str) -> String {
    let (mut file, mut text) = (std::fs::File::open(path(name)).unwrap(), String::new());
    if name.ends_with(".xz") {
        liblzma::read::XzDecoder::new(file).read_to_string(&mut text).unwrap();
    } else {
        file.read_to_string(&mut text).unwrap();
    }
    text
}
