//! Adds the operator's `mirror` annotations to a catalog.
//!
//! Each record is read back into a definition, extended and written to a new catalog. A check then
//! needs one look-up, as it does without mirrors.

use std::collections::BTreeMap;
use std::iter;
use std::string::String;
use std::vec::Vec;

use super::declared::{Properties, twins};
use super::list::{Fault, Problem, ProblemKind};
use super::mirror::{Mirror, Mirrors};
use super::{Annotation, Catalog, CatalogBuilder, Definition, DefinitionError, Tool};
use crate::header::{PARAM_PREFIX, as_text};
use crate::limits::MAX_MIRRORED_CATALOG_LEN;

/// A tool of the new catalog, as the old one has it.
#[derive(Clone, Copy)]
struct Original<'a> {
    /// `None` for the fallback.
    name: Option<&'a str>,
    tool: Tool<'a>,
    /// Static data declares none.
    properties: Option<Properties<'a>>,
}

struct Merger<'a> {
    /// By tool. Those for every tool are under `None`.
    mirrors: BTreeMap<Option<&'a str>, Vec<(&'a Mirror<'a>, Vec<&'a str>)>>,
    is_out_of_memory: bool,
}

/// The catalog with the mirrors in it, and what is wrong between the two.
pub fn merge(catalog: &Catalog<'_>, mirrors: &Mirrors) -> (Catalog<'static>, Vec<Problem>) {
    let mirrors = Vec::from_iter(mirrors.iter());
    let mut merger = Merger::new(&mirrors);
    let mut problems = Vec::new();

    let mut outlines = catalog.outlines.iter().flat_map(|outlines| outlines.iter());
    let recorded = catalog.records().map(|record| Original {
        name: Some(as_text(record.name)),
        tool: record.tool,
        properties: outlines.next(),
    });
    let mut originals = Vec::from_iter(recorded);
    let named = merger.mirrors.keys().flatten().copied();
    for name in named.filter(|name| !catalog.tool(name.as_bytes()).is_listed()) {
        if catalog.is_given() {
            problems.push(Problem::new(&name.into(), ProblemKind::MirrorOfUnknownTool.into()));
        }
        if catalog.find(name.as_bytes()).is_none() {
            originals.push(Original {
                name: Some(name),
                tool: catalog.fallback(),
                properties: None,
            });
        }
    }
    let tools = originals.len();
    originals.push(Original { name: None, tool: catalog.fallback(), properties: None });

    let records_len = merger.records_len(&originals).unwrap_or_else(|| {
        merger.is_out_of_memory = true;
        merger.lens(&originals).sum()
    });
    let mut merged = Catalog::build_shared(tools, records_len, |builder| {
        originals.iter().try_for_each(|original| {
            merger.with_definition(original, |definition, problem| {
                problems.extend(problem);
                match original.name {
                    Some(_) => builder.add_new(&definition),
                    None => builder.add_fallback(&definition),
                }
            })
        })
    });
    (merged.census.is_given, merged.outlines) = (catalog.is_given(), catalog.outlines.clone());
    (merged, problems)
}

impl<'a> Merger<'a> {
    fn new(all: &'a [Mirror<'a>]) -> Self {
        let mut mirrors = BTreeMap::<_, Vec<_>>::new();
        for mirror in all {
            let path = mirror.path.iter().map(String::as_str).collect();
            mirrors.entry(mirror.tool.as_deref()).or_default().push((mirror, path));
        }
        Self { mirrors, is_out_of_memory: false }
    }

    fn lens(&self, originals: &[Original<'a>]) -> impl Iterator<Item = usize> {
        let len = |definition: Definition<'_>, _| CatalogBuilder::tool_len(&definition);
        originals.iter().map(move |original| self.with_definition(original, len))
    }

    /// Returns `None` past the limit. Each mirror for every tool is copied into every record.
    fn records_len(&self, originals: &[Original<'a>]) -> Option<usize> {
        let add = |sum, len| Some(sum + len).filter(|&sum| sum <= MAX_MIRRORED_CATALOG_LEN);
        self.lens(originals).try_fold(0, add)
    }

    /// Gives a tool with its mirrors, or else blocked and with the reason.
    fn with_definition<T>(
        &self,
        original: &Original<'a>,
        use_it: impl FnOnce(Definition<'_>, Option<Problem>) -> T,
    ) -> T {
        let Original { tool, properties, .. } = *original;
        let name = original.name.unwrap_or("*");
        let (hints, is_listed) = (tool.hints(), tool.is_listed());
        let blocked = Definition { hints, is_listed, ..Definition::blocked(name) };
        if tool.is_blocked() {
            return use_it(blocked, None);
        }
        let problem = |fault| Problem::new(&name.into(), fault);
        let unenforceable = |error| Some(problem(Fault::MirrorLimit(error)));

        let own_paths = Vec::from_iter(tool.params().map(|param| tool.path(param.slot)));
        let own = tool.params().zip(&own_paths).map(|(param, path)| Annotation {
            token: &as_text(param.header)[PARAM_PREFIX.len()..],
            path,
            types: param.types,
            is_derived: param.is_derived,
        });
        let mut annotations = Vec::from_iter(own);
        let keys = iter::once(None).chain(original.name.map(Some));
        for (mirror, path) in keys.filter_map(|key| self.mirrors.get(&key)).flatten() {
            if self.is_out_of_memory {
                return use_it(blocked, unenforceable(DefinitionError::OutOfMemory));
            }
            if let Err(fault) = add(&mut annotations, mirror, path) {
                return use_it(blocked, Some(problem(fault).at(path.join("."))));
            }
        }

        let twins = match properties {
            Some(properties) => twins(properties.iter(), &annotations),
            None => tool.twins().collect(),
        };
        let twins = Vec::from_iter(twins.iter().map(Vec::as_slice));
        let definition =
            Definition { annotations: &annotations, twins: &twins, blocked: false, ..blocked };
        match definition.validate() {
            Ok(()) => use_it(definition, None),
            Err(error) => use_it(blocked, unenforceable(error)),
        }
    }
}

fn add<'a>(
    annotations: &mut Vec<Annotation<'a>>,
    mirror: &Mirror<'a>,
    path: &'a [&'a str],
) -> Result<(), Fault> {
    let mut is_new = true;
    for other in &mut *annotations {
        if mirror.is_same_as(other.token, other.path, other.types).map_err(Fault::Mirror)? {
            (other.is_derived, is_new) = (true, false);
        }
    }
    if is_new {
        annotations.push(Annotation::of_types(mirror.token, path, mirror.types).derived());
    }
    Ok(())
}
