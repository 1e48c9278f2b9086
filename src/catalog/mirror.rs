//! The operator's own annotations: a list of `TOOL/KEY[/KEY…]=TOKEN:TYPE`.
//!
//! The C ABI copies settings bytewise, so the list is kept as text and parsed again for each guard.

use std::collections::BTreeSet;
use std::string::String;
use std::vec::Vec;

use arrayvec::ArrayString;
use percent_encoding::percent_decode_str;

use super::is_token;
use super::list::pointer_key;
use crate::limits::{MAX_ANNOTATIONS, MAX_MIRROR_LEN, MAX_PATH_LEN};
use crate::setting_text::{choose, items};
use crate::{ParamType, ParamTypes};

const FORM: &str =
    "mirror must be a list of TOOL/KEY=TOKEN:TYPE, such as search/tenant=Tenant:string";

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

impl Conflict {
    /// The error where both are items of the setting.
    fn message(self) -> &'static str {
        match self {
            Self::OtherPath => "mirror gives one token of a tool two different paths",
            Self::OtherType => "mirror gives one argument two different types",
            Self::OtherToken => "mirror gives one argument two different tokens",
            Self::Nested => "mirror has an argument inside another that it mirrors",
        }
    }
}

impl Mirrors {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Mirror<'_>> {
        items(&self.0).map(|item| Mirror::parse(item).expect("it was checked"))
    }

    /// These and the mirrors of `list`.
    pub fn extended(&self, list: &str) -> Result<Self, &'static str> {
        let (mut extended, mut all) = (self.clone(), Vec::from_iter(self.iter()));
        for item in items(list) {
            let mirror = Mirror::parse(item)?;
            if all.contains(&mirror) {
                continue;
            }
            for text in [item, " "] {
                extended.0.try_push_str(text).or(Err("mirror holds at most 4,096 bytes in all"))?;
            }
            for other in all.iter().filter(|other| other.shares_a_tool_with(&mirror)) {
                mirror
                    .is_same_as(other.token, &other.path, other.types)
                    .map_err(Conflict::message)?;
            }
            all.push(mirror);
        }
        if all.iter().any(|mirror| tokens_of(&all, &mirror.tool) > MAX_ANNOTATIONS) {
            return Err("mirror gives one tool more than 32 headers");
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
    fn parse(item: &'s str) -> Result<Self, &'static str> {
        // A key may hold `=` and `:`, but a token cannot, so the last `=` divides the item.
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
            .ok_or("mirror needs :string, :integer or :boolean after each token")?;
        if !is_token(token) {
            return Err("mirror needs a token that suits a header's name, such as Tenant");
        }
        let tool = match tool {
            "*" => None,
            _ if tool.contains('*') => {
                return Err("mirror takes * for every tool, but no other pattern");
            }
            _ => Some(unescape(tool)?),
        };
        let path = pointer.split('/').map(unescape).collect::<Result<Vec<_>, _>>()?;
        if path.len() > MAX_PATH_LEN {
            return Err("mirror takes at most 16 keys in a path");
        }
        // JSON must escape these, and a call that escapes a key of the path is refused.
        if path.iter().any(|key| key.contains(|c| matches!(c, '"' | '\\' | ..' '))) {
            return Err("mirror takes no key with a quote, a backslash or a control character");
        }
        Ok(Self { tool, path, token, types })
    }

    fn shares_a_tool_with(&self, other: &Self) -> bool {
        self.tool.is_none() || other.tool.is_none() || self.tool == other.tool
    }

    /// Whether an annotation of the same tool equals this mirror. If not, the two are independent.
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
fn unescape(step: &str) -> Result<String, &'static str> {
    let decoded = percent_decode_str(step).decode_utf8().ok();
    let is_valid = |step: &str| step.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    match decoded.filter(|step| is_valid(step)) {
        Some(step) if step.is_empty() => Err("mirror has an empty tool name or key"),
        Some(step) => Ok(pointer_key(&step)),
        None => {
            Err("mirror has a bad escape: write ~0 for ~, ~1 for /, %20 for a space and %25 for %")
        }
    }
}
