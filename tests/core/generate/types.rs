//! The ways in which a schema can state a type.

use super::Generator;
use super::json::Member;

impl Generator {
    /// Keywords that mostly allow `kind`. What they refer to is added to `definitions`.
    pub(super) fn typed(&mut self, kind: &str, definitions: &mut Vec<Member>) -> Vec<Member> {
        let other = self.pick(&["null", "null", "string", "integer", "number", "boolean", "array"]);
        let (keyword, value) = match self.rng.u8(..20) {
            0 => return Vec::new(),
            1 => return [self.typed(kind, definitions), self.typed(other, definitions)].concat(),
            2 | 3 => ("type", format!(r#"["{other}","{kind}"]"#)),
            4 if kind == "integer" => ("type", self.string("number")),
            4 => ("const", example(kind).into()),
            5 if self.one_in(4) => ("enum", format!(r#"[{},"null"]"#, example(kind))),
            5 => ("enum", format!("[{},{}]", example(kind), example(other))),
            6..9 => {
                let parts = [kind, other].map(|kind| self.subschema(kind, definitions));
                (self.pick(&["anyOf", "anyOf", "oneOf", "allOf"]), format!("[{}]", parts.join(",")))
            }
            9 | 10 => ("$ref", self.reference(kind, definitions)),
            _ => ("type", self.string(kind)),
        };
        vec![(keyword.into(), value)]
    }

    fn subschema(&mut self, kind: &str, definitions: &mut Vec<Member>) -> String {
        if self.slips() {
            return self.pick(&["true", "false", "7"]).into();
        }
        let members = self.typed(kind, definitions);
        self.object(members)
    }

    fn reference(&mut self, kind: &str, definitions: &mut Vec<Member>) -> String {
        let schema = self.subschema(kind, definitions);
        let (name, written) = self.pick(&[("T", "T"), ("a/~b", "a~1~0b"), ("é ", "%C3%a9%20")]);
        let number = definitions.len();
        let (schema, rest) = match self.one_in(4) {
            true => (format!(r#"{{"anyOf":[false,{schema}]}}"#), "/anyOf/1"),
            false => (schema, ""),
        };
        definitions.push((format!("{name}{number}"), schema));
        // The first definition may be another type, or lead back here.
        let others =
            ["#", "#/$defs/T0", "#/$defs/T1", "#/$defs/none", "#T0", "other.json#/$defs/T0"];
        let pointer = self.mostly(&format!("#/$defs/{written}{number}{rest}"), &others);
        self.string(&pointer)
    }
}

fn example(kind: &str) -> &'static str {
    match kind {
        "string" => r#""7""#,
        "integer" => "7",
        "number" => "0.5",
        "boolean" => "false",
        "object" => "{}",
        "array" => "[1]",
        _ => "null",
    }
}
