//! The properties that each tool's schema declares.
//!
//! One that looks like a key on an annotated path, as `Key` beside `key`, is a twin, and a call may
//! have it. A `mirror` can annotate any key after the schemas are gone, so a loaded catalog keeps
//! the names of all.

use std::vec::Vec;

use super::Annotation;
use crate::header::as_text;
use crate::json::fold;
use crate::limits::{MAX_ANNOTATIONS, MAX_PATH_LEN, MAX_TWINS};

/// UTF-8 has neither byte.
const TOOL: u8 = 0xff;
const PROPERTY: u8 = 0xfe;

/// The [`Properties`] of each tool, in the order of the catalog's records.
///
/// ```text
/// TOOL  PROPERTY 1 "target"  PROPERTY 2 "zone"  TOOL  TOOL  PROPERTY 1 "query"
/// ```
#[derive(Default)]
pub struct Outlines(Vec<u8>);

#[derive(Clone, Copy)]
pub struct Properties<'a>(&'a [u8]);

impl Outlines {
    /// Adds a tool, whose properties are as for [`twins`].
    pub fn push<'a>(&mut self, properties: impl Iterator<Item = (usize, &'a str)>) {
        self.0.push(TOOL);
        for (depth, name) in properties {
            self.0.extend([PROPERTY, depth as u8]);
            self.0.extend(name.as_bytes());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Properties<'_>> {
        self.0.split(|&byte| byte == TOOL).skip(1).map(Properties)
    }
}

impl<'a> Properties<'a> {
    pub fn iter(self) -> impl Iterator<Item = (usize, &'a str)> {
        let each = self.0.split(|&byte| byte == PROPERTY).filter_map(<[u8]>::split_first);
        each.map(|(&depth, name)| (depth.into(), as_text(name)))
    }
}

/// The paths of a tool's twins: at most one more than it may have, which is enough to block it.
///
/// `properties` has the depth, from 1 to [`MAX_PATH_LEN`], and the name of each, parents first.
pub fn twins<'a>(
    properties: impl Iterator<Item = (usize, &'a str)>,
    annotations: &[Annotation<'a>],
) -> Vec<Vec<&'a str>> {
    let paths = annotations.iter().take(MAX_ANNOTATIONS).map(|annotation| annotation.path);
    // For each depth, a bit for each annotated path that leads through the latest property there.
    let mut through = [u64::MAX; 1 + MAX_PATH_LEN];
    let twins = properties.filter_map(|(depth, name)| {
        let (above, mut alike) = (through[depth - 1], None);
        through[depth] = 0;
        for (bit, path) in paths.clone().enumerate().filter(|(bit, _)| above >> bit & 1 == 1) {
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
