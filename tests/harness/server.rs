use std::net::{Ipv4Addr, TcpListener};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs, process};

use tempfile::TempDir;

use crate::{Client, Command, repository, wait_until};

/// Builds one of the workspace's libraries.
fn built(package: &str) -> PathBuf {
    let mut build = process::Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--release", "--package", package]);
    assert!(build.current_dir(repository("")).status().unwrap().success());
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    repository("").join(target).join(format!("release/lib{}.so", package.replace('-', "_")))
}

pub fn module() -> &'static Path {
    static MODULE: LazyLock<PathBuf> =
        LazyLock::new(|| env::var_os("MODULE").map_or_else(|| built("ironbloom"), PathBuf::from));
    &MODULE
}

pub fn peer() -> Option<PathBuf> {
    env::var_os("PEER").filter(|path| !path.is_empty()).map(|path| repository("").join(path))
}

/// Below the ports that the kernel hands out, and with room for a cluster's bus 10,000 above.
fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| AtomicU32::new(fastrand::u32(..10_000)));
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let ports = std::iter::repeat_with(|| 12_000 + (NEXT.fetch_add(1, Relaxed) % 10_000) as u16);
    ports.into_iter().find(|&port| is_free(port) && is_free(port + 10_000)).unwrap()
}

/// How a server is to be started.
#[derive(Clone)]
pub struct Setup {
    program: PathBuf,
    /// The words of its `loadmodule` line, or none.
    module: String,
    lines: Vec<String>,
    files: Vec<(String, Vec<u8>)>,
    has_own_clock: bool,
}

impl Default for Setup {
    fn default() -> Self {
        let program = env::var_os("SERVER").unwrap_or("redis-server".into()).into();
        let setup = Self {
            program,
            module: module().display().to_string(),
            lines: Vec::new(),
            files: Vec::new(),
            has_own_clock: false,
        };
        match env::var("IO_THREADS") {
            Ok(count) => setup.io_threads(count.parse().expect("IO_THREADS is a number")),
            Err(_) => setup,
        }
    }
}

impl Setup {
    /// The server's major and minor version. Valkey's are its own.
    pub fn version(&self) -> (u32, u32) {
        let banner = self.banner();
        let mut numbers = banner.split("v=").nth(1).unwrap().split('.').map(|n| n.parse().unwrap());
        (numbers.next().unwrap(), numbers.next().unwrap())
    }

    pub fn is_valkey(&self) -> bool {
        self.banner().starts_with("Valkey")
    }

    fn banner(&self) -> String {
        let output = process::Command::new(&self.program).arg("--version").output();
        String::from_utf8(output.expect("the server is installed").stdout).unwrap()
    }

    /// The command-line client that came with the server.
    pub fn cli(&self) -> PathBuf {
        self.program.with_file_name(if self.is_valkey() { "valkey-cli" } else { "redis-cli" })
    }

    pub fn program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..self }
    }

    pub fn module(self, path: impl AsRef<Path>) -> Self {
        Self { module: path.as_ref().display().to_string(), ..self }
    }

    /// Appends to the `loadmodule` line.
    pub fn settings(self, pairs: &str) -> Self {
        Self { module: format!("{} {pairs}", self.module), ..self }
    }

    /// Appends lines to redis.conf.
    pub fn config(mut self, lines: impl Into<String>) -> Self {
        self.lines.push(lines.into());
        self
    }

    /// They read and parse too, and on Valkey also when it is nearly idle.
    pub fn io_threads(self, count: usize) -> Self {
        let eager = match self.version() {
            _ if !self.is_valkey() => "",
            (..8, _) => "",
            (8, _) | (9, 0) => "events-per-io-thread 0",
            _ => "io-threads-always-active yes",
        };
        self.config(format!("io-threads {count}\nio-threads-do-reads yes\n{eager}"))
    }

    /// Lets [`Server::set_clock`] step its wall clock.
    pub fn own_clock(self) -> Self {
        Self { has_own_clock: true, ..self }
    }

    /// Puts a file in the server's directory.
    pub fn file(mut self, name: &str, contents: Vec<u8>) -> Self {
        self.files.push((name.into(), contents));
        self
    }

    #[track_caller]
    pub fn start(self) -> Server {
        self.try_start().unwrap_or_else(|log| panic!("the server did not start:\n{log}"))
    }

    /// Gives the log if the server exits instead.
    pub fn try_start(self) -> Result<Server, String> {
        let (directory, port) = (TempDir::new().unwrap(), free_port());
        let path = directory.path();
        for (name, contents) in &self.files {
            let file = path.join(name);
            fs::create_dir_all(file.parent().unwrap())
                .and_then(|()| fs::write(file, contents))
                .unwrap();
        }
        let mut config = String::from("save \"\"\nrepl-diskless-sync-delay 0\n");
        if self.version() >= (7, 0) {
            config += "enable-debug-command yes\n";
        }
        if !self.module.is_empty() {
            config += &format!("loadmodule {}\n", self.module);
        }
        config += &self.lines.join("\n");
        config += &format!("\nbind 127.0.0.1\nport {port}\ndir {}\nlogfile log\n", path.display());
        fs::write(path.join("redis.conf"), config).unwrap();
        let (process, client) = launch(&self, path, port)?;
        Ok(Server { port, setup: self, client, process, directory })
    }
}

