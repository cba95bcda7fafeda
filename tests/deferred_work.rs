//! The emulator runs queued work as late as CUDA allows, so every test on it sees a buffer that is reused too early.

mod common;
use std::ffi::{CStr, CString};

/// Calls the emulator's function, whose arguments are all addresses or numbers.
fn call(name: &CStr, [a, b, c, d]: [usize; 4]) -> i32 {
    let path = CString::new(common::emulator::library_folder().join("libcuda.so").to_str().unwrap()).unwrap();
    // SAFETY: the library is ours, surplus arguments are harmless, and the test keeps its addresses alive.
    unsafe {
        let function = libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), name.as_ptr());
        std::mem::transmute::<*mut libc::c_void, extern "C" fn(usize, usize, usize, usize) -> i32>(function)(a, b, c, d)
    }
}

#[test]
fn a_copy_happens_at_the_wait_and_a_source_reused_before_it_is_a_fault() {
    let [stream, other, source, target] = &[0, 0, 7, 0].map(std::cell::Cell::<usize>::new);
    let upload = [target.as_ptr() as usize, source.as_ptr() as usize, size_of::<usize>()];
    let upload = || call(c"cuMemcpyHtoDAsync_v2", [upload[0], upload[1], upload[2], stream.get()]);
    let wait = |stream: &std::cell::Cell<usize>| call(c"cuStreamSynchronize", [stream.get(), 0, 0, 0]);
    [stream, other].iter().for_each(|stream| _ = call(c"cuStreamCreate", [stream.as_ptr() as usize, 0, 0, 0]));

    assert_eq!((upload(), wait(other), target.get()), (0, 0, 0));
    assert_eq!((wait(stream), target.get()), (0, 7));
    upload();
    source.set(8);
    assert_ne!(wait(stream), 0);
}
