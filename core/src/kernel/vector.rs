//! Run-time choice of vector instructions.
//!
//! A kernel is plain Rust, written once. [`dispatch`] compiles it for each instruction set, so
//! every path computes the same bits.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};

/// A set of instructions that the kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum VectorPath {
    /// The target's baseline: SSE2 on x86-64, NEON on aarch64.
    Portable,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

/// The best path that may be taken, if the processor has it.
static HIGHEST: AtomicU8 = AtomicU8::new(VectorPath::Avx512 as u8);

impl VectorPath {
    /// From slowest to fastest.
    pub const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    /// In lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// The fastest that this processor has.
    pub fn best() -> Self {
        Self::ALL.into_iter().rfind(|path| path.is_supported()).unwrap_or(Self::Portable)
    }

    /// The one in use, which is the best unless another was activated.
    pub fn active() -> Self {
        Self::best().min(Self::ALL[usize::from(HIGHEST.load(Relaxed))])
    }

    /// Makes this the path of the whole process, if the processor has it. That is only of use for
    /// testing and timing the slower ones.
    pub fn activate(self) -> bool {
        let is_supported = self.is_supported();
        if is_supported {
            HIGHEST.store(self as u8, Relaxed);
        }
        is_supported
    }

    /// Whether this processor has it.
    pub fn is_supported(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => V3::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => V4::is_available(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

/// Runs `kernel` on the active path. Only code that is inlined into it is compiled for that path,
/// so the closure and what it calls are marked `#[inline(always)]`.
#[inline(always)]
pub(crate) fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn portable<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[cfg(target_arch = "x86_64")]
    {
        let highest = HIGHEST.load(Relaxed);
        if highest >= VectorPath::Avx512 as u8
            && let Some(avx512) = V4::try_new()
        {
            return avx512.vectorize(kernel);
        }
        if highest >= VectorPath::Avx2 as u8
            && let Some(avx2) = V3::try_new()
        {
            return avx2.vectorize(kernel);
        }
    }
    portable(kernel)
}
