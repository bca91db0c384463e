//! A server for each contender.

use ironbloom_tests::{Server, Setup, module, peer};

use crate::cores;
use crate::row::{Contender, Layout};
use crate::run::Run;

pub struct Entrant {
    pub contender: Contender,
    pub layout: Layout,
    pub server: Server,
    /// What starts another server with the same module and settings.
    pub setup: Setup,
}

fn setup(run: &Run, contender: Contender, layout: Layout) -> Option<Setup> {
    let ours = |setup: Setup, path: &str| {
        setup.settings(&format!("bf-vector-path {path} bf-layout {}", layout.name()))
    };
    let (plain, asked) = (Setup::default(), &run.options.vector_path);
    let setup = match contender {
        Contender::Ours => ours(plain, asked),
        Contender::Avx2 if run.machine.vector_path == "avx512" => ours(plain, "avx2"),
        Contender::Baseline => ours(plain.module(run.options.baseline.as_ref()?), asked),
        Contender::RedisBloom => plain.module(peer()?),
        Contender::Avx2 | Contender::Floor => return None,
    };
    // Repeats make RedisBloom's cuckoo filters grow past the default limit.
    Some(setup.settings("CF_MAX_EXPANSIONS 1024"))
}

/// Each of our builds in each of `layouts`, and then RedisBloom. The first also hosts the floor.
pub fn start_all(run: &Run, layouts: &[Layout], config: &str) -> Vec<Entrant> {
    let floor = module().with_file_name("libironbloom_floor.so");
    let builds = [Contender::Ours, Contender::Avx2, Contender::Baseline];
    let ours = layouts.iter().flat_map(|&layout| builds.map(|build| (build, layout)));
    let start = |(contender, layout)| {
        let setup = setup(run, contender, layout)?;
        let config = format!("loadmodule {}\n{config}", floor.display());
        let server = match setup.clone().config(config).try_start() {
            Ok(server) => server,
            Err(_) if contender == Contender::RedisBloom => {
                println!("\nRedisBloom does not load on this server.");
                return None;
            }
            Err(log) => panic!("{} did not start:\n{log}", contender.name()),
        };
        cores::pin(server.pid(), cores::SERVER);
        Some(Entrant { contender, layout, server, setup })
    };
    ours.chain([(Contender::RedisBloom, Layout::RedisBloom)]).filter_map(start).collect()
}
