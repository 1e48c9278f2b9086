//! `manual`: writes the man pages and shell completions that the packages install.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Command, Status};

const NAME: &str = env!("CARGO_BIN_NAME");

/// Writes the man pages and shell completions
#[derive(clap::Args)]
pub struct Args {
    /// The folder to fill, such as /usr/local/share
    share: PathBuf,
}

pub fn run(args: &Args) -> Result<Status> {
    let make_folder = |name| {
        let folder = args.share.join(name);
        fs::create_dir_all(&folder).map(|()| folder)
    };
    clap_mangen::generate_to(Command::command(), make_folder("man/man1")?)?;
    for (shell, folder) in
        [(Shell::Fish, "fish/vendor_completions.d"), (Shell::Zsh, "zsh/site-functions")]
    {
        clap_complete::generate_to(shell, &mut Command::command(), NAME, make_folder(folder)?)?;
    }
    fs::write(make_folder("bash-completion/completions")?.join(NAME), bash_completion()?)?;
    Ok(Status::Success)
}

/// For a name with hyphens, clap_complete's script completes nothing after a subcommand. So it is
/// made for another name, and registered for ours.
fn bash_completion() -> Result<String> {
    let (stand_in, mut script) = (NAME.replace('-', "_"), Vec::new());
    clap_complete::generate(Shell::Bash, &mut Command::command(), &stand_in, &mut script);
    Ok(String::from_utf8(script)?.replace(&format!(" {stand_in}\n"), &format!(" {NAME}\n")))
}
