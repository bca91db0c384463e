//! Writing a file, without risking the file that is there.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::interruption::should_stop;
use crate::staging::IfExists;

/// A file that appears whole or not at all. Dropping it leaves nothing.
///
/// ```
/// use ironbloom_client::{Bloom, Draft, IfExists};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("users.bloom");
/// let mut draft = Draft::new(&path, IfExists::Replace)?;
/// Bloom::new(1000, 0.001)?.write_to(&mut draft)?;
/// assert!(!path.exists());
/// draft.publish()?;
/// assert!(Bloom::read_from(std::fs::File::open(&path)?)?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Draft {
    file: File,
    /// Where the system allows, the file has no name yet, so that even a kill leaves nothing.
    name: Option<TempPath>,
    path: PathBuf,
    if_exists: IfExists,
}

impl Draft {
    /// Begins the file at `path`. A link is kept, and its target replaced.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::AlreadyExists`] if the path is taken, or [`ErrorKind::InvalidInput`] if that is
    /// by anything but a regular file.
    pub fn new(path: impl AsRef<Path>, if_exists: IfExists) -> io::Result<Self> {
        let path = path.as_ref().canonicalize().or_else(|_| std::path::absolute(path))?;
        let old = path.metadata().ok();
        match &old {
            Some(old) if !old.is_file() => {
                return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
            }
            Some(_) if if_exists == IfExists::Fail => return Err(ErrorKind::AlreadyExists.into()),
            _ => {}
        }
        // The file holds a filter's seed, so one that was private must be so from its first byte.
        let mode = old.as_ref().map_or(0o666, |old| old.permissions().mode());
        let (file, name) = match nameless::create(folder_of(&path), mode) {
            Some(file) => (file, None),
            None => {
                let permissions = Permissions::from_mode(mode);
                let named = names().permissions(permissions).tempfile_in(folder_of(&path))?;
                let (file, name) = named.into_parts();
                (file, Some(name))
            }
        };
        // The umask must not take from those who could use the old file.
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        Ok(Self { file, name, path, if_exists })
    }

    /// Waits until the file is on the disk, and gives it its name.
    pub fn publish(self) -> io::Result<()> {
        self.file.sync_all()?;
        if should_stop() {
            return Err(io::Error::other("it was interrupted"));
        }
        let link = |name: &Path| nameless::link(&self.file, name);
        let name = match self.name {
            Some(name) => name,
            None => names().make_in(folder_of(&self.path), link)?.into_temp_path(),
        };
        Ok(match self.if_exists {
            IfExists::Replace => name.persist(&self.path),
            IfExists::Fail => name.persist_noclobber(&self.path),
        }?)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn names() -> Builder<'static, 'static> {
    let mut names = Builder::new();
    names.prefix(".ironbloom-");
    names
}

mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, linkat};

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Nothing if the file system has no such files, or the file could not be linked later.
    #[cfg(target_os = "linux")]
    pub fn create(folder: &Path, mode: u32) -> Option<File> {
        use rustix::fs::{Mode, OFlags, open};

        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(mode)).ok()?.into();
        handle(&file).exists().then_some(file)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn create(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
