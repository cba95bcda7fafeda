//! Builds the stand-in for the CUDA driver from `tests/emulator` and the product's kernel sources.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// The folder that holds the emulator's `libcuda.so`. It is built once for each state of the sources.
pub fn library_folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut sources: Vec<_> = (["kernels", "tests/emulator"].iter())
            .flat_map(|folder| fs::read_dir(root.join(folder)).unwrap())
            .map(|entry| entry.unwrap().path())
            .filter(|path| has_extension(path, &["cu", "cuh", "cpp", "h"]))
            .collect();
        sources.sort();
        let mut hasher = DefaultHasher::new();
        sources.iter().for_each(|path| fs::read(path).unwrap().hash(&mut hasher));

        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("emulator-{:016x}", hasher.finish()));
        fs::create_dir_all(&folder).unwrap();
        let lock = File::create(folder.join("lock")).unwrap();
        lock.lock().unwrap();
        if !folder.join("libcuda.so").exists() {
            let status = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()))
                .args([
                    "-std=c++17",
                    "-O2",
                    "-fPIC",
                    "-shared",
                    "-pthread",
                    "-fno-strict-aliasing",
                    "-U_FORTIFY_SOURCE",
                ])
                .args(["-Wl,-Bsymbolic,-soname,libcuda.so", "-include"])
                .arg(root.join("tests/emulator/warp.h"))
                .args(["-x", "c++"])
                .args(sources.iter().filter(|path| has_extension(path, &["cu", "cpp"])))
                .args(["-ldl", "-o"])
                .arg(folder.join("unfinished"))
                .status()
                .expect("the tests need a C++ compiler");
            assert!(status.success(), "the emulator did not compile");
            fs::rename(folder.join("unfinished"), folder.join("libcuda.so")).unwrap();
        }
        folder
    })
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}
