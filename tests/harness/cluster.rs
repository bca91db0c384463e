use std::process;

use crate::{Client, Command, Reply, Server, Setup, wait_until};

/// Primaries, each with a replica if asked, joined by the server's own command-line client.
pub struct Cluster {
    pub nodes: Vec<Server>,
}

impl Cluster {
    pub fn start(primaries: usize, replicas_each: usize) -> Self {
        Self::of(Setup::default(), primaries, replicas_each)
    }

    pub fn of(setup: Setup, primaries: usize, replicas_each: usize) -> Self {
        let setup = setup.config("cluster-enabled yes\ncluster-node-timeout 1500");
        let count = primaries * (1 + replicas_each);
        let mut cluster = Self { nodes: (0..count).map(|_| setup.clone().start()).collect() };
        let addresses: Vec<_> =
            cluster.nodes.iter().map(|node| format!("127.0.0.1:{}", node.port)).collect();
        cluster
            .manage(&format!("create {} --cluster-replicas {replicas_each}", addresses.join(" ")));
        for node in &mut cluster.nodes {
            wait_until("the cluster is up", || {
                node.run("CLUSTER INFO").to_string().contains("cluster_state:ok")
                    && node.info("replication", "master_link_status") != "down"
            });
        }
        cluster
    }

    /// Runs `redis-cli --cluster`.
    pub fn manage(&self, words: &str) {
        let mut cli = process::Command::new(self.nodes[0].setup.cli());
        let output =
            cli.arg("--cluster").args(words.split(' ')).arg("--cluster-yes").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }

    /// The position in `nodes` of the primary that serves a key.
    pub fn owner(&mut self, key: &str) -> usize {
        let serves = |node: &mut Server| !node.run(Command::new("EXISTS").arg(key)).is_error();
        self.nodes.iter_mut().position(serves).expect("a node that has the slot")
    }

    /// Moves the slot of a key to the next node, in a cluster without replicas.
    pub fn move_slot_of(&mut self, key: &str) {
        let (from, slot) = self.begin_moving(key);
        let to = (from + 1) % self.nodes.len();
        let id = self.nodes[to].run("CLUSTER MYID");
        for node in [to, from].into_iter().chain(0..self.nodes.len()) {
            self.nodes[node].ok(format!("CLUSTER SETSLOT {slot} NODE {id}"));
        }
    }

    /// The same, but the slot stays half moved. Gives the node that its keys left, and the slot.
    pub fn begin_moving(&mut self, key: &str) -> (usize, i64) {
        let owner = self.owner(key);
        let pair = [owner, (owner + 1) % self.nodes.len()];
        let [from, to] = self.nodes.get_disjoint_mut(pair).unwrap();
        let slot = from.run(format!("CLUSTER KEYSLOT {key}")).int();
        to.ok(format!("CLUSTER SETSLOT {slot} IMPORTING {}", from.run("CLUSTER MYID")));
        from.ok(format!("CLUSTER SETSLOT {slot} MIGRATING {}", to.run("CLUSTER MYID")));
        for key in from.run(format!("CLUSTER GETKEYSINSLOT {slot} 1000")).list() {
            from.ok(format!("MIGRATE 127.0.0.1 {} {key} 0 60000", to.port));
        }
        (owner, slot)
    }

    pub fn ports(&self) -> Vec<u16> {
        self.nodes.iter().map(|node| node.port).collect()
    }

    /// Runs a command where its key lives, as a cluster client would, and gives the connection
    /// that answered. Nothing means that no node could just now.
    pub fn route(ports: &[u16], command: &Command) -> Option<(Reply, Client)> {
        let mut client = ports.iter().find_map(|&port| Client::connect(port).ok())?;
        for _ in 0..5 {
            let reply = client.try_run(command).ok()?;
            let Reply::Error(error) = &reply else { return Some((reply, client)) };
            match error.split(' ').next()? {
                redirect @ ("MOVED" | "ASK") => {
                    client = Client::connect(error.rsplit(':').next()?.parse().ok()?).ok()?;
                    if redirect == "ASK" {
                        client.try_run("ASKING").ok()?;
                    }
                }
                "CLUSTERDOWN" | "TRYAGAIN" | "LOADING" => return None,
                _ => return Some((reply, client)),
            }
        }
        None
    }
}
