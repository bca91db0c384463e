//! The file of a filter or a sketch. It appears whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ironbloom_client::Snapshot;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};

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
    File { path: PathBuf, may_replace: bool },
}

impl Destination {
    /// Finds now what would otherwise fail after all of the work.
    pub fn new(path: &Path, may_replace: bool) -> Result<Self> {
        if is_standard_stream(path) {
            ensure!(!io::stdout().is_terminal(), "the file is binary; redirect it, or name a file");
            return Ok(Self::StandardOutput);
        }
        let name = shown_path(path);
        // A link is kept, and its target replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        if path.exists() {
            ensure!(path.is_file(), "{name} is not a regular file; - stands for standard output");
            ensure!(may_replace, "{name} exists; --replace overwrites it");
        }
        tempfile::tempfile_in(folder_of(&path)).with_context(|| format!("cannot write {name}"))?;
        Ok(Self::File { path, may_replace })
    }

    pub fn write(&self, snapshot: &Snapshot) -> Result<()> {
        match self {
            Self::StandardOutput => write_out(snapshot, io::stdout().lock()),
            Self::File { path, may_replace } => {
                postponed(|| write_and_rename(snapshot, path, *may_replace))
                    .with_context(|| format!("cannot write {}", shown_path(path)))
            }
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A file and the path that can link it into `folder`, if the file system has such files.
fn nameless_file(folder: &Path, permissions: &Permissions) -> Option<(File, PathBuf)> {
    let mode = Mode::from_raw_mode(permissions.mode());
    let file = rustix::fs::open(folder, OFlags::TMPFILE | OFlags::WRONLY, mode).ok()?;
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    handle.exists().then(|| (file.into(), handle))
}

fn write_and_rename(snapshot: &Snapshot, path: &Path, may_replace: bool) -> Result<()> {
    // A backup that was private stays so. A new one is as the user's other files.
    let permissions =
        path.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let (mut builder, folder) = (tempfile::Builder::new(), folder_of(path));
    builder.prefix(".ironbloom-").permissions(permissions.clone());
    let fill = |file: &File| write_out(snapshot, file).and_then(|()| Ok(file.sync_all()?));
    // Even a kill leaves nothing of a file that gets its name when it is whole.
    let file = match nameless_file(folder, &permissions) {
        Some((file, handle)) => {
            fill(&file)?;
            let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            builder.make_in(folder, link)?.into_temp_path()
        }
        None => {
            let file = builder.tempfile_in(folder)?;
            fill(file.as_file())?;
            file.into_temp_path()
        }
    };
    ensure!(!is_interrupted(), "it was interrupted");
    let renamed = if may_replace { file.persist(path) } else { file.persist_noclobber(path) };
    renamed.map_err(|failure| failure.error)?;
    Ok(())
}

fn write_out(snapshot: &Snapshot, output: impl Write) -> Result<()> {
    let output = progress::bar("Writing", None).wrap_write(output);
    snapshot.write_to(output).map_err(|error| match error.io_kind() {
        Some(kind) => io::Error::new(kind, error).into(),
        None => error.into(),
    })
}
