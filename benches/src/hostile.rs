//! The slowest bodies that we know how to make.
//!
//! Each repeats a few pieces to any length, in one place of a call. The places where the guard
//! watches keys or values take other paths than those that it may skip, so each kind of text is
//! tried in all of them.

use fastrand::Rng;
use mcp_header_guard::{Annotation, Definition, Guard, ParamType, Settings};

use crate::guard_for;
use crate::request::Request;

/// A guard whose tool has many keys of one length, one beyond ASCII, which must be folded, and one
/// in a nested object.
pub fn guard(settings: Settings) -> Guard<'static> {
    let numbered: Vec<_> = (0..29).map(|index| format!("p{index:02}")).collect();
    let mut paths = vec![vec!["region"], vec!["größe"], vec!["nest", "key"]];
    paths.extend(numbered.iter().map(|name| vec![name.as_str()]));
    let tokens: Vec<_> = (0..paths.len()).map(|index| format!("H{index}")).collect();
    let annotations: Vec<_> = tokens
        .iter()
        .zip(&paths)
        .map(|(token, path)| Annotation::new(token, path, ParamType::String))
        .collect();
    guard_for(&[Definition::new("t", &annotations)], settings)
}

/// Where in a call the text goes.
#[derive(Clone, Copy)]
enum Object {
    Message,
    Params,
    Meta,
    Arguments,
}

/// One kind of text in one place.
pub struct Body {
    /// The kind and the place.
    pub name: String,
    object: Object,
    /// Members, each with its comma. The pieces replace the `%`.
    frame: String,
    pieces: Vec<String>,
}

