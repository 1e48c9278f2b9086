//! The command line. Each subcommand is a module with a clap `Args` and a `run`.

mod call;
mod check;
mod explain;
mod headers;
mod input;
mod options;
mod remote;
mod request;
mod serve;
mod signal;
mod terminal;
mod tools;

use std::process::ExitCode;

use clap::Parser;

/// Checks that the headers of an MCP request tell the truth about its body.
#[derive(Parser)]
#[command(version)]
enum Command {
    Check(check::Args),
    Headers(headers::Args),
    Call(call::Args),
    Serve(Box<serve::Args>),
    #[command(subcommand)]
    Tools(tools::Command),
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
        Command::Headers(args) => headers::run(&args),
        Command::Call(args) => call::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Tools(command) => tools::run(&command),
    };
    let status = result.unwrap_or_else(|error| {
        terminal::error(&error);
        Status::Trouble
    });
    ExitCode::from(status as u8)
}
