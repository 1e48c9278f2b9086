//! Checks the escapes in 64 bytes at a time (RFC 8259, section 7).

use fearless_simd::{prelude::*, u8x16, u8x64};

/// What the bytes so far demand of the next ones: a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Escapes {
    letter: u64,
    digits: u64,
}

/// A bit for each byte.
#[derive(Clone, Copy, Default)]
pub struct Escaped {
    /// The bytes of each escape but its backslash.
    pub inside: u64,
    /// Those among them that make the escape invalid.
    pub errors: u64,
}

impl Escapes {
    #[inline(always)]
    pub fn is_pending(self) -> bool {
        self.letter | self.digits != 0
    }

    /// Moves past `bytes`, less the first `skipped` of them. Masks start after those.
    #[inline(always)]
    pub fn scan<S: Simd>(&mut self, bytes: u8x64<S>, backslashes: u64, skipped: u32) -> Escaped {
        let letters = self.letters(backslashes);
        let rare = letters & !(common_letters(bytes) >> skipped);
        if rare | self.digits == 0 {
            return Escaped { inside: letters, errors: 0 };
        }
        let u = rare & bytes.simd_eq(b'u').to_bitmask() >> skipped;
        let b_or_r = (bytes | 0x10).simd_eq(b'r').to_bitmask() >> skipped;
        let hex = (bytes - b'0').simd_le(9) | ((bytes | 0x20) - b'a').simd_le(5);
        // Times 0b11110 puts four bits after each `u`. Two can overlap only after an error.
        let digits = (u128::from(u) * 0b11110) | u128::from(self.digits);
        self.digits = (digits >> 64) as u64;
        let digits = digits as u64;
        let errors = (rare & !(u | b_or_r)) | (digits & !(hex.to_bitmask() >> skipped));
        Escaped { inside: letters | digits, errors }
    }

    /// The bytes that follow a backslash which is not escaped itself.
    ///
    /// In a run of backslashes, every second one is escaped. A subtraction borrows through each
    /// run, and so fits the alternating pattern to where the run starts:
    ///
    /// ```text
    /// text          a\n\\b\\\"
    /// backslashes   .1.11.111.
    /// pattern       .111..1.11    backslashes that escape, and the letter after a run's last
    /// letters       ..1.1..1.1    the pattern, flipped at each backslash
    /// ```
    #[inline(always)]
    fn letters(&mut self, backslashes: u64) -> u64 {
        const ODD_OFFSETS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let runs = backslashes & !self.letter;
        let pattern = (runs << 1 | ODD_OFFSETS).wrapping_sub(runs) ^ ODD_OFFSETS;
        let letters = pattern ^ (backslashes | self.letter);
        self.letter = (pattern & backslashes) >> 63;
        letters
    }
}

/// Finds `"`, `\`, `/`, `f`, `n` and `t`, which all differ in their low nibble.
#[inline(always)]
fn common_letters<S: Simd>(bytes: u8x64<S>) -> u64 {
    // A dot fills each other place, where its own low nibble cannot lead.
    let by_low_nibble = u8x64::block_splat(u8x16::load_array(bytes.simd, *br#"..".t.f.....\.n/"#));
    by_low_nibble.swizzle_dyn_within_blocks(bytes & 0xf).simd_eq(bytes).to_bitmask()
}
