//! The operator's own annotations: a list of `TOOL/KEY[/KEY…]=TOKEN:TYPE`.
//!
//! The C ABI copies settings bytewise, so the list is kept as text and parsed again for each guard.

use std::collections::BTreeSet;
use std::string::String;
use std::vec::Vec;

use arrayvec::ArrayString;
use percent_encoding::percent_decode_str;

use super::{SettingError, choose, items};
use crate::catalog::is_token;
use crate::catalog::list::pointer_key;
use crate::limits::{MAX_ANNOTATIONS, MAX_MIRROR_LEN, MAX_PATH_LEN};
use crate::{ParamType, ParamTypes};

const FORM: SettingError = SettingError(
    "mirror must be a list of TOOL/KEY=TOKEN:TYPE, such as search/tenant=Tenant:string",
);

/// Valid items that agree with each other, each followed by a space.
#[derive(Clone, Debug, Default)]
pub struct Mirrors(ArrayString<MAX_MIRROR_LEN>);

#[derive(PartialEq)]
pub struct Mirror<'s> {
    /// `None` for every tool.
    pub tool: Option<String>,
    pub path: Vec<String>,
    pub token: &'s str,
    pub types: ParamTypes,
}

/// Why one tool cannot have both a mirror and another annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    OtherPath,
    OtherType,
    OtherToken,
    /// One path leads through the other, whose value cannot be both an object and a header's.
    Nested,
}

impl Mirrors {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Mirror<'_>> {
        items(&self.0).map(|item| Mirror::parse(item).expect("it was checked"))
    }

    /// These and the mirrors of `list`.
    pub fn extended(&self, list: &str) -> Result<Self, SettingError> {
        let (mut extended, mut all) = (self.clone(), Vec::from_iter(self.iter()));
        for item in items(list) {
            let mirror = Mirror::parse(item)?;
            if all.contains(&mirror) {
                continue;
            }
            for text in [item, " "] {
                let too_long = SettingError("mirror holds at most 4,096 bytes in all");
                extended.0.try_push_str(text).or(Err(too_long))?;
            }
            for other in all.iter().filter(|other| other.shares_a_tool_with(&mirror)) {
                mirror.is_same_as(other.token, &other.path, other.types)?;
            }
            all.push(mirror);
        }
        if all.iter().any(|mirror| tokens_of(&all, &mirror.tool) > MAX_ANNOTATIONS) {
            return Err(SettingError("mirror gives one tool more than 32 headers"));
        }
        Ok(extended)
    }
}

fn tokens_of(all: &[Mirror<'_>], tool: &Option<String>) -> usize {
    let own = all.iter().filter(|mirror| mirror.tool.is_none() || mirror.tool == *tool);
    let tokens = own.map(|mirror| mirror.token.to_ascii_lowercase());
    tokens.collect::<BTreeSet<_>>().len()
}

impl<'s> Mirror<'s> {
    fn parse(item: &'s str) -> Result<Self, SettingError> {
        // A key may have either mark, and a token neither.
        let (place, header) = item.rsplit_once('=').ok_or(FORM)?;
        let (tool, pointer) = place.split_once('/').ok_or(FORM)?;
        let (token, type_name) = header.split_once(':').unwrap_or((header, ""));

        let types = [
            ("string", ParamType::String),
            ("integer", ParamType::Integer),
            ("boolean", ParamType::Boolean),
        ];
        let types = choose(type_name, types)
            .map(ParamTypes::of)
            .ok_or(SettingError("mirror needs :string, :integer or :boolean after each token"))?;
        if !is_token(token) {
            return Err(SettingError(
                "mirror needs a token that suits a header's name, such as Tenant",
            ));
        }
        let tool = match tool {
            "*" => None,
            _ if tool.contains('*') => {
                return Err(SettingError("mirror takes * for every tool, but no other pattern"));
            }
            _ => Some(unescape(tool)?),
        };
        let path = pointer.split('/').map(unescape).collect::<Result<Vec<_>, _>>()?;
        if path.len() > MAX_PATH_LEN {
            return Err(SettingError("mirror takes at most 16 keys in a path"));
        }
        // JSON must escape these, and a call that escapes a key of the path is refused.
        if path.iter().any(|key| key.contains(|c| matches!(c, '"' | '\\' | ..' '))) {
            return Err(SettingError(
                "mirror takes no key with a quote, a backslash or a control character",
            ));
        }
        Ok(Self { tool, path, token, types })
    }

    fn shares_a_tool_with(&self, other: &Self) -> bool {
        self.tool.is_none() || other.tool.is_none() || self.tool == other.tool
    }

    /// Whether this and an annotation of the same tool are one, or else independent.
    pub fn is_same_as(
        &self,
        token: &str,
        path: &[impl AsRef<str>],
        types: ParamTypes,
    ) -> Result<bool, Conflict> {
        let overlap = self.path.iter().zip(path).all(|(own, other)| own == other.as_ref());
        let same_path = overlap && self.path.len() == path.len();
        match (self.token.eq_ignore_ascii_case(token), same_path) {
            (true, true) if self.types == types => Ok(true),
            (true, true) => Err(Conflict::OtherType),
            (true, false) => Err(Conflict::OtherPath),
            (false, true) => Err(Conflict::OtherToken),
            (false, false) if overlap => Err(Conflict::Nested),
            (false, false) => Ok(false),
        }
    }
}

/// A step of a JSON Pointer as in a URI, since a space or a comma would end the item.
fn unescape(step: &str) -> Result<String, SettingError> {
    let decoded = percent_decode_str(step).decode_utf8().ok();
    let is_valid = |step: &str| step.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    match decoded.filter(|step| is_valid(step)) {
        Some(step) if step.is_empty() => Err(SettingError("mirror has an empty tool name or key")),
        Some(step) => Ok(pointer_key(&step)),
        None => Err(SettingError(
            "mirror has a bad escape: write ~0 for ~, ~1 for /, %20 for a space and %25 for %",
        )),
    }
}

impl From<Conflict> for SettingError {
    fn from(conflict: Conflict) -> Self {
        Self(match conflict {
            Conflict::OtherPath => "mirror gives one token of a tool two different paths",
            Conflict::OtherType => "mirror gives one argument two different types",
            Conflict::OtherToken => "mirror gives one argument two different tokens",
            Conflict::Nested => "mirror has an argument inside another that it mirrors",
        })
    }
}
