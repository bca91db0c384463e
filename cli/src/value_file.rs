//! The file of a filter or a sketch, or a standard stream in its place.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ironbloom_client::{Draft, IfExists, Snapshot, interruptible};

use crate::input::is_standard_stream;
use crate::interruption::{is_interrupted, postponed};
use crate::messages::shown_path;
use crate::progress;

pub fn read(path: &Path) -> Result<Snapshot> {
    if is_standard_stream(path) {
        return Snapshot::read_from(io::stdin().lock()).context("standard input");
    }
    let read = || {
        let file = File::open(path)?;
        let bar = progress::bar("Reading", Some(file.metadata()?.len()));
        anyhow::Ok(Snapshot::read_from(bar.wrap_read(file))?)
    };
    read().with_context(|| shown_path(path))
}

/// Where a file is to be written.
pub enum Destination {
    StandardOutput,
    File { path: PathBuf, if_exists: IfExists },
}

impl Destination {
    /// Finds now what would otherwise fail after all of the work.
    pub fn new(path: &Path, if_exists: IfExists) -> Result<Self> {
        if is_standard_stream(path) {
            ensure!(!io::stdout().is_terminal(), "the file is binary; redirect it, or name a file");
            return Ok(Self::StandardOutput);
        }
        let name = shown_path(path);
        match Draft::new(path, if_exists).map_err(|error| (error.kind(), error)) {
            Ok(_) => Ok(Self::File { path: path.into(), if_exists }),
            Err((ErrorKind::AlreadyExists, _)) => bail!("{name} exists; --replace overwrites it"),
            Err((ErrorKind::InvalidInput, _)) => {
                bail!("{name} is not a regular file; - stands for standard output")
            }
            Err((_, error)) => Err(error).context(format!("cannot write {name}")),
        }
    }

    pub fn write(&self, snapshot: &Snapshot) -> Result<()> {
        let Self::File { path, if_exists } = self else {
            return write_out(snapshot, io::stdout().lock());
        };
        let write = || {
            let mut draft = Draft::new(path, *if_exists)?;
            write_out(snapshot, &mut draft)?;
            anyhow::Ok(interruptible(is_interrupted, || draft.publish())?)
        };
        postponed(write).with_context(|| format!("cannot write {}", shown_path(path)))
    }
}

fn write_out(snapshot: &Snapshot, output: impl Write) -> Result<()> {
    let output = progress::bar("Writing", None).wrap_write(output);
    snapshot.write_to(output).map_err(|error| match error.io_kind() {
        Some(kind) => io::Error::new(kind, error).into(),
        None => error.into(),
    })
}