fn signal(name: &str, pids: &str) {
    let mut shell = process::Command::new("sh");
    shell.arg("-c").arg(format!("kill -{name} {pids}")).stderr(Stdio::null()).status().unwrap();
}

fn read_log(directory: &Path) -> String {
    let read = |name| fs::read(directory.join(name)).unwrap_or_default();
    String::from_utf8_lossy(&[read("log"), read("stderr")].concat()).into()
}

fn launch(setup: &Setup, directory: &Path, port: u16) -> Result<(Child, Client), String> {
    let wrapper = env::var("WRAPPER").unwrap_or_default();
    let mut words = wrapper.split_whitespace().map(Path::new).chain([&*setup.program]);
    let mut command = process::Command::new(words.next().unwrap());
    if setup.has_own_clock {
        command
            .env("LD_PRELOAD", built("ironbloom-clock"))
            .env("CLOCK_FILE", directory.join("clock"));
    }
    command.args(words).arg(directory.join("redis.conf")).stdout(Stdio::null());
    let mut process =
        command.stderr(fs::File::create(directory.join("stderr")).unwrap()).spawn().unwrap();
    let mut ready = None;
    wait_until("the server starts", || {
        ready = Client::connect(port).ok().and_then(|mut client| {
            let reply = client.try_run("PING").ok()?;
            (!reply.to_string().starts_with("-LOADING")).then_some(client)
        });
        ready.is_some() || process.try_wait().unwrap().is_some()
    });
    ready.map(|client| (process, client)).ok_or_else(|| read_log(directory))
}

/// A server on loopback, in a directory of its own. It derefs to a connection.
pub struct Server {
    pub port: u16,
    pub setup: Setup,
    client: Client,
    process: Child,
    directory: TempDir,
}

impl Server {
    #[track_caller]
    pub fn start() -> Self {
        Setup::default().start()
    }

    pub fn connect(&self) -> Client {
        Client::connect(self.port).unwrap()
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        read_log(self.directory())
    }

    /// Steps its wall clock to this many seconds from the real one.
    pub fn set_clock(&mut self, seconds: i64) {
        let [next, clock] = ["next-clock", "clock"].map(|name| self.directory().join(name));
        fs::write(&next, seconds.to_string()).and_then(|()| fs::rename(next, clock)).unwrap();
        wait_until("the clock has stepped", || {
            let real = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
            (self.run("TIME").list()[0].float() as i64 - real - seconds).abs() <= 1
        });
    }

    /// Sends it a signal, such as `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        signal(name, &self.pid().to_string());
    }

    /// As a power cut would: SIGKILL, for its forked child too.
    pub fn kill(&mut self) {
        if self.process.try_wait().unwrap().is_some() {
            return;
        }
        let pid = self.pid();
        self.signal("STOP");
        let children =
            fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
        signal("KILL", &format!("{pid} {children}"));
        self.process.wait().unwrap();
    }

    /// Kills the server, and starts it again from its files.
    #[track_caller]
    pub fn restart(&mut self) {
        self.kill();
        let launched = launch(&self.setup, self.directory.path(), self.port);
        (self.process, self.client) =
            launched.unwrap_or_else(|log| panic!("it did not restart:\n{log}"));
    }

    /// `CONFIG SET` for one of the module's settings, under this server's name for it.
    pub fn config_set(&mut self, name: &str, value: &str) -> crate::Reply {
        let known = self.run(format!("CONFIG GET *{name}"));
        self.run(Command::new("CONFIG SET").arg(known.list()[0].bytes()).arg(value))
    }

    pub fn follow(&mut self, primary: &mut Self) {
        self.ok(format!("REPLICAOF 127.0.0.1 {}", primary.port));
        self.catch_up(primary);
    }

    pub fn catch_up(&mut self, primary: &mut Self) {
        wait_until("the replica catches up", || {
            let offset = primary.info("replication", "master_repl_offset");
            self.info("replication", "master_link_status") == "up"
                && self.info("replication", "master_repl_offset") == offset
        });
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A wrapper such as valgrind reports when the server exits by itself.
        if env::var_os("WRAPPER").is_some() && !std::thread::panicking() {
            let _ =
                Client::connect(self.port).and_then(|mut client| client.try_run("SHUTDOWN NOSAVE"));
            let status = self.process.wait().unwrap();
            assert!(status.code().is_none_or(|code| code == 0), "{}", self.log());
        }
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> =
                log.lines().filter(|line| line.contains(" # ") || line.contains("<bf>")).collect();
            eprintln!("--- from the log of port {}:\n{:.3000}", self.port, lines.join("\n"));
        }
    }
}
