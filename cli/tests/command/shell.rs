//! A folder and a server to run scripts in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ironbloom_tests::{Server, items};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_ironbloom");

pub struct Shell {
    folder: TempDir,
    url: String,
}

pub struct Outcome {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl Shell {
    pub fn on(server: &Server) -> Self {
        Self { folder: TempDir::new().unwrap(), url: server.url() }
    }

    /// Its URL leads to a socket that is not there.
    pub fn without_server() -> Self {
        let folder = TempDir::new().unwrap();
        Self { url: format!("unix://{}/no-socket", folder.path().display()), folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, script: &str) -> Command {
        let programs = Path::new(PROGRAM).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(self.folder.path()).stdin(Stdio::null());
        bash.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        bash.env("REDIS_URL", &self.url).env("TMPDIR", self.folder.path());
        bash
    }

    pub fn run(&self, script: &str) -> Outcome {
        let ended = self.command(script).output().unwrap();
        let [output, errors] =
            [ended.stdout, ended.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Outcome { status: ended.status.code(), output, errors }
    }

    /// Gives the output of a script that succeeds, and has nothing to say on standard error.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let Outcome { status, output, errors } = self.run(script);
        assert_eq!((status, &*errors), (Some(0), ""), "{script}");
        output
    }

    #[track_caller]
    pub fn fails(&self, script: &str, with: &[&str]) {
        let Outcome { status, errors, .. } = self.run(script);
        assert_eq!(status, Some(2), "{script}: {errors}");
        assert!(with.iter().all(|part| errors.contains(part)), "{script}: {errors}");
    }
}

pub fn lines(prefix: &str, count: usize) -> String {
    items(prefix, 0..count).map(|item| item + "\n").collect()
}
