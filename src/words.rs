//! Tests on short byte strings, eight bytes at a time.
//!
//! Names and values mostly have 4 to 20 bytes, where a call to `memcmp` or a loop over the bytes
//! costs several times what two overlapping loads do.

/// Tells the compiler that a path is seldom taken, so that it lays out the other one straight.
#[cold]
#[inline]
pub fn rarely() {}

const ONES: u64 = u64::MAX / 255;

/// ORs together `test` of the words of two strings of one length. Words overlap, so that each
/// byte is in one and none has padding.
#[inline(always)]
fn scan(a: &[u8], b: &[u8], test: impl Fn(u64, u64) -> u64) -> u64 {
    let len = a.len();
    if len >= 8 {
        let mut found = test(word(a, 0), word(b, 0)) | test(word(a, len - 8), word(b, len - 8));
        if len > 16 {
            found |= test(word(a, 8), word(b, 8)) | test(word(a, len - 16), word(b, len - 16));
        }
        if len > 32 {
            found |= test(word(a, 16), word(b, 16)) | test(word(a, len - 24), word(b, len - 24));
        }
        if len > 48 { scan_long(a, b, test) } else { found }
    } else if len > 0 {
        test(spread(a), spread(b))
    } else {
        0
    }
}

#[inline(never)]
fn scan_long(a: &[u8], b: &[u8], test: impl Fn(u64, u64) -> u64) -> u64 {
    let words =
        a.as_chunks().0.iter().zip(b.as_chunks().0).chain(a.last_chunk().zip(b.last_chunk()));
    words.fold(0, |found, (a, b)| found | test(u64::from_ne_bytes(*a), u64::from_ne_bytes(*b)))
}

#[inline(always)]
fn word(text: &[u8], at: usize) -> u64 {
    text.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u64::from_ne_bytes(*bytes))
}

/// Fills a word with one to seven bytes, some of them repeated.
#[inline(always)]
fn spread(text: &[u8]) -> u64 {
    if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
        u64::from(u32::from_ne_bytes(first)) | u64::from(u32::from_ne_bytes(last)) << 32
    } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
        let half = u64::from(u16::from_ne_bytes(first)) | u64::from(u16::from_ne_bytes(last)) << 16;
        half | half << 32
    } else {
        text.first().map_or(0, |&byte| ONES * u64::from(byte))
    }
}

/// Bit 7 of each ASCII byte that is at least `least`.
#[inline(always)]
fn at_least(word: u64, least: u8) -> u64 {
    word.wrapping_add(ONES * u64::from(0x80 - least)) & (ONES << 7)
}

#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && scan(a, b, |a, b| a ^ b) == 0
}

/// Compares without regard to letter case. `known` must be ASCII.
#[inline(always)]
pub fn equal_but_for_case(name: &[u8], known: &[u8]) -> bool {
    let difference = |name: u64, known: u64| {
        let lower = known | (ONES << 5);
        let letters = at_least(lower, b'a') & !at_least(lower, b'z' + 1);
        (name ^ known) & !(letters >> 2)
    };
    name.len() == known.len() && scan(name, known, difference) == 0
}

/// Whether all bytes are ASCII from the space to the tilde.
#[inline(always)]
pub fn is_printable(text: &[u8]) -> bool {
    let unprintable =
        |word: u64, _| (word | !at_least(word, b' ') | at_least(word, 0x7f)) & (ONES << 7);
    scan(text, text, unprintable) == 0
}

/// How many bytes at the start of a word are ASCII that needs no escape in a JSON string.
#[inline]
pub fn plain_len(word: [u8; 8]) -> usize {
    let word = u64::from_le_bytes(word);
    let is_not = |byte: u8| at_least(word ^ (ONES * u64::from(byte)), 1);
    let plain = !word & at_least(word, b' ') & is_not(b'"') & is_not(b'\\');
    (!plain & (ONES << 7)).trailing_zeros() as usize / 8
}
