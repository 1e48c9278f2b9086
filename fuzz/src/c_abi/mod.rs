//! The target for the C ABI: calls in any order, with short buffers and NULL, against the Rust API.
//!
//! Each buffer is an allocation of just its stated size, so that ASan sees any step past it. All
//! `unsafe` here rests on the C header's contract: each pointer is NULL or valid.

mod guards;
mod results;

use std::mem::MaybeUninit;
use std::ptr;

use mcp_header_guard::{Guard, Outcome, Reason};

use self::guards::Guards;
use crate::check::*;
use crate::guard::mhg_guard_storage_len;
use crate::input::Input;
use crate::reference::Request;
use crate::request::{mhg_header, mhg_request};
use crate::result::*;
use crate::rig::Answer;
use crate::text::mhg_str;

const NULL_TEXT: mhg_str = mhg_str { data: ptr::null(), len: 1 };

/// What the C header says that a check is at.
#[expect(clippy::large_enum_variant, reason = "there is only one")]
enum Stage<'a> {
    NotBegun,
    /// The length of the storage, and each chunk so far, with `None` for a finish.
    Reading(usize, Vec<Option<&'a [u8]>>),
    Judged(Answer),
}

/// Each letter among the choices is a call, and the choices after it are its arguments.
pub fn c_abi(data: &[u8]) {
    let mut input = Input::new(data);
    let request = input.request();
    let Some(guards) = Guards::new(&request, &mut input) else { return };
    let (c_guard, guard) = (Some(guards.c), &guards.rust);

    let headers = request.headers.iter();
    let headers = headers.map(|(name, value)| mhg_header { name: text(name), value: text(value) });
    let headers: Vec<_> = headers.collect();
    let (method, header_count) = (text(&request.method), headers.len());
    let head = mhg_request { method, headers: headers.as_ptr(), header_count };
    let enough = unsafe { mhg_guard_storage_len(c_guard, Some(&head)) };
    assert_eq!(enough, guard.storage_len_for(&request.headers));

    let mut check = Box::new(MaybeUninit::<mhg_check>::zeroed());
    let (mut stage, mut storage, mut unfed) = (Stage::NotBegun, Vec::new(), &request.body[..]);
    while input.has_choices() {
        let call = input.choice() as u8;
        if matches!(call, b'b' | b'w' | b'h') {
            let len = if call == b'h' { guard.storage_len() } else { enough };
            storage = vec![0u8; shortened(len, &mut input)];
            unfed = &request.body;
        }
        let (room, len) = (storage.as_mut_ptr().cast(), storage.len());
        let body = text(&request.body);
        let (found, expected) = unsafe {
            match call {
                b'b' => (mhg_check_begin(Some(&mut check), c_guard, Some(&head), room, len), {
                    stage = Stage::Reading(len, Vec::new());
                    stage.replay(guard, &request)
                }),
                b'w' => {
                    (mhg_check_whole(Some(&mut check), c_guard, Some(&head), body, room, len), {
                        let Request { method, headers, body } = &request;
                        stage.judge(Answer::of(guard.check(
                            method,
                            headers,
                            body,
                            &mut vec![0; len],
                        )))
                    })
                }
                b'h' => (
                    mhg_check_headers_for(Some(&mut check), c_guard, body, room, len),
                    stage.judge(Answer::of(guard.headers_for(&request.body, &mut vec![0; len]))),
                ),
                b'f' | b'F' => {
                    let len = if call == b'f' { input.choice() } else { usize::MAX };
                    let chunk = unfed.split_off(..len.min(unfed.len())).unwrap();
                    let found =
                        mhg_check_feed(Some(check.assume_init_mut()), text(&chunk.to_vec()));
                    (found, stage.step(Some(chunk), guard, &request))
                }
                b'e' => {
                    unfed = &request.body;
                    let found = mhg_check_finish(Some(check.assume_init_mut()));
                    (found, stage.step(None, guard, &request))
                }
                b'c' => {
                    let halves = request.body.split_at(input.choice().min(body.len));
                    let chunks = [text(halves.0), text(halves.1)];
                    let found =
                        mhg_check_complete(Some(check.assume_init_mut()), chunks.as_ptr(), 2);
                    (found, stage.complete([halves.0, halves.1], guard, &request))
                }
                b'x' => (
                    mhg_check_fail(Some(&mut check), c_guard, MHG_FAULT_TOO_LARGE),
                    stage.judge(Answer::of(Err(Reason::BodyTooLarge.into()))),
                ),
                b'n' => {
                    (mhg_check_feed(Some(check.assume_init_mut()), NULL_TEXT), stage.feed_null())
                }
                b'N' => {
                    stage = Stage::NotBegun;
                    let (guard, head) = input.pick(&[(None, Some(&head)), (c_guard, None)]);
                    (mhg_check_begin(Some(&mut check), guard, head, room, len), MHG_ERROR_NULL)
                }
                _ => {
                    results::assert_same(check.assume_init_ref(), stage.answer(), &mut input);
                    continue;
                }
            }
        };
        assert_eq!(found, expected, "the call {:?}:\n{request:?}", char::from(call));
    }
    results::assert_same(unsafe { check.assume_init_ref() }, stage.answer(), &mut input);
}

