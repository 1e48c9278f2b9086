//! Random settings, catalogs and requests from a seed.
//!
//! Each choice is the right one unless `slips` says otherwise. Slips are rare, so that most
//! requests get to the later steps and many have exactly one fault.

mod catalog;
mod json;
mod mirror;
mod request;
mod types;

pub use catalog::World;

pub struct Generator {
    pub rng: fastrand::Rng,
    /// One choice in this many slips.
    care: u32,
    /// One character in this many is escaped without need.
    plainness: u32,
    /// One gap between tokens in this many has white space.
    density: u32,
    /// Whether most tokens suit the reader's fast path, so that it leaves that path at any place.
    simple: bool,
    /// Whether headers are nearly always complete and canonical, as they must be behind the rules.
    exact: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut generator = Self {
            rng: fastrand::Rng::with_seed(seed),
            care: 1,
            plainness: 1,
            density: 1,
            simple: false,
            exact: false,
        };
        generator.change_style();
        generator
    }

    fn change_style(&mut self) {
        self.care = self.pick(&[u32::MAX, 300, 100, 40]);
        self.simple = self.rng.bool();
        self.plainness = if self.simple { u32::MAX } else { self.pick(&[u32::MAX, 40, 4, 1]) };
        self.density = self.pick(&[u32::MAX, u32::MAX, 10, 2]);
    }

    fn stays_simple(&mut self) -> bool {
        self.simple && !self.one_in(8)
    }

    /// Whether to take a liberty with the headers that a pass would repair.
    fn is_lax(&mut self) -> bool {
        !self.exact || self.one_in(12)
    }

    fn slips(&mut self) -> bool {
        self.one_in(self.care)
    }

    /// `right`, or after a slip one of `others`.
    fn mostly(&mut self, right: &str, others: &[&str]) -> String {
        if self.slips() { self.pick(others) } else { right }.into()
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Mostly small, and now and then longer than any block that the reader works in.
    fn length(&mut self) -> usize {
        let bounds = [3, 3, 10, 10, 10, 10, 30, 70, 140, 700];
        let bound = if self.stays_simple() { 8 } else { self.pick(&bounds) };
        self.rng.usize(..bound)
    }

    fn recased(&mut self, text: &str) -> String {
        match self.rng.u8(..4) {
            0 => text.to_ascii_lowercase(),
            1 => text.to_ascii_uppercase(),
            _ => text.into(),
        }
    }

    /// Changes, adds or drops a few bytes.
    pub fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.rng.usize(..=bytes.len());
        let end = (at + self.rng.usize(..3)).min(bytes.len());
        let new = match self.rng.u8(..8) {
            0 => return bytes.truncate(at),
            1 => Vec::new(),
            2 => vec![self.rng.u8(..)],
            3 => bytes[self.rng.usize(..=at)..at].iter().copied().take(12).collect(),
            _ => vec![self.pick(b"{}[]\",:\\ \n\0-+.eE019tfnu\x80\xc3\xe2\xed\xf0")],
        };
        bytes.splice(at..end, new);
    }

    /// Places to cut a body of this length into chunks, some of them empty.
    pub fn cuts(&mut self, length: usize) -> Vec<usize> {
        let count = self.pick(&[1, 2, 5, length / 40, length / 3]);
        let mut cuts: Vec<_> = (0..count).map(|_| self.rng.usize(..=length)).collect();
        cuts.sort_unstable();
        cuts
    }
}
