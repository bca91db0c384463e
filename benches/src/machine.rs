//! What a run's figures were measured on.

use ironbloom_tests::Setup;

pub struct Machine {
    pub processor: String,
    pub server: String,
    /// The path that our module reports.
    pub vector_path: String,
}

/// A virtual machine's model name seldom tells the generation, so the numbers come too.
fn processor() -> String {
    let facts = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let fact = |wanted: &str| {
        let mut pairs = facts.lines().filter_map(|line| line.split_once(':'));
        pairs.find(|(name, _)| name.trim() == wanted).map(|(_, value)| value.trim())
    };
    let numbers = ["cpu family", "model", "CPU implementer", "CPU part"]
        .into_iter()
        .filter_map(|name| Some(format!("{name} {}", fact(name)?)));
    let name = fact("model name").unwrap_or(std::env::consts::ARCH);
    format!("{name} ({})", numbers.collect::<Vec<_>>().join(", "))
}

impl Machine {
    pub fn examine(vector_path: &str) -> Self {
        let setup = Setup::default().settings(&format!("bf-vector-path {vector_path}"));
        let name = if setup.is_valkey() { "Valkey" } else { "Redis" };
        let mut server = setup.start();
        let version = server.info("server", &format!("{}_version", name.to_lowercase()));
        Self {
            processor: processor(),
            server: format!("{name} {version} with {}", server.info("memory", "mem_allocator")),
            vector_path: server.info("bf", "bf_vector_path"),
        }
    }
}
