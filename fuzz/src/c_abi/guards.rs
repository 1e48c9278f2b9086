//! One guard, built through the C ABI and through the Rust API.

use std::mem::MaybeUninit;
use std::ptr;

use mcp_header_guard::{Annotation, Catalog, Definition, Guard, ParamType, Settings};

use super::results::with_buffer;
use super::{shortened, text};
use crate::guard::mhg_guard;
use crate::input::Input;
use crate::reference::Request;
use crate::result::*;
use crate::settings::*;
use crate::settings_json::mhg_settings_set_json;
use crate::static_guard::*;

const TOOL: &str = "run_query";

pub struct Guards {
    /// It lives in `_memory`, whatever its lifetime says.
    pub c: &'static mhg_guard,
    pub rust: Guard<'static>,
    _memory: Vec<u8>,
}

impl Guards {
    /// A header with a setting's name sets it, and `Mcp-Param-A.B` annotates the argument `a.b`.
    pub fn new(request: &Request, input: &mut Input) -> Option<Self> {
        let (c_settings, settings) = settings(request, input);

        let names = request.headers.iter().map(|(name, _)| name);
        let tokens: Vec<_> = names.filter_map(|name| name.strip_prefix("Mcp-Param-")).collect();
        let lower: Vec<_> = tokens.iter().map(|token| token.to_lowercase()).collect();
        let paths: Vec<Vec<_>> = lower.iter().map(|token| token.split('.').collect()).collect();
        let annotations = tokens.iter().zip(&paths);
        let annotations =
            annotations.map(|(token, path)| Annotation::new(token, path, ParamType::Any));
        let annotations: Vec<_> = annotations.collect();
        let definitions = [Definition::new(TOOL, &annotations)];
        let mut rust_memory = vec![0; Catalog::memory_len(&definitions)];
        let catalog = Catalog::build(&definitions, &mut rust_memory);

        let keys: Vec<Vec<_>> = paths.iter().map(|path| path.iter().map(text).collect()).collect();
        let annotations = tokens.iter().zip(&keys).map(|(token, keys)| mhg_annotation {
            token: text(token),
            path: mhg_path { keys: keys.as_ptr(), key_count: keys.len() },
            r#type: MHG_TYPE_ANY,
        });
        let annotations: Vec<_> = annotations.collect();
        let tool = mhg_tool {
            name: text(TOOL),
            annotations: annotations.as_ptr(),
            annotation_count: annotations.len(),
            twins: ptr::null(),
            twin_count: 0,
            blocked: false,
            read_only: false,
            additive: false,
        };

        let (mut enough, mut guard) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        assert_eq!(unsafe { mhg_guard_memory_len(&tool, 1, Some(&mut enough)) }, MHG_OK);
        let enough = unsafe { enough.assume_init() };
        let (misalignment, len) = (input.choice() % 64, shortened(enough, input));
        let mut memory = vec![0; misalignment + len];
        let start = memory[misalignment..].as_mut_ptr().cast();
        let (code, _) = with_buffer(input.choice(), |error| unsafe {
            mhg_guard_init(Some(&c_settings), &tool, 1, start, len, Some(&mut guard), Some(error))
        });
        if settings.mirrored_headers().next().is_some() {
            assert_eq!(code, MHG_ERROR_SETTING);
        } else if len == enough || code != MHG_ERROR_SHORT_BUFFER {
            assert_eq!(code, if catalog.is_ok() { MHG_OK } else { MHG_ERROR_CATALOG });
        }
        let c = unsafe { guard.assume_init().as_ref() };
        assert_eq!(c.is_some(), code == MHG_OK);
        Some(Self { c: c?, rust: Guard::new(settings, catalog.ok()?.to_shared()), _memory: memory })
    }
}

fn settings(request: &Request, input: &mut Input) -> (mhg_settings, Settings) {
    let (mut c, mut rust) = (initialized(), Settings::default());
    let capacity = input.choice();
    for (name, value) in
        request.headers.iter().filter(|(name, _)| Settings::NAMES.contains(&&**name))
    {
        let (code, _) = with_buffer(capacity, |error| unsafe {
            mhg_settings_set(Some(&mut c), text(name), text(value), Some(error))
        });
        let is_valid = str::from_utf8(value).is_ok_and(|value| rust.set(name, value).is_ok());
        assert_eq!(code, if is_valid { MHG_OK } else { MHG_ERROR_SETTING });
    }

    let mut from_json = initialized();
    let (code, _) = with_buffer(capacity, |error| unsafe {
        mhg_settings_set_json(Some(&mut from_json), text(&request.body), Some(error))
    });
    let is_untouched = mhg_settings_mode(Some(&from_json)) == MHG_MODE_ON;
    assert!(code == MHG_OK || (code == MHG_ERROR_SETTING && is_untouched));
    (c, rust)
}

fn initialized() -> mhg_settings {
    let mut settings = MaybeUninit::uninit();
    assert_eq!(mhg_settings_init(Some(&mut settings)), MHG_OK);
    unsafe { settings.assume_init() }
}
