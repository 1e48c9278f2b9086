//! Tabulates the case folding of `src/json/fold.rs`.
//!
//! The standard library searches for each character, which takes long enough for a body of short
//! keys beyond ASCII to exploit. This table gives the same answers in two look-ups.

use std::path::Path;
use std::{env, fs, io};

const PAGE_LEN: u32 = 128;

/// To upper case where that is one character, then to the first of its lower case.
fn fold(character: char) -> char {
    let upper = Some(character.to_uppercase()).filter(|upper| upper.len() == 1);
    let upper = upper.and_then(|mut upper| upper.next()).unwrap_or(character);
    upper.to_lowercase().next().unwrap_or(upper)
}

fn main() -> io::Result<()> {
    let distance = |code: u32| char::from_u32(code).map_or(0, |own| fold(own) as i32 - code as i32);
    let last_cased = (0..=char::MAX.into()).rfind(|&code| distance(code) != 0).unwrap_or(0);

    // Most pages have no letter that folds, and share one entry.
    let (mut pages, mut index) = (Vec::<Vec<i32>>::new(), Vec::new());
    for start in (0..=last_cased).step_by(PAGE_LEN as usize) {
        let page = (start..start + PAGE_LEN).map(distance).collect();
        index.push(pages.iter().position(|known| *known == page).unwrap_or_else(|| {
            pages.push(page);
            pages.len() - 1
        }));
    }

    println!("cargo::rerun-if-changed=src/build.rs");
    let table = format!(
        "const PAGE_LEN: usize = {PAGE_LEN};
        static PAGE_INDEX: [u8; {}] = {index:?};
        static PAGES: [[i32; PAGE_LEN]; {}] = {pages:?};",
        index.len(),
        pages.len(),
    );
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("set by cargo")).join("fold.rs"), table)
}
