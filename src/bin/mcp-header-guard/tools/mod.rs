//! `tools`: making and examining catalogs.

mod catalog_file;
mod fetch;
mod lint;

use anyhow::Result;

use crate::Status;

/// Fetches or examines a catalog
#[derive(clap::Subcommand)]
pub enum Command {
    Fetch(fetch::Args),
    Lint(lint::Args),
}

pub fn run(command: &Command) -> Result<Status> {
    match command {
        Command::Fetch(args) => fetch::run(args),
        Command::Lint(args) => lint::run(args),
    }
}
