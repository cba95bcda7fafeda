//! Which vector instructions this CPU has.

/// A value other than `Portable` must come from [`Simd::available`], because kernels run what it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Simd {
    Portable,
    Avx2,
    /// With the BW, VL and VBMI extensions.
    Avx512,
}

impl Simd {
    /// Every form that runs here, slowest first.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut)]
        let mut forms = vec![Self::Portable];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("bmi2") {
                forms.push(Self::Avx2);
                if has!("avx512bw") && has!("avx512vl") && has!("avx512vbmi") {
                    forms.push(Self::Avx512);
                }
            }
        }
        forms
    }

    pub fn best() -> Self {
        Self::available().pop().unwrap_or(Self::Portable)
    }
}

impl std::fmt::Display for Simd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Portable => "portable",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}