impl Body {
    /// A modern request with about `len` bytes of it.
    pub fn request(&self, len: usize) -> Request {
        let [message, params, meta, arguments] = self.members(len);
        let version = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28""#;
        let params = format!(
            r#"{params}"name":"t","_meta":{{{meta}{version}}},"arguments":{{{arguments}"z":0}}"#
        );
        let body =
            format!(r#"{{{message}"jsonrpc":"2.0","method":"tools/call","params":{{{params}}}}}"#);
        let headers = [
            ("MCP-Protocol-Version", "2026-07-28"),
            ("Mcp-Method", "tools/call"),
            ("Mcp-Name", "t"),
        ];
        Request::new(&headers, body.as_bytes())
    }

    /// A legacy request that names its tool only after the arguments.
    pub fn with_name_last(&self, len: usize) -> Request {
        let [message, params, meta, arguments] = self.members(len);
        let params = format!(
            r#"{params}"_meta":{{{meta}"z":0}},"arguments":{{{arguments}"z":0}},"name":"t""#
        );
        let body =
            format!(r#"{{{message}"jsonrpc":"2.0","params":{{{params}}},"method":"tools/call"}}"#);
        Request::new(&[], body.as_bytes())
    }

    /// The added members of each `Object`. Pieces come in random order, to defeat the branch
    /// predictor.
    fn members(&self, len: usize) -> [String; 4] {
        let (rng, mut text) = (&mut Rng::with_seed(1), String::new());
        while text.len() < len {
            text.push_str(&self.pieces[rng.usize(..self.pieces.len())]);
        }
        let mut members = [const { String::new() }; 4];
        members[self.object as usize] = self.frame.replace('%', &text);
        members
    }
}

/// A place's name, its object, and the text there, in which a `%` stands for a kind's text.
type Place = (&'static str, Object, &'static str);

const MEMBER_PLACES: [Place; 6] = [
    ("in the message", Object::Message, "%"),
    ("in params", Object::Params, "%"),
    ("in _meta", Object::Meta, "%"),
    ("in arguments", Object::Arguments, "%"),
    ("in a watched argument", Object::Arguments, r#""nest":{%"z":0},"#),
    ("in an unwatched argument", Object::Arguments, r#""a":{%"z":0},"#),
];

const VALUE_PLACES: [Place; 3] = [
    ("as the id", Object::Message, r#""id":%,"#),
    ("as a watched argument", Object::Arguments, r#""region":%,"#),
    ("as an unwatched argument", Object::Arguments, r#""a":%,"#),
];

const KEY_PLACES: [Place; 2] = [
    ("as a key of arguments", Object::Arguments, "%:0,"),
    ("as an unwatched key", Object::Arguments, r#""a":{%:0},"#),
];

/// A kind's name, the text around its pieces, in which a `%` stands for them, and the pieces.
struct Kind(&'static str, String, Vec<String>);

fn kind(name: &'static str, frame: &str, pieces: &[&str]) -> Kind {
    Kind(name, frame.into(), pieces.iter().map(|&piece| piece.into()).collect())
}

/// Every kind in every place that it fits.
pub fn bodies() -> Vec<Body> {
    let groups: [(_, &[Place]); 5] = [
        (keys(), &MEMBER_PLACES),
        (short_values(), &MEMBER_PLACES[3..]),
        (long_values(), &VALUE_PLACES),
        (strings(), &VALUE_PLACES),
        (strings(), &KEY_PLACES),
    ];
    let mut bodies = Vec::new();
    for (kinds, places) in groups {
        for Kind(kind, frame, pieces) in kinds {
            bodies.extend(places.iter().map(|&(place, object, around)| Body {
                name: format!("{kind} {place}"),
                object,
                frame: around.replace('%', &frame),
                pieces: pieces.clone(),
            }));
        }
    }
    bodies
}

/// Members whose keys are the work. Look-alikes are given for each object's watched keys.
fn keys() -> Vec<Kind> {
    let keys = |name, keys: &[&str]| {
        Kind(name, "%".into(), keys.iter().map(|key| format!(r#""{key}":0,"#)).collect())
    };
    let version = "io.modelcontextprotocol/protocolVersion";
    vec![
        keys("empty keys", &[""]),
        keys("short keys", &["", "a", "i", "ix", "p"]),
        keys("near misses", &["ix", "namx", "p0x", "p99", "kex"]),
        keys("duplicate keys", &["id", "name", "p00", "key"]),
        keys("look-alikes", &["ID", "Name", "P28", "KEY"]),
        keys("keys beyond ASCII", &["é"]),
        keys("keys to fold", &["ı", "ö", "ſ", "\u{212a}", "𐐀"]),
        keys("long keys to fold", &[&"Ж".repeat(30)]),
        keys("look-alikes to fold", &["İd", "argumentſ", "GRÖßE", "\u{212a}ey"]),
        keys("escaped keys", &[r"\n"]),
        keys("keys of many escapes", &[&r"\n".repeat(60)]),
        keys("escaped look-alikes", &[r"I\u0044", r"\u004eame", r"\u005000", r"ke\u0059"]),
        keys("keys with a NUL", &[r"id\u0000", r"name\u0000", r"p00\u0000", r"key\u0000"]),
        keys("keys of surrogates", &[r"\ud800", r"i\udc00d", r"\ud801\udc00"]),
        keys("keys with a late escape", &[&format!(r"{version}\n"), &version.replace('/', r"\/")]),
        keys("every kind of key", &["", "a", "é", r"\n", r"\u0041", "ID", "p00", "ſ"]),
    ]
}

/// Members whose values start a fast path and end it at once, again and again.
fn short_values() -> Vec<Kind> {
    let values = |name, values: &[&str]| {
        Kind(name, "%".into(), values.iter().map(|value| format!(r#""":{value},"#)).collect())
    };
    let zeros = |count| format!("[{}0]", "0,".repeat(count));
    let accented = |len| format!(r#""{}é""#, "a".repeat(len));
    vec![
        values("tiny containers", &["[]", "{}", "[0,0]", r#"{"":0,"":0}"#, "[[],[]]"]),
        values("arrays of half a block", &[&zeros(12), &zeros(16), &zeros(20)]),
        values("arrays of a block or two", &[&zeros(30), &zeros(33), &zeros(64), &zeros(70)]),
        values("tiny strings", &[r#""""#, r#""\n""#, r#""é""#, r#""\u0041""#, r#""\\""#]),
        values("strings of about a block", &[&accented(15), &accented(31), &accented(63)]),
        values("tiny scalars", &["0", "-0", "1e1", "0.5", "true", "null", r#""""#]),
        kind("spaced members", "%", &[r#" "" : 0 ,"#, "\n\"\":\t0,", r#""":0 , "#]),
    ]
}

fn long_values() -> Vec<Kind> {
    let nest = |open: &str, close: &str, depth| open.repeat(depth) + "0" + &close.repeat(depth);
    let elements = |name, elements: &[&str]| {
        Kind(name, "[%0]".into(), elements.iter().map(|element| format!("{element},")).collect())
    };
    let flat_at = |name, depth| kind(name, &nest("[", "]", depth).replace('0', "%0"), &["[],"]);
    let (zeros, long_number) = ("0,".repeat(40), "1".repeat(70));
    vec![
        elements("deep brackets", &[&nest("[", "]", 1000)]),
        elements("deep objects", &[&nest(r#"{"":"#, "}", 1000)]),
        elements("deep brackets with commas", &[&nest("[0,", ",0]", 1000)]),
        elements("deep mixed brackets", &[&nest(r#"[{"":"#, "}]", 500)]),
        elements(
            "brackets of any depth",
            &[&nest("[", "]", 3), &nest("[", "]", 17), &nest("[", "]", 70)],
        ),
        elements("flat brackets", &["[]", "{}"]),
        // Each crosses a depth at which a stack of bits takes another word.
        flat_at("flat brackets at depth 16", 13),
        flat_at("flat brackets at depth 64", 61),
        flat_at("flat brackets at depth 1,000", 997),
        elements("zeros", &["0"]),
        elements("exponents", &["1e1", "-0.0E-0", "1E+1", "0"]),
        elements("literals", &["true", "false", "null"]),
        elements(
            "every kind of token",
            &["-1.5e3", "true", "0", r#""é\u00e9""#, r#""""#, "{}", "[]"],
        ),
        elements("commas in strings", &[r#"",""#, r#""\",""#, r#""],[""#, r#""\\""#]),
        elements(
            "rare tokens among zeros",
            &[
                &format!("{zeros}1e1"),
                &format!(r#"{zeros}"\ud800""#),
                &format!("{zeros}{}", nest("[", "]", 20)),
                &format!("{zeros}{long_number}"),
            ],
        ),
        kind("white space before a value", "%0", &[" "]),
        kind("white space after a value", "0%", &[" ", "\n", "\t", "\r"]),
        kind("white space in an array", "[0,%0]", &[" ", "\n", "\t", "\r"]),
        kind("digits", "%", &["7"]),
        kind("a long fraction", "1.%", &["0"]),
        kind("a long exponent", "1e%", &["0"]),
    ]
}

fn strings() -> Vec<Kind> {
    let string = |name, pieces: &[&str]| kind(name, r#""%""#, pieces);
    vec![
        string("backslashes", &[r"\\"]),
        string("short escapes", &[r"\n", r#"\""#, r"\/", r"\\", "a"]),
        string("Unicode escapes", &[r"\u0041", r"\u00e9", r"\uFFFF"]),
        string("surrogate pairs", &[r"\ud83d\ude80"]),
        string("lone surrogates", &[r"\ud800", r"\udc00"]),
        string("characters of any length", &["a", "é", "請", "🚀"]),
        string("escapes among characters", &["a", "é", "🚀", r"\n", r"\u00e9", r"\ud800"]),
    ]
}
