//! Numbers in records of plain bytes, which can lie in any memory at any alignment.

/// The number that takes `LEN` bytes of a record, from offset `AT`.
#[derive(Clone, Copy)]
pub struct Field<const AT: usize, const LEN: usize>;

impl<const AT: usize, const LEN: usize> Field<AT, LEN> {
    #[inline]
    pub fn get<const N: usize>(self, record: &[u8; N]) -> usize {
        let mut bytes = [0; 4];
        bytes[..LEN].copy_from_slice(&record[AT..AT + LEN]);
        u32::from_le_bytes(bytes) as usize
    }

    /// Stores the lowest `LEN` bytes of `number`.
    #[inline]
    pub fn set<const N: usize>(self, record: &mut [u8; N], number: usize) {
        record[AT..AT + LEN].copy_from_slice(&number.to_le_bytes()[..LEN]);
    }
}
