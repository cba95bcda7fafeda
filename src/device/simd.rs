//! Which vector instructions this CPU has.

/// A family of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InstructionSet {
    /// What any CPU runs
    Portable,
    /// AVX2 with BMI2
    Avx2,
    /// AVX-512 with the BW, VL and VBMI extensions
    Avx512,
}

/// Proof that this CPU has an instruction set, which is what makes the calls to its kernels safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(InstructionSet);

impl Simd {
    /// `None` if this CPU lacks the instructions.
    pub fn new(set: InstructionSet) -> Option<Self> {
        Self::available().into_iter().find(|simd| simd.0 == set)
    }

    /// Every form that runs here, slowest first.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut)]
        let mut forms = vec![Self(InstructionSet::Portable)];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("bmi2") && has!("popcnt") {
                forms.push(Self(InstructionSet::Avx2));
                if has!("avx512bw") && has!("avx512vl") && has!("avx512vbmi") {
                    forms.push(Self(InstructionSet::Avx512));
                }
            }
        }
        forms
    }

    pub fn best() -> Self {
        Self::available().pop().expect("the portable form runs anywhere")
    }

    pub fn set(self) -> InstructionSet {
        self.0
    }
}

impl std::fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Portable => "portable",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}

impl std::fmt::Display for Simd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
