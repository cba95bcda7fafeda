//! Finding CUDA devices and loading kernels onto them.

use super::allocator::Allocator;
use crate::error::{Error, Result};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{CudaContext, CudaFunction, CudaModule, DriverError};
use cudarc::nvrtc::Ptx;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// The first driver that loads our fatbins, as CUDA writes versions.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: (i32, i32) = (7, 5);
/// With less than this, or than an eighth of its memory, a device is taken up by other programs.
const LEAST_FREE: usize = 256 << 20;

static PROBE: Module = Module { name: "probe", fatbin: include_bytes!("../../kernels/probe.fatbin") };

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        if error.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            return Self::DeviceMemory;
        }
        Self::Device(format!("the GPU failed: {}; run `seqsweep doctor`, or use --backend cpu", describe(error)))
    }
}

fn has_driver() -> bool {
    // SAFETY: loading the driver runs only its own initialisers.
    unsafe {
        // Never closed, or cudarc would unload it after this look and then load it again.
        libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY);
        sys::is_culib_present()
    }
}

fn describe(error: DriverError) -> String {
    match error.error_string() {
        Ok(text) => format!("{} ({:?})", text.to_string_lossy(), error.0),
        Err(_) => format!("{:?}", error.0),
    }
}

/// The compiled form of one file in `kernels/`.
pub struct Module {
    pub name: &'static str,
    pub fatbin: &'static [u8],
}

pub type Kernel = CudaFunction;

/// Held by one slot of a device at a time.
pub type Turn<'a> = MutexGuard<'a, ()>;

pub struct Gpu {
    pub(super) context: Arc<CudaContext>,
    pub name: String,
    pub capability: (i32, i32),
    /// What its kernels were compiled for, such as 80 for sm_80.
    pub architecture: i32,
    pub memory: usize,
    pub multiprocessors: usize,
    /// The most shared memory that one block can have.
    pub shared_memory: usize,
    /// Bytes that buffers may still take.
    allowance: AtomicUsize,
    modules: Mutex<HashMap<&'static str, Arc<CudaModule>>>,
    /// The shared memory that each kernel may have. It never shrinks, since another job may still need it.
    shared_limits: Mutex<HashMap<String, usize>>,
    pub(super) allocator: Allocator,
    turn: Mutex<()>,
}

impl Gpu {
    /// How many devices there are; the error says why there is none.
    pub fn count() -> Result<usize> {
        let unusable = |cause: String| Error::Device(format!("the NVIDIA driver is unusable: {cause}"));
        if !has_driver() {
            return Err(Error::Device("no NVIDIA driver is installed".into()));
        }
        let count = match CudaContext::device_count() {
            Ok(0) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => {
                return Err(Error::Device("no GPU is visible".into()));
            }
            other => other.map_err(|error| unusable(describe(error)))?,
        };
        let mut version = 0;
        // SAFETY: the driver writes one integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
        if version < OLDEST_DRIVER {
            return Err(unusable("it is older than CUDA 12 (driver 525)".into()));
        }
        Ok(count as usize)
    }

    /// `allowance` limits the bytes of all buffers on this device together. The error says why it is of no use.
    pub fn open(ordinal: usize, allowance: Option<usize>) -> Result<Arc<Self>> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::Device(format!("there is no GPU {ordinal}; the visible ones are 0 to {}", count - 1)));
        }
        let unusable = |cause: String| Error::Device(format!("GPU {ordinal} {cause}"));
        let mut gpu = Self::start(ordinal, allowance).map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_DEVICE_UNAVAILABLE | CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                unusable(format!("is busy: {}", describe(error)))
            }
            _ => unusable(format!("does not start: {}", describe(error))),
        })?;
        if gpu.capability < OLDEST_CAPABILITY {
            return Err(unusable(format!("({}) is older than compute capability 7.5", gpu.name)));
        }
        let (free, _) = cudarc::driver::result::mem_get_info()?;
        if free < LEAST_FREE.min(gpu.memory / 8) {
            return Err(unusable(format!("is busy: only {} MiB of its memory are free", free >> 20)));
        }
        let probe = gpu.context.load_module(Ptx::from_binary(PROBE.fatbin.into()));
        gpu.architecture = (probe.and_then(|module| module.load_function(PROBE.name)?.ptx_version()))
            .map_err(|error| unusable(format!("cannot load the kernels: {}", describe(error))))?;
        Ok(Arc::new(gpu))
    }

    fn start(ordinal: usize, allowance: Option<usize>) -> Result<Self, DriverError> {
        let device = cudarc::driver::result::device::get(ordinal as i32)?;
        // SAFETY: `device` came from the driver. Waiting threads sleep, which leaves their cores to the parsers.
        unsafe { sys::cuDevicePrimaryCtxSetFlags_v2(device, sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32) }
            .result()?;
        let context = CudaContext::new(ordinal)?;
        Ok(Self {
            architecture: 0,
            name: context.name()?,
            capability: context.compute_capability()?,
            memory: context.total_mem()?,
            multiprocessors: context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            shared_memory: context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                as usize,
            allowance: AtomicUsize::new(allowance.unwrap_or(usize::MAX)),
            modules: Mutex::default(),
            shared_limits: Mutex::default(),
            allocator: Allocator::new(context.clone()),
            turn: Mutex::default(),
            context,
        })
    }

    pub fn ordinal(&self) -> usize {
        self.context.ordinal()
    }

    /// Slots that start together stay in step, and then idle together. Taking turns staggers them.
    pub fn take_turn(&self) -> Turn<'_> {
        self.turn.lock().expect("no panic under this lock")
    }

    /// Looks a kernel up, and lets it have `shared_bytes` of dynamic shared memory. A module is loaded once.
    pub fn kernel(&self, module: &Module, name: &str, shared_bytes: usize) -> Result<Kernel> {
        let mut modules = self.modules.lock().expect("no panic under this lock");
        let loaded = match modules.entry(module.name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.context.load_module(Ptx::from_binary(module.fatbin.into()))?),
        };
        let mut limits = self.shared_limits.lock().expect("no panic under this lock");
        let shared_bytes = shared_bytes.max(limits.get(name).copied().unwrap_or(0));
        self.context.bind_to_thread()?;
        let kernel = loaded.load_function(name)?;
        kernel.set_attribute(
            sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            shared_bytes as i32,
        )?;
        limits.insert(name.into(), shared_bytes);
        Ok(kernel)
    }

    /// From now on, freed buffers are kept for later use, up to an eighth of the memory.
    pub fn reuse_freed_buffers(&self) {
        self.allocator.allow(self.memory / 8);
    }

    /// After some faults, nothing works until the process starts anew.
    pub fn is_lost(&self) -> bool {
        self.context.synchronize().is_err()
    }

    /// Bytes that `--gpu-memory` still allows.
    pub fn allowance(&self) -> usize {
        self.allowance.load(Relaxed)
    }

    pub(super) fn reserve(&self, bytes: usize) -> Result<()> {
        self.allowance
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes))
            .map(drop)
            .map_err(|_| Error::DeviceMemory)
    }

    pub(super) fn release(&self, bytes: usize) {
        self.allowance.fetch_add(bytes, Relaxed);
    }
}
