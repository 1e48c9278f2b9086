//! A guard in the caller's memory, with a catalog from static data. It needs no heap.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr;

use ::guard::limits::{MAX_ANNOTATIONS, MAX_PATH_LEN, MAX_TWINS};
use ::guard::{
    Annotation, Catalog, CatalogBuilder, Definition, DefinitionError, Guard, Hints, ParamType,
};
use arrayvec::ArrayVec;

use crate::guard::mhg_guard;
use crate::memory::{array, scratch};
use crate::result::*;
use crate::settings::mhg_settings;
use crate::text::{self, joined, mhg_buffer, mhg_str, quoted};

/// No type is declared, so the argument's own decides.
pub const MHG_TYPE_ANY: u32 = 0;
/// "type": "string"
pub const MHG_TYPE_STRING: u32 = 1;
/// "type": "integer"
pub const MHG_TYPE_INTEGER: u32 = 2;
/// "type": "boolean"
pub const MHG_TYPE_BOOLEAN: u32 = 3;

/// The keys that lead from `arguments` to a property.
#[repr(C)]
pub struct mhg_path {
    pub keys: *const mhg_str,
    pub key_count: usize,
}

/// One x-mcp-header annotation.
#[repr(C)]
pub struct mhg_annotation {
    /// What follows "Mcp-Param-".
    pub token: mhg_str,
    pub path: mhg_path,
    /// One of MHG_TYPE_*.
    pub r#type: u32,
}

/// What the guard needs to know of one tool.
#[repr(C)]
pub struct mhg_tool {
    pub name: mhg_str,
    pub annotations: *const mhg_annotation,
    pub annotation_count: usize,
    /// The properties that look like a key on an annotated path (`Key` beside `key`) but are
    /// declared in their own right. Any other look-alike is refused.
    pub twins: *const mhg_path,
    pub twin_count: usize,
    /// Refuses every call to the tool.
    pub blocked: bool,
    /// readOnlyHint is true.
    pub read_only: bool,
    /// destructiveHint is false.
    pub additive: bool,
}

