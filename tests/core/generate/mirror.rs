//! Values for the `mirror` setting, which may conflict with the catalog but never with themselves.

use super::Generator;
use super::catalog::Property;

impl Generator {
    /// Call it once the tools' definitions are written: it gives some properties a token, so that
    /// requests carry the operator's header too.
    pub(super) fn mirror(&mut self, tools: &mut [(String, Vec<Property>)]) -> String {
        let mut items = Vec::new();
        let for_all = self.pick(&[None, None, Some("region"), Some("key")]);
        items.extend(for_all.map(|key| format!("*/{key}=Everywhere:string")));
        for (name, properties) in tools.iter_mut().take(4) {
            let Some(mirror) = self.mirror_within(properties) else { continue };
            if mirror.split(['/', '=']).next() != for_all {
                items.push(format!("{}/{mirror}", escaped(name)));
            }
        }
        items.join(self.pick(&[",", " "]))
    }

    fn mirror_within(&mut self, properties: &mut [Property]) -> Option<String> {
        let is_writable = |key: &str| (1..99).contains(&key.len()) && !key.contains(['"', '\0']);
        let property = self.rng.choice(properties).filter(|property| is_writable(&property.key))?;
        let key = escaped(&property.key);
        if property.kind == "object" && !self.slips() {
            return Some(format!("{key}/{}", self.mirror_within(&mut property.children)?));
        }
        let own = property.token.as_deref().filter(|token| token.ends_with(char::is_numeric));
        let token = self.mostly(own.unwrap_or("Mirrored"), &["A-B", "P1", "Other"]);
        let token = self.recased(&token);
        if property.token.is_none() && self.rng.bool() {
            property.token = Some(token.clone());
        }
        let kind = self.mostly(&property.kind.replace("object", "string"), &["string", "INTEGER"]);
        Some(format!("{key}={token}:{kind}"))
    }
}

fn escaped(step: &str) -> String {
    step.replace('~', "~0").replace('/', "~1").replace(' ', "%20")
}
