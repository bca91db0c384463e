//! Run-time choice of vector instructions.
//!
//! A kernel is plain Rust, written once. [`dispatch`] compiles it for each instruction set, so
//! every path computes the same bits.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum VectorPath {
    /// The target's baseline: SSE2 on x86-64, NEON on aarch64.
    Portable,
    Avx2,
    Avx512,
}

/// Invariant: only ever holds a path that this processor supports.
static ACTIVE: AtomicU8 = AtomicU8::new(VectorPath::Portable as u8);

impl VectorPath {
    /// From slowest to fastest.
    pub const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    pub fn best() -> Self {
        Self::ALL.into_iter().rfind(|path| path.is_supported()).unwrap_or(Self::Portable)
    }

    pub fn active() -> Self {
        Self::ALL[usize::from(ACTIVE.load(Relaxed))]
    }

    /// Makes this the path of the whole process, if the processor supports it.
    pub fn activate(self) -> bool {
        let supported = self.is_supported();
        if supported {
            ACTIVE.store(self as u8, Relaxed);
        }
        supported
    }

    pub fn is_supported(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => x86::avx2::is_supported(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => x86::avx512::is_supported(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    /// One list serves the detection and the compilation, so they cannot disagree.
    macro_rules! path {
        ($name:ident: $($feature:tt)*) => {
            pub mod $name {
                pub fn is_supported() -> bool {
                    $(is_x86_feature_detected!($feature))&&*
                }

                $(#[target_feature(enable = $feature)])*
                pub fn run<R>(kernel: impl FnOnce() -> R) -> R {
                    kernel()
                }
            }
        };
    }

    path!(avx2: "avx2" "bmi1" "bmi2" "lzcnt" "popcnt");
    path!(avx512: "avx512f" "avx512bw" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt");
}

/// Runs `kernel` on the active path. Only code that is inlined into it is compiled for that path,
/// so the closure and what it calls are marked `#[inline(always)]`.
#[inline(always)]
pub(crate) fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn portable<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    match VectorPath::active() {
        // SAFETY: `activate` found every feature that this path enables.
        #[cfg(target_arch = "x86_64")]
        VectorPath::Avx512 => unsafe { x86::avx512::run(kernel) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        VectorPath::Avx2 => unsafe { x86::avx2::run(kernel) },
        _ => portable(kernel),
    }
}