/// A code, and the cause for a person to read.
struct Failure(mhg_result, &'static str);

impl From<mhg_result> for Failure {
    fn from(code: mhg_result) -> Self {
        Self(code, "a pointer is NULL")
    }
}

impl From<DefinitionError> for Failure {
    fn from(error: DefinitionError) -> Self {
        let code = if error == DefinitionError::OutOfMemory {
            MHG_ERROR_SHORT_BUFFER
        } else {
            MHG_ERROR_CATALOG
        };
        Self(code, error.message())
    }
}

/// Converts each item, and fails with `too_many` if there are more than `N`.
fn convert<'a, T, U, const N: usize>(
    items: &'a [T],
    too_many: DefinitionError,
    mut each: impl FnMut(usize, &'a T) -> Result<U, Failure>,
) -> Result<ArrayVec<U, N>, Failure> {
    let mut converted = ArrayVec::new();
    for (index, item) in items.iter().enumerate() {
        if converted.try_push(each(index, item)?).is_err() {
            return Err(too_many.into());
        }
    }
    Ok(converted)
}

fn param_type(number: u32) -> Result<ParamType, Failure> {
    match number {
        MHG_TYPE_ANY => Ok(ParamType::Any),
        MHG_TYPE_STRING => Ok(ParamType::String),
        MHG_TYPE_INTEGER => Ok(ParamType::Integer),
        MHG_TYPE_BOOLEAN => Ok(ParamType::Boolean),
        _ => Err(Failure(MHG_ERROR_ARGUMENT, "a type must be one of MHG_TYPE_*")),
    }
}

unsafe fn utf8<'a>(text: mhg_str) -> Result<&'a str, Failure> {
    // SAFETY: the header's contract.
    str::from_utf8(unsafe { text.bytes() }?)
        .or(Err(Failure(MHG_ERROR_CATALOG, "text must be UTF-8")))
}

unsafe fn keys<'a>(path: &mhg_path) -> Result<ArrayVec<&'a str, MAX_PATH_LEN>, Failure> {
    // SAFETY: the header's contract.
    unsafe {
        convert(array(path.keys, path.key_count)?, DefinitionError::PathLength, |_, key| utf8(*key))
    }
}

/// Lends the tool as a definition, which is built on the stack.
unsafe fn with_definition<T>(
    tool: &mhg_tool,
    use_it: impl FnOnce(&Definition<'_>) -> T,
) -> Result<T, Failure> {
    const TOO_MANY: DefinitionError = DefinitionError::TooManyAnnotations;
    const TOO_MANY_TWINS: DefinitionError = DefinitionError::TooManyTwins;

    // SAFETY: the header's contract.
    unsafe {
        let name = utf8(tool.name)?;
        if tool.blocked {
            return Ok(use_it(&Definition::blocked(name)));
        }
        let given = array(tool.annotations, tool.annotation_count)?;
        let paths: ArrayVec<_, MAX_ANNOTATIONS> =
            convert(given, TOO_MANY, |_, given| keys(&given.path))?;
        let annotations: ArrayVec<_, MAX_ANNOTATIONS> =
            convert(given, TOO_MANY, |index, given| {
                let path = paths.get(index).ok_or(TOO_MANY)?;
                Ok(Annotation::new(utf8(given.token)?, path, param_type(given.r#type)?))
            })?;
        let twins: ArrayVec<_, MAX_TWINS> =
            convert(array(tool.twins, tool.twin_count)?, TOO_MANY_TWINS, |_, twin| keys(twin))?;
        let twins: ArrayVec<_, MAX_TWINS> =
            convert(&twins, TOO_MANY_TWINS, |_, twin| Ok(twin.as_slice()))?;
        let hints =
            Hints { read_only: tool.read_only, destructive: !tool.read_only && !tool.additive };
        Ok(use_it(&Definition::new(name, &annotations).with_twins(&twins).with_hints(hints)))
    }
}

/// Sets `*len` to the bytes of memory that mhg_guard_init needs for these tools. Only that
/// function says what is wrong with a tool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_guard_memory_len(
    tools: *const mhg_tool,
    tool_count: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> mhg_result {
    code_of(|| {
        // SAFETY: the header's contract.
        let tools = unsafe { array(tools, tool_count) }?;
        // SAFETY: the header's contract.
        let records = tools
            .iter()
            .flat_map(|tool| unsafe { with_definition(tool, CatalogBuilder::tool_len) });
        let catalog = records.fold(CatalogBuilder::index_len(tool_count), usize::saturating_add);
        required(len)?
            .write(catalog.saturating_add(size_of::<mhg_guard>() + align_of::<mhg_guard>()));
        Ok(MHG_OK)
    })
}

/// Builds a guard in `memory`, which may have any alignment and must stay as it is while the guard
/// is used. Settings and tools are copied; `tools` and `mirror` must be unset. If `tools` is NULL,
/// there is no catalog. There is nothing to release.
///
/// `*guard` is NULL after any failure, and `error` names a tool that is at fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_guard_init(
    settings: Option<&mhg_settings>,
    tools: *const mhg_tool,
    tool_count: usize,
    memory: *mut c_void,
    memory_len: usize,
    guard: Option<&mut MaybeUninit<*const mhg_guard>>,
    error: Option<&mut mhg_buffer>,
) -> mhg_result {
    // SAFETY: the header's contract; `place` is aligned, and `split_off_mut` has given it its size.
    code_of(|| unsafe {
        let guard = required(guard)?.write(ptr::null());
        let options = required(settings)?.options()?;
        if !options.tools.is_empty() {
            text::write(error, "a static guard reads no tools file".bytes());
            return Err(MHG_ERROR_SETTING);
        }

        #[cfg(feature = "std")]
        if options.core.mirrored_headers().next().is_some() {
            text::write(error, "mirror needs a heap, so annotate the static tools instead".bytes());
            return Err(MHG_ERROR_SETTING);
        }

        let mut memory = scratch(memory, memory_len)?;
        let padding = memory.as_ptr().addr().wrapping_neg() % align_of::<mhg_guard>();
        let place = memory
            .split_off_mut(..padding + size_of::<mhg_guard>())
            .ok_or(MHG_ERROR_SHORT_BUFFER)?;
        let place = place.as_mut_ptr().add(padding).cast::<mhg_guard>();

        let mut builder =
            CatalogBuilder::new(tool_count, memory).or(Err(MHG_ERROR_SHORT_BUFFER))?;
        for tool in array(tools, tool_count)? {
            let added = with_definition(tool, |definition| builder.add(definition))
                .and_then(|added| Ok(added?));
            if let Err(Failure(code, cause)) = added {
                let name = quoted(tool.name.bytes()?);
                text::write(error, "tool ".bytes().chain(name).chain(joined(&[": ", cause])));
                return Err(code);
            }
        }
        let catalog = if tools.is_null() { Catalog::default() } else { builder.finish() };
        place.write(mhg_guard {
            core: Guard::new(options.core.clone(), catalog),
            policy: options.policy,
            selection: options.selection.clone(),
            #[cfg(feature = "std")]
            is_counted: false,
        });
        *guard = place;
        Ok(MHG_OK)
    })
}
