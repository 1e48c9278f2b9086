//! What a source tells the program that it runs in.

use std::ffi::c_void;
use std::fmt::Display;
use std::path::Path;

use ::guard::ToolList;

use crate::text::mhg_str;
use crate::variables;

/// Requests are refused that should pass, or the catalog is out of date.
pub const MHG_LOG_ERROR: u32 = 1;
/// A tool's definition has a fault.
pub const MHG_LOG_WARNING: u32 = 2;
/// A catalog was loaded.
pub const MHG_LOG_INFO: u32 = 3;

/// How a source talks to your program. Either callback may be NULL.
///
/// They run only inside mhg_source_open and mhg_source_refresh, and on the thread of
/// mhg_source_follow. They must return (no longjmp), and not close the source. Their text lasts for
/// the call.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mhg_host {
    pub context: *mut c_void,
    /// Takes one of MHG_LOG_*, and a line without control characters.
    pub log: Option<unsafe extern "C" fn(context: *mut c_void, level: u32, line: mhg_str)>,
    /// Is asked about each annotated header whenever a catalog loads. If your proxy would drop it,
    /// return the cure as static text, which is logged with the tool. Or else return empty text.
    pub cure_for_header:
        Option<unsafe extern "C" fn(context: *mut c_void, header: mhg_str) -> mhg_str>,
}

// SAFETY: `mhg_source_follow` requires callbacks that can run on its thread.
unsafe impl Send for mhg_host {}

impl mhg_host {
    pub(crate) fn say(&self, level: u32, file: &Path, news: impl Display) {
        if let Some(log) = self.log {
            // SAFETY: the header's contract.
            unsafe { log(self.context, level, about(file, news).as_str().into()) };
        }
    }

    /// Logs a catalog that was just loaded, and all that its operator should know of it.
    pub(crate) fn announce(&self, file: &Path, list: &ToolList) {
        for problem in list.problems() {
            self.say(
                if problem.blocks_calls() { MHG_LOG_ERROR } else { MHG_LOG_WARNING },
                file,
                problem,
            );
        }
        if list.next_cursor().is_some() {
            self.say(MHG_LOG_WARNING, file, "it ends with a nextCursor, so some tools are missing");
        }

        let catalog = list.catalog();
        for tool in list.tools().iter().map(|tool| tool.name()) {
            let declared = || catalog.headers(tool).into_iter().flatten();
            for header in declared() {
                if let Some(cure) = self.cure_for(header) {
                    let news = format_args!(
                        "tool {tool:?}: the proxy drops the header {header}; set `{cure}`"
                    );
                    self.say(MHG_LOG_ERROR, file, news);
                }
                if !variables::owns_variable(header, declared()) {
                    let news = format_args!(
                        "tool {tool:?}: {header} gets no variable, as another header has its name"
                    );
                    self.say(MHG_LOG_WARNING, file, news);
                }
            }
        }
        self.say(MHG_LOG_INFO, file, format_args!("loaded, tools: {}", catalog.len()));
    }

    fn cure_for(&self, header: &str) -> Option<String> {
        // SAFETY: the header's contract.
        let cure = unsafe { self.cure_for_header?(self.context, header.into()).bytes() }.ok()?;
        (!cure.is_empty()).then(|| cure.escape_ascii().to_string())
    }
}

/// A line of news about the tools file.
pub(crate) fn about(file: &Path, news: impl Display) -> String {
    format!("tools file {file:?}: {news}").replace(char::is_control, " ")
}
