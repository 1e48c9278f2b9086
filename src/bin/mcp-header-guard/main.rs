//! The command line. Each subcommand is a module with a clap `Args` and a `run`.

#[cfg(feature = "cli")]
mod call;
mod check;
mod explain;
#[cfg(feature = "cli")]
mod headers;
#[cfg(feature = "cli")]
mod input;
#[cfg(feature = "manual")]
mod manual;
mod options;
#[cfg(feature = "cli")]
mod remote;
mod request;
#[cfg(feature = "cli")]
mod serve;
#[cfg(feature = "cli")]
mod signal;
mod terminal;
#[cfg(feature = "cli")]
mod tools;

use std::process::ExitCode;

use clap::Parser;

/// Checks that the headers of an MCP request tell the truth about its body.
#[derive(Parser)]
#[command(version)]
enum Command {
    Check(check::Args),
    #[cfg(feature = "cli")]
    Headers(headers::Args),
    #[cfg(feature = "cli")]
    Call(call::Args),
    #[cfg(feature = "cli")]
    Serve(Box<serve::Args>),
    #[cfg(feature = "cli")]
    #[command(subcommand)]
    Tools(tools::Command),
    #[cfg(feature = "manual")]
    #[command(hide = true)]
    Manual(manual::Args),
}

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    Refused = 1,
    /// A wrong call, for which clap exits with the same number, or input that cannot be read.
    Trouble = 2,
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Check(args) => check::run(&args),
        #[cfg(feature = "cli")]
        Command::Headers(args) => headers::run(&args),
        #[cfg(feature = "cli")]
        Command::Call(args) => call::run(&args),
        #[cfg(feature = "cli")]
        Command::Serve(args) => serve::run(&args),
        #[cfg(feature = "cli")]
        Command::Tools(command) => tools::run(&command),
        #[cfg(feature = "manual")]
        Command::Manual(args) => manual::run(&args),
    };
    let status = result.unwrap_or_else(|error| {
        terminal::error(&error);
        Status::Trouble
    });
    ExitCode::from(status as u8)
}
