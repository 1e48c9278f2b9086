//! Finds the declared properties that look like a key on an annotated path, as `Key` beside `key`.

use std::vec::Vec;

use crate::json::fold;
use crate::limits::{MAX_ANNOTATIONS, MAX_PATH_LEN, MAX_TWINS};

/// The paths of a tool's twins: at most one more than it may have, which is enough to block it.
///
/// `properties` has the depth, from 1, and the name of each declared property, parents first.
pub fn twins<'a>(
    properties: impl Iterator<Item = (usize, &'a str)>,
    annotated: &[Vec<&'a str>],
) -> Vec<Vec<&'a str>> {
    let annotated = &annotated[..annotated.len().min(MAX_ANNOTATIONS)];
    // For each depth, a bit for each annotated path that leads through the latest property there.
    let mut through = [u64::MAX; 1 + MAX_PATH_LEN];
    let twins =
        properties.filter(|&(depth, _)| depth <= MAX_PATH_LEN).filter_map(|(depth, name)| {
            let (above, mut alike) = (through[depth - 1], None);
            through[depth] = 0;
            for (bit, path) in annotated.iter().enumerate().filter(|(bit, _)| above >> bit & 1 == 1)
            {
                match path.get(depth - 1) {
                    Some(&key) if key == name => through[depth] |= 1 << bit,
                    Some(key) if fold(key).eq(fold(name)) => alike = Some(path),
                    _ => {}
                }
            }
            alike.filter(|_| through[depth] == 0).map(|path| [&path[..depth - 1], &[name]].concat())
        });
    twins.take(MAX_TWINS + 1).collect()
}
