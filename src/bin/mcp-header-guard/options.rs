//! The flags and file arguments that subcommands share.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mcp_header_guard::limits::MAX_TOOL_LIST_LEN;
use mcp_header_guard::{Catalog, Guard, Settings, ToolList};

use crate::terminal;

/// One flag for each setting. The library parses the values.
#[derive(clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct GuardOptions {
    /// The catalog: a saved reply to tools/list. Without it, none of the server's Mcp-Param-*
    /// headers is checked
    #[arg(long, value_name = "FILE")]
    pub tools: Option<PathBuf>,

    /// Arguments to mirror in Mcp-Param-TOKEN though the server does not ask for it, such as
    /// search/tenant=Tenant:string. A TOOL of * is every tool
    #[arg(long, value_name = "TOOL/KEY=TOKEN:TYPE,...")]
    mirror: Vec<String>,

    /// Which requests get their missing headers from the body (default: legacy)
    #[arg(long, value_name = "off|legacy|all")]
    derive: Option<String>,

    /// The modern protocol versions to accept (default: 2026-07-28)
    #[arg(long, value_name = "DATE,...")]
    versions: Option<String>,

    /// What happens to a call of a tool that is not in the catalog (default: reject with --tools,
    /// else pass)
    #[arg(long, value_name = "pass|reject")]
    unknown_tools: Option<String>,

    /// Where the guard stands. After the rules, it refuses each header that it would otherwise
    /// repair or leave unchecked (default: before-rules)
    #[arg(long, value_name = "before-rules|after-rules")]
    pub placement: Option<String>,

    /// The largest body, in bytes or as 512k or 16m (default: 16m)
    #[arg(long, value_name = "SIZE")]
    body_limit: Option<String>,

    /// More methods whose Mcp-Name mirrors a field of params
    #[arg(long, value_name = "METHOD=FIELD,...")]
    named_methods: Vec<String>,
}

impl GuardOptions {
    /// Builds the guard, and warns of each problem in its catalog and mirrors.
    pub fn guard(&self) -> Result<Guard<'static>> {
        let settings = self.settings()?;
        let Some(path) = &self.tools else {
            return Ok(Guard::new(settings, Catalog::default()));
        };
        let list = read_tools(path)?;
        let guard = Guard::new(settings, list.catalog());
        for problem in list.problems().chain(guard.problems()) {
            terminal::warn(format_args!("{}: {problem}", path.display()));
        }
        Ok(guard)
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        for (name, values) in [
            ("mirror", &self.mirror[..]),
            ("derive", self.derive.as_slice()),
            ("versions", self.versions.as_slice()),
            ("unknown_tools", self.unknown_tools.as_slice()),
            ("placement", self.placement.as_slice()),
            ("body_limit", self.body_limit.as_slice()),
            ("named_methods", &self.named_methods),
        ] {
            for value in values {
                let flag = || format!("--{} {value}", name.replace('_', "-"));
                settings.set(name, value).with_context(flag)?;
            }
        }
        Ok(settings)
    }
}

/// Reads a catalog, and warns if it is only part of a list.
pub fn read_tools(path: &Path) -> Result<ToolList> {
    let name = || path.display().to_string();
    let bytes = read(path, MAX_TOOL_LIST_LEN as u64).with_context(name)?;
    let list = ToolList::parse(&bytes).with_context(name)?;
    if list.next_cursor().is_some() {
        let advice = "the last page has a nextCursor, so tools are missing: append the other pages";
        terminal::warn(format_args!("{}: {advice}", path.display()));
    }
    Ok(list)
}

/// Reads a file, or standard input for `-`. It stops one byte past `limit`, for the caller to see.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
