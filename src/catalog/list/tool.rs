//! The tools of a list, and the catalog that they make.
//!
//! A list may have half a million tools, and most users want only its catalog. So little more than
//! their text is kept, in one [`Store`], and a schema is read again whenever it is needed.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::string::String;
use std::sync::{Arc, OnceLock};
use std::vec::Vec;

use super::json::{Document, Object, Value};
use super::problem::{Problem, ProblemKind};
use super::schema::{ListedAnnotation, Schema};
use crate::catalog::declared::Outlines;
use crate::{Catalog, CatalogBuilder, Definition, DefinitionError, Hints};

/// One tool of a [`ToolList`](crate::ToolList).
#[derive(Clone)]
pub struct ListedTool {
    store: Arc<Store>,
    index: usize,
}

#[derive(Default)]
pub struct Store {
    /// Each tool's name, and then its definition.
    text: String,
    entries: Vec<Entry>,
    /// By the index of the tool.
    problems: BTreeMap<usize, Vec<Problem>>,
    annotations: OnceLock<Vec<Vec<ListedAnnotation>>>,
}

#[derive(Clone, Copy)]
struct Entry {
    name_start: u32,
    json_start: u32,
    end: u32,
    hints: Hints,
    has_annotations: bool,
    has_another_definition: bool,
}

impl ListedTool {
    /// The tool's name.
    pub fn name(&self) -> &str {
        self.store.name(self.index)
    }

    /// Its definition, as the server wrote it.
    pub fn json(&self) -> &str {
        self.store.json(self.index)
    }

    /// What its server says that it does.
    pub fn hints(&self) -> Hints {
        self.store.entries[self.index].hints
    }

    /// The annotations that can be enforced: those that are reachable and have a valid, unique
    /// token.
    pub fn annotations(&self) -> &[ListedAnnotation] {
        let store = &self.store;
        let read = |index| store.with_schema(index, |schema| schema.annotations());
        &store.annotations.get_or_init(|| store.indexes().map(read).collect())[self.index]
    }

    /// What is wrong with it.
    pub fn problems(&self) -> &[Problem] {
        self.store.problems(self.index)
    }

    /// Whether it breaks a rule of the specification, so that a client must drop it.
    pub fn is_invalid(&self) -> bool {
        self.problems().iter().any(|problem| !problem.blocks_calls())
    }

    /// Whether the guard cannot check calls to it, and so refuses them.
    pub fn is_blocked(&self) -> bool {
        self.problems().iter().any(Problem::blocks_calls)
    }
}

impl fmt::Debug for ListedTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ListedTool");
        fields.field("json", &self.json()).field("problems", &self.problems()).finish()
    }
}

