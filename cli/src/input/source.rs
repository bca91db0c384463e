//! The bytes of a file or a pipe, as often as they are needed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::messages::shown_path;

/// The most that Linux gives by default.
const PIPE_BYTES: usize = 1 << 20;

pub type Stream = Box<dyn Read + Send>;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub struct Source {
    pub path: PathBuf,
    /// Nothing for a pipe.
    length: Option<u64>,
    /// For what cannot be opened twice: a file that has its bytes, and where they start.
    kept: Option<(File, u64)>,
}

fn standard_input() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

impl Source {
    pub fn new(path: PathBuf) -> Result<Self> {
        let is_standard = is_standard_stream(&path);
        let metadata = if is_standard { standard_input()?.metadata() } else { path.metadata() };
        let metadata = metadata.with_context(|| shown_path(&path))?;
        ensure!(!metadata.is_dir(), "{} is a directory", shown_path(&path));
        let length = metadata.is_file().then_some(metadata.len());
        let mut source = Self { path, length, kept: None };
        if is_standard && metadata.is_file() {
            source.kept = Some((standard_input()?, standard_input()?.stream_position()?));
        }
        Ok(source)
    }

    pub fn name(&self) -> String {
        if is_standard_stream(&self.path) {
            "standard input".into()
        } else {
            shown_path(&self.path)
        }
    }

    /// It is known if, and only if, the source can be read again.
    pub fn length(&self) -> Option<u64> {
        self.length.or_else(|| Some(self.kept.as_ref()?.0.metadata().ok()?.len()))
    }

    /// With `keep`, what is read of a pipe is copied to a file without a name, for the next time.
    pub fn open(&mut self, keep: bool) -> io::Result<Stream> {
        if let Some((file, start)) = &mut self.kept {
            file.seek(SeekFrom::Start(*start))?;
            return Ok(Box::new(file.try_clone()?));
        }
        let is_standard = is_standard_stream(&self.path);
        let original = if is_standard { standard_input()? } else { File::open(&self.path)? };
        // With the usual 64 KiB, the two ends would spend their time waking each other.
        _ = rustix::pipe::fcntl_setpipe_size(&original, PIPE_BYTES);
        if !keep || self.length.is_some() {
            return Ok(Box::new(original));
        }
        let copy = tempfile::tempfile().map_err(cannot_keep)?;
        self.kept = Some((copy.try_clone()?, 0));
        Ok(Box::new(Copying { original, copy }))
    }
}

fn cannot_keep(error: io::Error) -> io::Error {
    let folder = shown_path(&std::env::temp_dir());
    io::Error::other(format!(
        "cannot keep a copy in {folder} ({error}); set TMPDIR to another place"
    ))
}

struct Copying {
    original: File,
    copy: File,
}

impl Read for Copying {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.original.read(buffer)?;
        self.copy.write_all(&buffer[..length]).map_err(cannot_keep)?;
        Ok(length)
    }
}
