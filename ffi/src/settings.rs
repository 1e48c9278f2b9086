//! Settings by name: the core's, and those that only a proxy has.

use core::mem::MaybeUninit;

use ::guard::Settings;
use ::guard::host::{Mode, Policy, Selection};
use arrayvec::ArrayVec;

use crate::result::*;
use crate::text::{self, joined, mhg_buffer, mhg_str, quoted};

/// The proxy skips the check. One that checks anyway gets MHG_MODE_ON.
pub const MHG_MODE_OFF: u32 = 0;
/// A refusal is only logged, and no header is edited.
pub const MHG_MODE_REPORT: u32 = 1;
/// Verdicts are enforced.
pub const MHG_MODE_ON: u32 = 2;

/// Settings, in your memory. They own nothing, and may be copied with `=`.
#[repr(C)]
pub struct mhg_settings {
    opaque: [MaybeUninit<u64>; 2048],
}

pub(crate) fn number_of(mode: Mode) -> u32 {
    match mode {
        Mode::Off => MHG_MODE_OFF,
        Mode::Report => MHG_MODE_REPORT,
        Mode::On => MHG_MODE_ON,
    }
}

#[derive(Clone)]
#[repr(C)]
pub(crate) struct Options {
    mark: u64,
    pub core: Settings,
    pub policy: Policy,
    pub selection: Selection,
    /// A path, or empty for no file.
    pub tools: ArrayVec<u8, 4096>,
}

const _: () = assert!(size_of::<Options>() <= size_of::<mhg_settings>());
const _: () = assert!(align_of::<Options>() <= align_of::<mhg_settings>());

const INITIALIZED: u64 = u64::from_be_bytes(*b"mhg:opts");
const PROXY_NAMES: [&str; 4] = ["mode", "tools", "log_values", "variables"];

impl mhg_settings {
    pub(crate) fn options(&self) -> Fallible<&Options> {
        // SAFETY: the header's contract: the settings have been initialized, or else zeroed.
        match unsafe { self.opaque[0].assume_init() } {
            // SAFETY: only `mhg_settings_init` writes the mark, along with the rest.
            INITIALIZED => Ok(unsafe { &*(&raw const *self).cast() }),
            _ => Err(MHG_ERROR_ORDER),
        }
    }

    pub(crate) fn options_mut(&mut self) -> Fallible<&mut Options> {
        self.options()?;
        // SAFETY: as in `options`.
        Ok(unsafe { &mut *(&raw mut *self).cast() })
    }
}

impl Options {
    /// Leaves the options as they were if it fails.
    ///
    /// # Safety
    ///
    /// As for [`text::write`].
    pub(crate) unsafe fn set(
        &mut self,
        name: &[u8],
        value: &[u8],
        error: Option<&mut mhg_buffer>,
    ) -> mhg_result {
        let mut names = PROXY_NAMES.into_iter().chain(Settings::NAMES);
        let Some(name) = names.clone().find(|known| known.as_bytes() == name) else {
            let first = names.next().into_iter().flat_map(str::bytes);
            let known = first.chain(names.flat_map(|name| ", ".bytes().chain(name.bytes())));
            let cause = quoted(name).chain(" is no setting; there are ".bytes()).chain(known);
            // SAFETY: the caller's promise.
            unsafe { text::write(error, cause) };
            return MHG_ERROR_SETTING;
        };
        let Err(cause) = self.parse(name, value) else { return MHG_OK };
        // SAFETY: the caller's promise.
        unsafe { text::write(error, joined(&[cause, "; got "]).chain(quoted(value))) };
        MHG_ERROR_SETTING
    }

    fn parse(&mut self, name: &str, value: &[u8]) -> Result<(), &'static str> {
        let is = |word: &str| value.trim_ascii().eq_ignore_ascii_case(word.as_bytes());
        match name {
            "mode" if is("on") => self.policy.mode = Mode::On,
            "mode" if is("report") => self.policy.mode = Mode::Report,
            "mode" if is("off") => self.policy.mode = Mode::Off,
            "mode" => return Err("mode must be on, report or off"),
            "log_values" if is("on") || is("off") => self.policy.log_values = is("on"),
            "log_values" => return Err("log_values must be on or off"),
            "variables" => self.selection = Selection::parse(value)?,
            "tools" if cfg!(not(feature = "std")) => return Err("this build reads no tools file"),
            "tools" => {
                self.tools =
                    value.try_into().or(Err("tools must be a path of at most 4,096 bytes"))?
            }
            _ => {
                let value = str::from_utf8(value).or(Err("a setting must be UTF-8"))?;
                self.core.set(name, value).map_err(|error| error.message())?;
            }
        }
        Ok(())
    }
}

/// Sets each setting to its default. The mode is MHG_MODE_ON.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_settings_init(
    settings: Option<&mut MaybeUninit<mhg_settings>>,
) -> mhg_result {
    code_of(|| {
        let place = required(settings)?.as_mut_ptr().cast::<Options>();
        let options = Options {
            mark: INITIALIZED,
            core: Settings::default(),
            policy: Policy::default(),
            selection: Selection::default(),
            tools: ArrayVec::new(),
        };
        // SAFETY: size and alignment are asserted above.
        unsafe { place.write(options) };
        Ok(MHG_OK)
    })
}

/// Sets one setting from text; docs/settings.md lists them. On MHG_ERROR_SETTING, the settings are
/// as they were and `error` names the cause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_settings_set(
    settings: Option<&mut mhg_settings>,
    name: mhg_str,
    value: mhg_str,
    error: Option<&mut mhg_buffer>,
) -> mhg_result {
    // SAFETY: the header's contract.
    code_of(|| unsafe {
        Ok(required(settings)?.options_mut()?.set(name.bytes()?, value.bytes()?, error))
    })
}

/// One of MHG_MODE_*. It is MHG_MODE_ON for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_settings_mode(settings: Option<&mhg_settings>) -> u32 {
    required(settings)
        .and_then(mhg_settings::options)
        .map_or(MHG_MODE_ON, |options| number_of(options.policy.mode))
}
