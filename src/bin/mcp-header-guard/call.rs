//! `call`: calls one tool and prints its result.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use mcp_header_guard::Settings;
use mcp_header_guard::client::{CallResult, Error};
use serde_json::value::RawValue;

use crate::remote::{self, Remote, RemoteOptions};
use crate::{Status, input, options, terminal};

/// Calls a tool, with the right headers, and prints its result
#[derive(clap::Args)]
pub struct Args {
    /// The server's MCP endpoint
    url: String,

    /// The tool's name
    tool: String,

    /// A JSON object, a file that holds one, or - for standard input
    #[arg(value_name = "ARGUMENTS_JSON", default_value = "{}")]
    arguments: String,

    /// The catalog, which saves a listing and supplies the tool's outputSchema
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,

    /// Do not validate the result against the tool's outputSchema
    #[arg(long)]
    no_validate: bool,

    #[command(flatten)]
    remote: RemoteOptions,
}

pub fn run(args: &Args) -> Result<Status> {
    let arguments = read_arguments(&args.arguments).context("the arguments")?;
    let remote = Remote::new(&args.url, &args.remote)?;
    let client = &remote.client;
    if let Some(path) = &args.tools {
        client.set_tools(options::read_tools(path)?);
    }
    let outcome = remote::block_on(async {
        let call = client.call_tool(&args.tool, &arguments)?;
        let call = if args.no_validate { call.without_validation() } else { call };
        let outcome = remote.run(call).await;
        remote.close().await;
        outcome
    });
    client.tools().warnings().for_each(terminal::warn);
    let failure = match outcome {
        Ok(result) => {
            print(&result.json)?;
            require_success(&result).err()
        }
        Err(error) => {
            if let Some(Error::Output { result, .. }) = error.downcast_ref() {
                print(result)?;
            }
            Some(error)
        }
    };
    let Some(failure) = failure else { return Ok(Status::Success) };
    terminal::error(&remote.describe(&failure));
    Ok(Status::Refused)
}

fn read_arguments(argument: &str) -> Result<Box<RawValue>> {
    let json = input::json(argument, Settings::default().max_body_len())?;
    let arguments: Box<RawValue> = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
    ensure!(arguments.get().starts_with('{'), "not a JSON object");
    Ok(arguments)
}

fn print(result: &RawValue) -> io::Result<()> {
    let one_line = result.get().replace(['\r', '\n'], "");
    writeln!(io::stdout(), "{}", terminal::ascii_json(&one_line))
}

fn require_success(result: &CallResult) -> Result<()> {
    ensure!(!result.is_error, "the tool reports a failure");
    match result.result_type.as_str() {
        "complete" => Ok(()),
        "input_required" => bail!("the tool asks for more input, which this command cannot give"),
        _ => bail!("the result's resultType is unknown"),
    }
}