impl Store {
    /// Adds an entry of the list. Returns `None` if it has no name.
    pub fn push(&mut self, entry: Value<'_>) -> Option<()> {
        let members = entry.object()?;
        let name = members.get("name")?.string()?;
        let name_start = self.text.len() as u32;
        self.text.extend([&name, entry.text]);
        self.entries.push(Entry {
            name_start,
            json_start: name_start + name.len() as u32,
            end: self.text.len() as u32,
            hints: hints(&members).unwrap_or_default(),
            has_annotations: false,
            has_another_definition: false,
        });
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn finish(mut self) -> (Vec<ListedTool>, Catalog<'static>) {
        self.text.shrink_to_fit();
        self.remove_repeats();
        let mut outlines = Outlines::default();
        let records_len = self.indexes().map(|index| self.judge(index, &mut outlines)).sum();
        let mut catalog = Catalog::build_shared(self.entries.len(), records_len, |builder| {
            let add = |index| self.with_definition(index, |tool| builder.add_new(&tool));
            self.indexes().try_for_each(add)
        });
        catalog.outlines = Some(outlines.into());
        let store = Arc::new(self);
        (store.indexes().map(|index| ListedTool { store: store.clone(), index }).collect(), catalog)
    }

    fn indexes(&self) -> std::ops::Range<usize> {
        0..self.entries.len()
    }

    fn name(&self, index: usize) -> &str {
        let entry = self.entries[index];
        &self.text[entry.name_start as usize..entry.json_start as usize]
    }

    fn json(&self, index: usize) -> &str {
        let entry = self.entries[index];
        &self.text[entry.json_start as usize..entry.end as usize]
    }

    fn problems(&self, index: usize) -> &[Problem] {
        self.problems.get(&index).map_or(&[], Vec::as_slice)
    }

    /// Keeps the first entry of each name, and notes whether another one differed from it.
    fn remove_repeats(&mut self) {
        let mut firsts = HashMap::with_capacity(self.entries.len());
        let (mut kept, mut repeats) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for index in self.indexes() {
            match *firsts.entry(self.name(index)).or_insert(index) {
                first if first == index => kept.push(index),
                first => repeats.entry(first).or_default().push(self.json(index)),
            }
        }
        let differs = |index| repeats.get(&index).is_some_and(|o| !same_value(self.json(index), o));
        let entry = |index| Entry { has_another_definition: differs(index), ..self.entries[index] };
        self.entries = kept.into_iter().map(entry).collect();
    }

    /// Notes a tool's problems and properties, and returns the bytes that its record will take.
    fn judge(&mut self, index: usize, outlines: &mut Outlines) -> usize {
        let name = self.name(index);
        let (has_annotations, mut problems, len) = self.with_schema(index, |schema| {
            outlines.push(schema.properties());
            let len = schema.with_definition(name, |tool| match tool.validate() {
                _ if self.entries[index].has_another_definition => {
                    Err(DefinitionError::RepeatedTool)
                }
                valid => valid.map(|()| CatalogBuilder::tool_len(&tool)),
            });
            (schema.has_annotations(), schema.problems(name), len)
        });
        let error = len.err().map(ProblemKind::Unenforceable);
        problems.extend(error.map(|kind| Problem::new(&name.into(), kind.into())));
        let len = len.ok().filter(|_| !problems.iter().any(Problem::blocks_calls));
        let len = len.unwrap_or_else(|| CatalogBuilder::tool_len(&Definition::blocked(name)));

        self.entries[index].has_annotations = has_annotations;
        if !problems.is_empty() {
            self.problems.insert(index, problems);
        }
        len
    }

    /// What a catalog holds of a tool that has been [judged](Self::judge).
    fn with_definition<T>(&self, index: usize, use_it: impl FnOnce(Definition<'_>) -> T) -> T {
        let (name, entry) = (self.name(index), self.entries[index]);
        let use_it = |tool: Definition<'_>| use_it(tool.with_hints(entry.hints));
        if self.problems(index).iter().any(Problem::blocks_calls) {
            use_it(Definition::blocked(name))
        } else if entry.has_annotations {
            self.with_schema(index, |schema| schema.with_definition(name, use_it))
        } else {
            use_it(Definition::new(name, &[]))
        }
    }

    fn with_schema<T>(&self, index: usize, use_it: impl FnOnce(&Schema<'_>) -> T) -> T {
        use_it(&Schema::of_tool(Document::new(self.json(index)).root()))
    }
}

/// A hint that is no boolean counts as absent. `destructiveHint` applies only to a tool that writes.
fn hints(tool: &Object<'_>) -> Option<Hints> {
    let hints = tool.get("annotations")?.object()?;
    let text = |name, in_snake_case| Some(hints.get_spelled(name, in_snake_case)?.text);
    let read_only = text("readOnlyHint", "read_only_hint") == Some("true");
    let only_adds = text("destructiveHint", "destructive_hint") == Some("false");
    Some(Hints { read_only, destructive: !read_only && !only_adds })
}

/// Whether the texts are all one value, whatever their spacing and the order of their members.
fn same_value(first: &str, others: &[&str]) -> bool {
    let value = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    let parsed = LazyCell::new(|| value(first));
    others.iter().all(|&other| other == first || (parsed.is_some() && value(other) == *parsed))
}