impl<'a> Stage<'a> {
    fn answer(&self) -> Option<&Answer> {
        if let Self::Judged(answer) = self { Some(answer) } else { None }
    }

    fn code(&self) -> mhg_result {
        match self {
            Self::NotBegun => MHG_ERROR_ORDER,
            Self::Reading(..) => MHG_OK,
            Self::Judged(Answer { reason: None, .. }) => MHG_PASS,
            Self::Judged(Answer { reason: Some(Reason::StorageTooSmall), .. }) => {
                MHG_ERROR_SHORT_BUFFER
            }
            Self::Judged(_) => MHG_REFUSED,
        }
    }

    fn judge(&mut self, answer: Answer) -> mhg_result {
        *self = Self::Judged(answer);
        self.code()
    }

    /// A misuse that leaves part of a body unchecked must leave no pass behind.
    fn spoil(&mut self, code: mhg_result) -> mhg_result {
        self.judge(Answer::of(Err(Reason::Internal.into())));
        code
    }

    fn feed_null(&mut self) -> mhg_result {
        match self.code() {
            MHG_OK => self.spoil(MHG_ERROR_NULL),
            MHG_PASS => self.spoil(MHG_ERROR_ORDER),
            code => code,
        }
    }

    fn step(&mut self, step: Option<&'a [u8]>, guard: &Guard, request: &Request) -> mhg_result {
        if self.code() == MHG_PASS && step.is_some() {
            return self.spoil(MHG_ERROR_ORDER);
        }
        if let Self::Reading(_, steps) = self {
            steps.push(step);
        }
        self.replay(guard, request)
    }

    fn complete(&mut self, chunks: [&'a [u8]; 2], guard: &Guard, request: &Request) -> mhg_result {
        let is_fed = matches!(self, Self::Reading(_, steps) if matches!(steps[..], [.., Some(_)]));
        if is_fed || self.code() == MHG_PASS {
            return self.spoil(MHG_ERROR_ORDER);
        }
        let steps = [Some(chunks[0]), Some(chunks[1]), None].repeat(2);
        let mut codes = steps.into_iter().map(|step| self.step(step, guard, request));
        codes.find(|code| !matches!(*code, MHG_OK | MHG_FEED_AGAIN)).expect("two readings at most")
    }

    /// Takes the steps through the Rust API.
    fn replay(&mut self, guard: &Guard, request: &Request) -> mhg_result {
        let Self::Reading(storage_len, steps) = self else { return self.code() };
        let mut storage = vec![0; *storage_len];
        let mut check = match guard.begin(&request.method, &request.headers, &mut storage) {
            Ok(check) => check,
            Err(refusal) => return self.judge(Answer::of(Err(refusal))),
        };
        let verdict = steps.iter().find_map(|step| match step {
            Some(chunk) => check.feed(chunk).err().map(Err),
            None => match check.finish() {
                Outcome::Pass(pass) => Some(Ok(pass)),
                Outcome::Refusal(refusal) => Some(Err(refusal)),
                Outcome::FeedAgain => None,
            },
        });
        match (verdict, steps.last()) {
            (Some(verdict), _) => self.judge(Answer::of(verdict)),
            (None, Some(None)) => MHG_FEED_AGAIN,
            (None, _) => MHG_OK,
        }
    }
}

/// The length for the choice `=` or none, and else a part of it.
fn shortened(len: usize, input: &mut Input) -> usize {
    match input.choice() as u8 {
        0 | b'=' => len,
        choice @ ..32 => len.saturating_sub(choice.into()),
        choice => len * usize::from(choice - 32) / 224,
    }
}

fn text(bytes: &(impl AsRef<[u8]> + ?Sized)) -> mhg_str {
    mhg_str { data: bytes.as_ref().as_ptr().cast(), len: bytes.as_ref().len() }
}
