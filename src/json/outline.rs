//! What the validator tells the walker of a block: where the keys are, and how deep.

pub struct Outline {
    /// The opening quote of each key.
    pub keys: [u64; 4],
    pub openers: [u64; 4],
    pub closers: [u64; 4],
    pub depth_at_start: usize,
    /// No byte of the block is at a lesser depth than this.
    pub shallowest: usize,
}

impl Outline {
    /// Calls `visit` with the offset of each key's opening quote, and the key's depth.
    #[inline(always)]
    pub fn for_each_key(&self, mut visit: impl FnMut(u8, usize)) {
        let mut depth = self.depth_at_start;
        for word in 0..4 {
            let depth_after = |bytes: u64| {
                let count = |brackets: &[u64; 4]| (brackets[word] & bytes).count_ones() as usize;
                depth + count(&self.openers) - count(&self.closers)
            };
            let mut keys = self.keys[word];
            while keys != 0 {
                visit(
                    (word * 64) as u8 | keys.trailing_zeros() as u8,
                    depth_after(keys ^ (keys - 1)),
                );
                keys &= keys - 1;
            }
            depth = depth_after(!0);
        }
    }
}
