//! The options that the programs share.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use mcp_header_guard::{Backend, Settings};

use crate::corpus::{self, Shape};

/// Which rows to measure.
#[derive(Args)]
pub struct Filter {
    /// Measure only the rows whose names contain one of these.
    #[arg(long, value_name = "TEXT,…", value_delimiter = ',')]
    only: Vec<String>,
}

impl Filter {
    /// Whether the row of this name is wanted.
    pub fn admits(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| name.contains(text))
    }
}

/// Which shapes to time.
#[derive(Args)]
pub struct Shapes {
    /// A folder of bodies with a manifest.tsv, instead of generated ones.
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// The seed of the generated bodies.
    #[arg(long, default_value_t = corpus::SEED, conflicts_with = "corpus")]
    seed: u64,
    #[command(flatten)]
    filter: Filter,
}

impl Shapes {
    /// Generates or reads them.
    pub fn load(&self) -> io::Result<Vec<Shape>> {
        let mut shapes = match &self.corpus {
            Some(folder) => corpus::load(folder)?,
            None => corpus::generated(self.seed, corpus::CALLS),
        };
        shapes.retain(|shape| self.filter.admits(&shape.name));
        Ok(shapes)
    }
}

/// The guard's back end.
#[derive(Args)]
pub struct BackendChoice {
    /// Force the guard's back end, such as avx2.
    #[arg(long, value_parser = available_backend)]
    backend: Option<Backend>,
}

impl BackendChoice {
    /// The one that was asked for, or else the fastest.
    pub fn get(&self) -> Backend {
        self.backend.unwrap_or_default()
    }

    /// The default settings, with this back end.
    pub fn settings(&self) -> Settings {
        Settings::default().backend(self.get())
    }
}

fn available_backend(name: &str) -> Result<Backend, &'static str> {
    Backend::available()
        .find(|backend| backend.name() == name)
        .ok_or("this CPU has no such back end")
}

/// Reads a number of milliseconds.
pub fn milliseconds(text: &str) -> Result<Duration, std::num::ParseIntError> {
    text.parse().map(Duration::from_millis)
}
