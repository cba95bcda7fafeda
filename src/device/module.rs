//! Compiled kernels, loaded from where they lie in the program. cudarc's own loader would first copy megabytes.

use crate::error::Result;
use cudarc::driver::{CudaContext, result, sys};
use std::ffi::CString;
use std::sync::Arc;

/// The compiled form of one file in `kernels/`.
pub struct Module {
    pub name: &'static str,
    pub fatbin: &'static Fatbin<[u8]>,
}

/// The driver reads its headers as 64-bit words.
#[repr(C, align(8))]
pub struct Fatbin<Bytes: ?Sized>(pub Bytes);

pub(super) struct LoadedModule {
    context: Arc<CudaContext>,
    handle: sys::CUmodule,
}

#[derive(Clone)]
pub struct Kernel {
    /// Valid for as long as its module is loaded.
    pub(super) function: sys::CUfunction,
    _module: Arc<LoadedModule>,
}

// SAFETY: any thread may use the driver's handles, and many at once.
unsafe impl Send for LoadedModule {}
// SAFETY: as above.
unsafe impl Sync for LoadedModule {}
// SAFETY: as above.
unsafe impl Send for Kernel {}

impl LoadedModule {
    pub fn new(module: &Module, context: &Arc<CudaContext>) -> Result<Arc<Self>> {
        context.bind_to_thread()?;
        // SAFETY: the image is a whole fatbin, aligned, and never freed.
        let handle = unsafe { result::module::load_data(module.fatbin.0.as_ptr().cast()) }?;
        Ok(Arc::new(Self { context: context.clone(), handle }))
    }

    pub fn kernel(self: &Arc<Self>, name: &str, shared_bytes: usize) -> Result<Kernel> {
        const SHARED: sys::CUfunction_attribute =
            sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        self.context.bind_to_thread()?;
        let name = CString::new(name).expect("a kernel's name has no zero byte");
        // SAFETY: the module is loaded until `self` is dropped.
        let function = unsafe { result::module::get_function(self.handle, name) }?;
        // SAFETY: the function has just come from the driver.
        unsafe { result::function::set_function_attribute(function, SHARED, shared_bytes as i32) }?;
        Ok(Kernel { function, _module: self.clone() })
    }
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        if self.context.bind_to_thread().is_ok() {
            // SAFETY: every kernel holds its module, so none is left.
            let _ = unsafe { result::module::unload(self.handle) };
        }
    }
}
