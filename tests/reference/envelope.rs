//! Step 3.

use super::json::Json;
use super::{Fault, INVALID_REQUEST, VERSION_KEY, require};

pub struct Message<'a> {
    /// A response has none.
    pub method: Option<Vec<u8>>,
    pub has_id: bool,
    pub params: Option<Json<'a>>,
    pub version: Option<Json<'a>>,
}

impl<'a> Message<'a> {
    pub(super) fn read(body: Json<'a>) -> Result<Self, Fault> {
        require(body.is_object(), INVALID_REQUEST)?;
        let top = |key| member(Some(body), key, &[]);
        let (id, method, params) = (top("id")?, top("method")?, top("params")?);
        let version = member(member(params, "_meta", &[])?, VERSION_KEY, &[])?;

        require(top("jsonrpc")?.and_then(Json::string) == Some(b"2.0".into()), INVALID_REQUEST)?;
        let kinds = [method, top("result")?, top("error")?];
        require(kinds.iter().flatten().count() == 1, INVALID_REQUEST)?;
        if let Some(method) = method {
            require(method.string().is_some(), INVALID_REQUEST)?;
            require(id.is_none_or(is_valid_id), INVALID_REQUEST)?;
            require(params.is_none_or(|p| p.is_null() || p.is_object()), INVALID_REQUEST)?;
        }
        Ok(Self { method: method.and_then(Json::string), has_id: id.is_some(), params, version })
    }
}

fn is_valid_id(id: Json) -> bool {
    id.is_number() || id.string().is_some()
}

pub fn id_to_echo(body: Json) -> Option<String> {
    let id = member(Some(body), "id", &[]).ok()??;
    (is_valid_id(id) && id.0.len() <= 256).then(|| id.0.into())
}

/// The value of a deciding key. The keys in `declared` do not count as its look-alikes.
pub(super) fn member<'a>(
    object: Option<Json<'a>>,
    key: impl AsRef<[u8]>,
    declared: &[Vec<u8>],
) -> Result<Option<Json<'a>>, Fault> {
    let key = key.as_ref();
    let mut found = None;
    for (other, value) in object.map(Json::members).unwrap_or_default() {
        if other == key {
            require(found.replace(value).is_none(), INVALID_REQUEST)?;
        } else {
            require(folded(&other) != folded(key) || declared.contains(&other), INVALID_REQUEST)?;
        }
    }
    Ok(found)
}

pub(super) fn folded(key: &[u8]) -> String {
    let without_surrogates = key.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let before_nul = without_surrogates.take_while(|&c| c != '\0');
    before_nul
        .map(|c| if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap() } else { c })
        .map(|c| c.to_lowercase().next().unwrap())
        .collect()
}
