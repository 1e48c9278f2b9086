//! What a new tool list lacks. Each loss makes a guard refuse a tool, or stop verifying a header.

use std::collections::HashMap;

use mcp_header_guard::{ListedAnnotation, ListedTool, ToolList};

/// An empty list in place of a long one should not flood a log.
const NAMED: usize = 20;

/// One line for each tool and each annotation that is in `old` and not in `new`.
pub fn losses(old: &ToolList, new: &ToolList) -> Vec<String> {
    let by_name: HashMap<_, _> = new.tools().iter().map(|tool| (tool.name(), tool)).collect();
    let mut all = old.tools().iter().flat_map(|tool| match by_name.get(tool.name()) {
        Some(successor) => lost_annotations(tool, successor),
        None => vec![format!("tool {:?} is gone", tool.name())],
    });
    let mut lines: Vec<_> = all.by_ref().take(NAMED).collect();
    let others = all.count();
    lines.extend((others > 0).then(|| format!("{others} more tools or annotations are gone")));
    lines
}

fn lost_annotations(old: &ListedTool, new: &ListedTool) -> Vec<String> {
    let is_lost = |annotation: &&ListedAnnotation| {
        !new.annotations().iter().any(|other| {
            other.token().eq_ignore_ascii_case(annotation.token())
                && other.path() == annotation.path()
        })
    };
    let describe = |annotation: &ListedAnnotation| {
        let (path, token) = (annotation.path().join("."), annotation.token());
        format!("tool {:?} no longer mirrors {path} in Mcp-Param-{token}", old.name())
    };
    old.annotations().iter().filter(is_lost).map(describe).collect()
}
