//! Checks UTF-8 (RFC 3629, section 4).
//!
//! ```text
//! bytes          61 C3 A9 E4 B8 96
//! leads           .  1  .  1  .  .
//! expected        .  .  1  .  1  1    must be exactly the continuation bytes
//! ```

use fearless_simd::Simd;

use super::mask::{Carry, Mask, MaskOps};
use super::planes::Planes;

#[derive(Default)]
pub struct Utf8 {
    lead: Carry,
    lead_of_three: Carry,
    lead_of_four: Carry,
    needs_high_second: Carry,
    needs_low_second: Carry,
}

impl Utf8 {
    /// Whether the last block may have ended inside a character.
    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        (self.lead | self.lead_of_three | self.lead_of_four).is_set()
    }

    #[inline(always)]
    pub fn errors<S: Simd>(&mut self, bytes: &Planes<S>) -> Mask<S> {
        let continuation = bytes.bit(7) & !bytes.bit(6);
        // Each of these includes the leads of longer sequences.
        let lead = bytes.bit(7) & bytes.bit(6);
        let lead_of_three = lead & bytes.bit(5);
        let lead_of_four = lead_of_three & bytes.bit(4);

        let after_lead_of_four = lead_of_four.trail(&mut self.lead_of_four);
        let expected = lead.advance(&mut self.lead)
            | lead_of_three.trail(&mut self.lead_of_three).after(2)
            | after_lead_of_four.after(3);

        let c0_or_c1 = bytes.high_nibble(0xc0) & !(bytes.bit(3) | bytes.bit(2) | bytes.bit(1));
        let past_f4 =
            lead_of_four & (bytes.bit(3) | (bytes.bit(2) & (bytes.bit(1) | bytes.bit(0))));

        // Four leads allow only part of the range of second bytes, to rule out overlong forms,
        // surrogates and values past U+10FFFF. The range splits at A0, or at 90 for F0 and F4.
        let high_second = bytes.bit(5) | (bytes.bit(4) & after_lead_of_four.after(1));
        let needs_high = (bytes.byte(0xe0) | bytes.byte(0xf0)).advance(&mut self.needs_high_second);
        let needs_low = (bytes.byte(0xed) | bytes.byte(0xf4)).advance(&mut self.needs_low_second);
        let out_of_range = (needs_high & !high_second) | (needs_low & high_second);

        (expected ^ continuation) | c0_or_c1 | past_f4 | out_of_range
    }
}
