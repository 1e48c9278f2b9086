//! Chooses vector instructions at run time, with or without `std`.
//!
//! This is the core's only `unsafe`: each block turns a CPU check into a `fearless_simd` token.

#![allow(unsafe_code)]

use core::fmt;

#[cfg(target_arch = "aarch64")]
use fearless_simd::Neon;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512, Sse4_2};
use fearless_simd::{Fallback, Simd};

/// A set of vector instructions that this CPU has. All of them give the same verdicts.
///
/// The default is the fastest one.
///
/// ```
/// use mcp_header_guard::{Backend, Settings};
///
/// let portable = Backend::available().find(|backend| backend.name() == "portable").unwrap();
/// let settings = Settings::default().backend(portable);
/// ```
#[derive(Clone, Copy)]
pub struct Backend {
    token: Token,
    /// A bit for each accelerator that is off.
    off: u8,
}

/// A part of the JSON reader that only saves time. Tests turn each off, and get the same verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accelerator {
    /// Takes a short string or a number in one step.
    Tokens,
    /// Skips the inside of a long string.
    Text,
    /// Skips arrays and objects that have no watched key.
    Blocks,
}

impl Accelerator {
    /// Every one of them.
    pub const ALL: &[Self] = &[Self::Tokens, Self::Text, Self::Blocks];
}

#[derive(Clone, Copy)]
enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse(Sse4_2),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    Portable,
}

/// Without real vectors, text and blocks would be skipped no faster than they are read.
const PORTABLE: Backend = Backend { token: Token::Portable, off: 0 }
    .without(Accelerator::Text)
    .without(Accelerator::Blocks);

/// Work that is written once and compiled for each back end.
///
/// `run` and all the vector code that it calls must be `#[inline(always)]`: a function that stays
/// apart is compiled without the CPU's features.
pub(crate) trait Kernel {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

impl Backend {
    /// The back ends that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        detect().into_iter().flatten().map(|token| Self { token, off: 0 }).chain([PORTABLE])
    }

    /// One of `avx512`, `avx2`, `sse`, `neon` and `portable`.
    pub fn name(self) -> &'static str {
        match self.token {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Token::Sse(_) => "sse",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "neon",
            Token::Portable => "portable",
        }
    }

    /// The same back end with one accelerator off.
    #[must_use]
    pub const fn without(self, accelerator: Accelerator) -> Self {
        Self { off: self.off | 1 << accelerator as u8, ..self }
    }

    #[inline]
    pub(crate) fn uses(self, accelerator: Accelerator) -> bool {
        self.off & 1 << accelerator as u8 == 0
    }

    #[inline]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        self.run_on_vectors(kernel).unwrap_or_else(run_portably)
    }

    /// Gives the kernel back if this is the portable back end.
    #[inline]
    pub(crate) fn run_on_vectors<K: Kernel>(self, kernel: K) -> Result<K::Output, K> {
        match self.token {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => Ok(enter(simd, kernel)),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => Ok(enter(simd, kernel)),
            #[cfg(target_arch = "x86_64")]
            Token::Sse(simd) => Ok(enter(simd, kernel)),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(simd) => Ok(enter(simd, kernel)),
            Token::Portable => Err(kernel),
        }
    }
}

pub(crate) fn run_portably<K: Kernel>(kernel: K) -> K::Output {
    enter(Fallback::new(), kernel)
}

// Kept apart, so that one back end's stack frame does not burden the others.
#[inline(never)]
fn enter<S: Simd, K: Kernel>(simd: S, kernel: K) -> K::Output {
    simd.vectorize(
        #[inline(always)]
        move || kernel.run(simd),
    )
}

#[cfg(target_arch = "x86_64")]
fn detect() -> [Option<Token>; 3] {
    #[rustfmt::skip]
    cpufeatures::new!(
        avx512, "adx", "aes", "avx512bitalg", "avx512bw", "avx512cd", "avx512dq", "avx512f",
        "avx512ifma", "avx512vbmi", "avx512vbmi2", "avx512vl", "avx512vnni", "avx512vpopcntdq",
        "bmi1", "bmi2", "cmpxchg16b", "fma", "fxsr", "gfni", "lzcnt", "movbe", "pclmulqdq", "popcnt",
        "rdrand", "rdseed", "sha", "vaes", "vpclmulqdq", "xsave", "xsavec", "xsaveopt", "xsaves"
    );
    #[rustfmt::skip]
    cpufeatures::new!(
        avx2, "avx2", "bmi1", "bmi2", "cmpxchg16b", "f16c", "fma", "fxsr", "lzcnt", "movbe",
        "popcnt", "xsave"
    );
    cpufeatures::new!(sse, "cmpxchg16b", "fxsr", "popcnt", "sse4.2");
    [
        // SAFETY: the CPU has each feature that `Avx512::assume_supported` enables.
        avx512::get().then(|| Token::Avx512(unsafe { Avx512::assume_supported() })),
        // SAFETY: the CPU has each feature that `Avx2::assume_supported` enables.
        avx2::get().then(|| Token::Avx2(unsafe { Avx2::assume_supported() })),
        // SAFETY: the CPU has each feature that `Sse4_2::assume_supported` enables.
        sse::get().then(|| Token::Sse(unsafe { Sse4_2::assume_supported() })),
    ]
}

#[cfg(target_arch = "aarch64")]
fn detect() -> [Option<Token>; 1] {
    [fearless_simd::Level::baseline().as_neon().map(Token::Neon)]
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn detect() -> [Option<Token>; 0] {
    []
}

impl Default for Backend {
    fn default() -> Self {
        Self::available().next().unwrap_or(PORTABLE)
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        let mut off = Accelerator::ALL.iter().filter(|&&accelerator| !self.uses(accelerator));
        off.try_for_each(|accelerator| write!(f, " without {accelerator:?}"))
    }
}
