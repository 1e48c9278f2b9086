//! The operator's annotations.

use super::catalog::{Annotation, Step};
use super::json::Json;
use super::types::{Type, named, pointer_keys};

/// Adds those of a valid `mirror` setting to a tool's own. None if the two conflict.
pub fn merge(
    setting: &str,
    tool: &[u8],
    schema: Json,
    mut all: Vec<Annotation>,
) -> Option<Vec<Annotation>> {
    for item in setting.split([',', ' ']).filter(|item| !item.is_empty()) {
        let (place, header) = item.rsplit_once('=').unwrap();
        let keys = pointer_keys(place.as_bytes()).unwrap();
        if !place.starts_with("*/") && keys[0].as_bytes() != tool {
            continue;
        }
        let header = header.to_ascii_lowercase();
        let (token, kind) = header.split_once(':').unwrap();
        let kind: Type = named(kind.as_bytes()).unwrap();
        let (header, path) = (format!("mcp-param-{token}"), steps(&keys[1..], schema));

        let overlaps =
            |other: &Annotation| path.iter().zip(&other.path).all(|(a, b)| a.key == b.key);
        let is_same = |other: &Annotation| {
            other.header == header
                && other.types == [kind]
                && overlaps(other)
                && other.path.len() == path.len()
        };
        if all.iter().any(|other| (other.header == header || overlaps(other)) && !is_same(other)) {
            return None;
        }
        match all.iter_mut().find(|other| is_same(other)) {
            Some(same) => same.is_derived = true,
            None => all.push(Annotation {
                header,
                path,
                types: vec![kind],
                allows_null_text: true,
                is_derived: true,
            }),
        }
    }
    declare_keys(&mut all);
    Some(all)
}

fn steps(keys: &[String], schema: Json) -> Vec<Step> {
    let mut schema = Some(schema);
    let step = |key: &String| {
        let properties = schema.and_then(|schema| schema.get("properties"));
        schema = properties.and_then(|properties| properties.get(key));
        let names = properties.map(Json::members).unwrap_or_default().into_iter();
        Step { key: key.clone().into(), properties: names.map(|(name, _)| name).collect() }
    };
    keys.iter().map(step).collect()
}

/// A mirrored key is a property in its own right, even if the schema lacks it.
fn declare_keys(all: &mut [Annotation]) {
    let keys = |annotation: &Annotation| {
        Vec::from_iter(annotation.path.iter().map(|step| step.key.clone()))
    };
    let paths: Vec<_> = all.iter().map(keys).collect();
    for (annotation, own) in all.iter_mut().zip(&paths) {
        for (depth, step) in annotation.path.iter_mut().enumerate() {
            let beside = paths.iter().filter_map(|path| path.strip_prefix(&own[..depth])?.first());
            step.properties.extend(beside.cloned());
        }
    }
}
