//! Looks up what the template of a fault refers to, and writes the refusal.

use arrayvec::ArrayVec;

use super::case::Case;
use super::fault::{Fault, Subject};
use super::mirror::Sent;
use crate::check::locate::envelope::{ARGUMENTS, ID, METHOD, TOOL_NAME};
use crate::header::trim;
use crate::json::{KeyFlaw, Slot, Span};
use crate::limits::{EXCERPT_LEN, MAX_PATH_LEN, MAX_VALUE_LEN};
use crate::verdict::{Identity, Message, Pass, Refusal};

/// Keeps one extra byte, so that the message knows when to add an ellipsis.
type Path = ArrayVec<u8, { EXCERPT_LEN + 1 }>;

impl<'a> Case<'_, 'a> {
    #[cold]
    pub(super) fn explain(&mut self, fault: Fault) -> Refusal<'a> {
        let mut message = Message::new(fault.reason, fault.detail).number(MAX_VALUE_LEN as u64);
        let (mut path, mut decoded, mut body) = (Path::new(), None, Span::default());
        match fault.subject {
            Subject::None => {}
            Subject::Offset(offset) => message.number = offset,
            Subject::Line(index) => message.subject = self.headers.name(index).unwrap_or_default(),
            Subject::Key(slot) => (message.subject, path) = (self.key(slot).1, self.path(slot)),
            Subject::Mirror(mirror) => {
                let (line, slot) = (self.line(mirror), mirror.slot.into());
                (path, body) = (self.path(slot), self.found.value(slot).span);
                (message.header, message.types) = (trim(line.value), mirror.types);
                message.subject = Pass::header_name(self.tool, mirror.header.into());
                decoded = match self.sent_text(mirror, line) {
                    Ok(None) => Some(body),
                    Ok(Some(Sent::Decoded(text))) => Some(text),
                    _ => None,
                };
            }
        }

        // In step 2, the body has no meaning yet.
        let is_json = self.error.is_none();
        let certain = |slot| {
            let is_ambiguous = self.found.key_flaw(slot) >= Some(KeyFlaw::LookAlike);
            Some(self.found.value(slot)).filter(|_| is_json && !is_ambiguous)
        };
        let string =
            |slot| certain(slot).filter(|value| value.kind.is_string()).map(|value| value.span);
        let id = certain(ID).and(self.id());
        let method = string(METHOD);
        let is_call = self.string(METHOD) == b"tools/call";
        let tool = method.and(string(TOOL_NAME)).filter(|_| is_call);

        let (kept, free) = self.found.freeze();
        let [id, method, tool] = [id, method, tool].map(|span| span.map(|span| span.of(kept)));
        message.header = decoded.map_or(message.header, |text| text.of(kept));
        (message.body, message.path) = (body.of(kept), &path);
        message.refusal(Identity { id, method, tool }, &self.rules.settings, free)
    }

    /// The parent and the name of a watched key.
    fn key(&self, slot: Slot) -> (Slot, &'a [u8]) {
        let tree =
            if slot > ARGUMENTS { self.tool.arguments() } else { self.rules.envelope.tree() };
        tree.key(slot).unwrap_or_default()
    }

    /// The keys that lead to a value, with dots between them. That of an argument starts at
    /// `arguments`, which is all that a model knows of the request.
    fn path(&self, mut slot: Slot) -> Path {
        let mut names = ArrayVec::<&[u8], { MAX_PATH_LEN + 1 }>::new();
        while let (parent @ 1.., name) = self.key(slot)
            && names.try_push(name).is_ok()
            && slot != ARGUMENTS
        {
            slot = parent;
        }
        let dotted = names.iter().rev().flat_map(|&name| [b".", name]).skip(1);
        let mut path = Path::new();
        _ = dotted.flatten().try_for_each(|&byte| path.try_push(byte));
        path
    }
}
