//! All that the core says about a request, in a form that can be kept and compared.

use mcp_header_guard::{Edit, Era, Pass, Reason, Refusal};

use crate::reference::json::Json;
use crate::reference::labels::{Hints, Labels};
use crate::reference::{Verdict, Verified};

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub verdict: Verdict,
    pub labels: Labels,
    pub era: Option<Era>,
    pub version: Option<String>,
    /// Lower-case names, each with the value to set, or none to remove the header.
    pub edits: Vec<(String, Option<String>)>,
    pub reason: Option<Reason>,
    pub reply: String,
    pub subject: Option<String>,
    pub offset: Option<u64>,
    pub allow: Option<&'static str>,
}

impl Answer {
    pub fn of(result: Result<Pass, Refusal>) -> Self {
        let (pass, refusal) = (result.as_ref().ok(), result.as_ref().err());
        let edit = |edit| match edit {
            Edit::Set(name, value) => (name.to_ascii_lowercase(), Some(value.into())),
            Edit::Remove(name) => (name.to_ascii_lowercase(), None),
        };
        Self {
            verdict: result.as_ref().map_or_else(refused, passed),
            labels: labels(&result),
            era: pass.and_then(Pass::era),
            version: pass.and_then(Pass::version).map(String::from),
            edits: pass.into_iter().flat_map(Pass::edits).map(edit).collect(),
            reason: refusal.map(Refusal::reason),
            reply: refusal.map_or("", Refusal::reply).into(),
            subject: refusal.and_then(Refusal::subject).map(String::from),
            offset: refusal.and_then(Refusal::offset),
            allow: refusal.and_then(Refusal::allow),
        }
    }

    pub fn code(&self) -> Option<i32> {
        self.verdict.code()
    }

    /// The `error` member of the reply.
    pub fn error(&self) -> serde_json::Value {
        serde_json::from_str(Json(&self.reply).get("error").unwrap().0).unwrap()
    }

    /// The reply is a JSON-RPC error with the refusal's code. Its message and the labels are safe
    /// to print, and no label can end the JSON that it is put in.
    #[track_caller]
    pub fn assert_well_formed(&self) {
        let Labels { id, method, tool, .. } = &self.labels;
        assert!(
            [id, method, tool].into_iter().flatten().all(|label| is_printable(label)),
            "{self:?}"
        );
        let is_json = |text: &str| Json::parse(text).is_some();
        let Some(code) = self.code() else {
            return assert!(id.as_deref().is_none_or(is_json), "{self:?}");
        };
        assert!(method.iter().chain(tool).all(|text| is_json(&format!("\"{text}\""))), "{self:?}");
        assert_eq!(Json(&self.reply).get("jsonrpc"), Some(Json(r#""2.0""#)), "{self:?}");
        assert!(self.error()["code"] == code && self.error()["message"].is_string(), "{self:?}");
        let error = Json(&self.reply).get("error").unwrap().0;
        let text = [error, self.subject.as_deref().unwrap_or_default()].concat();
        assert!(is_printable(&text), "{self:?}");
    }
}

fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn labels(result: &Result<Pass, Refusal>) -> Labels {
    let texts = match result {
        Ok(pass) => [pass.id(), pass.method(), pass.tool()],
        Err(refusal) => [refusal.id(), refusal.method(), refusal.tool()],
    };
    let [id, method, tool] = texts.map(|text| text.map(String::from));
    let hints = result.as_ref().ok().and_then(Pass::hints);
    let hints =
        hints.map(|hints| Hints { read_only: hints.read_only, destructive: hints.destructive });
    Labels { id, method, tool, is_listed: result.as_ref().is_ok_and(Pass::is_listed), hints }
}

fn passed(pass: &Pass) -> Verdict {
    let verified: Verified =
        pass.verified().map(|(name, value)| (name.to_ascii_lowercase(), value.into())).collect();
    let value = |name| verified.get(name).map(String::as_str);
    assert_eq!((pass.method(), pass.name()), (value("mcp-method"), value("mcp-name")));
    Verdict::Pass(verified)
}

fn refused(refusal: &Refusal) -> Verdict {
    let reply = Json::parse(refusal.reply()).unwrap_or_else(|| panic!("no JSON: {refusal:?}"));
    let id = Some(reply.get("id").expect("an id")).filter(|id| !id.is_null()).map(|id| id.0.into());
    Verdict::Refusal { status: refusal.status(), code: refusal.code(), id }
}
