//! What a check yields through the C ABI, into buffers of any size.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use super::{shortened, text};
use crate::check::mhg_check;
use crate::checks::is_printable;
use crate::input::Input;
use crate::reference::Verdict;
use crate::request::mhg_header;
use crate::result::*;
use crate::rig::Answer;
use crate::text::{MHG_MAX_TEXT, mhg_buffer, mhg_str};
use crate::variables::*;
use crate::verdict::*;

/// `answer` is the Rust API's, if it has one yet.
pub fn assert_same(check: &mhg_check, answer: Option<&Answer>, input: &mut Input) {
    let check = Some(check);
    let verdict = answer.map(|answer| &answer.verdict);
    let passed = matches!(verdict, Some(Verdict::Pass(_)));
    assert_eq!(mhg_check_forwards(check), passed);
    let pass = mhg_check_pass(check, Some(&mut MaybeUninit::uninit()));
    assert_eq!(pass, if passed { MHG_OK } else { MHG_ERROR_ORDER });
    assert_texts(check, answer.filter(|_| !passed), input);

    let verified = match verdict {
        Some(Verdict::Pass(verified)) => verified.clone(),
        _ => BTreeMap::new(),
    };
    let capacity = shortened(verified.len(), input);
    let (code, headers) = with_array(capacity, |array, count| unsafe {
        mhg_check_verified(check, array, capacity, Some(count))
    });
    assert_eq!((code, headers.len()), (fitting(answer, capacity, verified.len()), capacity));
    for header in headers {
        assert_eq!(verified[&owned(header.name).to_ascii_lowercase()], owned(header.value));
    }

    let expected = answer.map_or(&[][..], |answer| &answer.edits);
    let capacity = shortened(expected.len(), input);
    let (code, edits) = with_array(capacity, |array, count| unsafe {
        mhg_check_edits(check, array, capacity, Some(count))
    });
    assert_eq!(code, fitting(answer, capacity, expected.len()));
    let edits = edits.iter().map(|edit| {
        let value = (edit.action == MHG_EDIT_SET).then(|| owned(edit.value));
        (owned(edit.name).to_ascii_lowercase(), value)
    });
    assert_eq!(Vec::from_iter(edits), expected[..capacity]);
    assert_variables(check, answer, input);
}

fn assert_texts(check: Option<&mhg_check>, refusal: Option<&Answer>, input: &mut Input) {
    let mut described = MaybeUninit::uninit();
    let code = mhg_check_refusal(check, Some(&mut described));
    assert_eq!(code, if refusal.is_some() { MHG_OK } else { MHG_ERROR_ORDER });
    if let Some(refusal) = refusal {
        let described = unsafe { described.assume_init() };
        assert_eq!(Some(described.code), refusal.code());
        assert_eq!(owned(described.subject), refusal.subject.clone().unwrap_or_default());
    }

    let reply = refusal.map_or("", |refusal| &refusal.reply).as_bytes();
    let capacity = shortened(reply.len(), input);
    let found = with_buffer(capacity, |buffer| unsafe { mhg_check_reply(check, Some(buffer)) });
    assert_eq!(found, (fitting(refusal, capacity, reply.len()), reply[..capacity].into()));

    for write in [mhg_check_message, mhg_check_log_line] {
        let written = |capacity| with_buffer(capacity, |room| unsafe { write(check, Some(room)) });
        let (whole_code, line) = written(MHG_MAX_TEXT);
        assert!(whole_code == code && is_printable(&line), "{}", line.escape_ascii());
        let capacity = shortened(line.len(), input);
        let expected = (fitting(refusal, capacity, line.len()), line[..capacity].into());
        assert_eq!(written(capacity), expected);
    }
}

/// Each listed variable has the value that its name finds.
fn assert_variables(check: Option<&mhg_check>, answer: Option<&Answer>, input: &mut Input) {
    let (capacity, mut variables) = (shortened(MHG_MAX_HEADERS, input), Vec::new());
    let (code, _) = with_buffer(shortened(1 << 14, input), |names| {
        let (code, listed) = with_array::<mhg_header>(capacity, |array, count| unsafe {
            mhg_check_variables(check, text("p."), array, capacity, Some(count), Some(names))
        });
        variables.extend(listed.iter().map(|found| (owned(found.name), owned(found.value))));
        code
    });
    assert_eq!(code == MHG_ERROR_ORDER, answer.is_none());
    assert!(code != MHG_OK || !variables.is_empty());
    for (name, listed) in variables {
        let mut value = MaybeUninit::uninit();
        let code = unsafe { mhg_check_variable(check, text(&name[2..]), Some(&mut value)) };
        assert_eq!((code, owned(unsafe { value.assume_init() })), (MHG_OK, listed), "{name}");
    }
}

/// The code for writing `len` items of an answer into room for `capacity`.
fn fitting(answer: Option<&Answer>, capacity: usize, len: usize) -> mhg_result {
    answer.map_or(MHG_ERROR_ORDER, |_| if capacity < len { MHG_ERROR_SHORT_BUFFER } else { MHG_OK })
}

pub fn with_buffer(
    capacity: usize,
    call: impl FnOnce(&mut mhg_buffer) -> mhg_result,
) -> (mhg_result, Vec<u8>) {
    let mut bytes = vec![0u8; capacity];
    let mut buffer =
        mhg_buffer { data: bytes.as_mut_ptr().cast(), capacity, len: MaybeUninit::new(0) };
    (call(&mut buffer), bytes[..unsafe { buffer.len.assume_init() }].into())
}

fn with_array<T>(
    capacity: usize,
    call: impl FnOnce(*mut T, &mut MaybeUninit<usize>) -> mhg_result,
) -> (mhg_result, Vec<T>) {
    let (mut items, mut count) = (Vec::with_capacity(capacity), MaybeUninit::new(usize::MAX));
    let code = call(items.as_mut_ptr(), &mut count);
    let count = unsafe { count.assume_init() };
    assert!(count <= capacity);
    unsafe { items.set_len(count) };
    (code, items)
}

fn owned(text: mhg_str) -> String {
    String::from_utf8(unsafe { text.bytes() }.unwrap().into()).unwrap()
}
