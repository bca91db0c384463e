//! Which node has which slot.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use redis::{Value, cmd};

use super::dialer::Dialer;
use super::node::Node;
use super::slots::SLOTS;
use crate::error::{Error, Result, parse};

pub struct Topology {
    /// The server of the URL. It is asked about any slot whose owner is not known.
    pub seed: Arc<Node>,
    known: RwLock<Known>,
    is_stale: AtomicBool,
}

#[derive(Default)]
struct Known {
    /// Replicas too, since they can tell who has taken over.
    nodes: Vec<Arc<Node>>,
    primaries: Vec<Arc<Node>>,
    /// By slot. It is empty outside a cluster.
    owners: Vec<Option<Arc<Node>>>,
}

impl Known {
    fn node(&mut self, dialer: Dialer) -> Arc<Node> {
        let address = dialer.address();
        self.nodes.iter().find(|node| node.address == address).cloned().unwrap_or_else(|| {
            let node = Arc::new(Node::new(dialer));
            self.nodes.push(node.clone());
            node
        })
    }
}

impl Topology {
    pub fn new(seed: Dialer) -> Self {
        let seed = Arc::new(Node::new(seed));
        let known = Known { nodes: vec![seed.clone()], ..Known::default() };
        Self { seed, known: known.into(), is_stale: true.into() }
    }

    /// The same nodes, with no connection in common. It waits for no lock.
    pub fn detached(&self) -> Self {
        let detached = Self::new(self.seed.dialer.clone());
        if let Ok(known) = self.known.try_read() {
            known.nodes.iter().for_each(|node| drop(detached.node(node.dialer.clone())));
        }
        detached
    }

    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Known> {
        self.known.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn node(&self, dialer: Dialer) -> Arc<Node> {
        self.write().node(dialer)
    }

    pub fn owner(&self, slot: usize) -> Arc<Node> {
        self.read().owners.get(slot).and_then(Option::as_ref).unwrap_or(&self.seed).clone()
    }

    pub fn set_owner(&self, slot: usize, owner: Arc<Node>) {
        let owners = &mut self.write().owners;
        owners.resize(SLOTS, None);
        owners[slot] = Some(owner);
    }

    /// As of the latest refresh.
    pub fn primaries(&self) -> Vec<Arc<Node>> {
        self.read().primaries.clone()
    }

    pub fn mark_stale(&self) {
        self.is_stale.store(true, Relaxed);
    }

    /// A failure is no matter here: redirections also lead to the right node.
    pub fn refresh_if_stale(&self) {
        if self.is_stale.load(Relaxed) && self.is_stale.swap(false, Relaxed) {
            _ = self.refresh();
        }
    }

    /// Asks the first node that answers.
    pub fn refresh(&self) -> Result<()> {
        let mut nodes = self.read().nodes.clone();
        nodes.sort_by_key(|node| node.has_failed());
        let mut outcome = Ok(());
        for node in nodes {
            outcome = node.ask(cmd("CLUSTER").arg("SLOTS")).and_then(|map| self.adopt(&node, map));
            // After a time-out, the caller has waited long enough.
            if matches!(outcome, Ok(()) | Err(Error::Timeout(_))) {
                break;
            }
        }
        outcome
    }

    /// Each range is its first and last slot, its primary, and its replicas.
    fn adopt(&self, teller: &Node, map: Value) -> Result<()> {
        let malformed = || Error::Protocol("the cluster's map of slots".into());
        let mut known = self.write();
        let (mut owners, mut nodes) = (vec![None; SLOTS], vec![self.seed.clone()]);
        let mut primaries = Vec::new();
        for range in parse::<Vec<Vec<Value>>>(map)? {
            let [first, last, members @ ..] = &range[..] else { return Err(malformed()) };
            let slots = parse::<usize>(first.clone())?..=parse(last.clone())?;
            for (rank, member) in members.iter().enumerate() {
                let Some([host, port, ..]) = member.as_sequence() else { return Err(malformed()) };
                let host = parse::<Option<String>>(host.clone())?.unwrap_or_default();
                let node = known.node(teller.dialer.to(&host, parse(port.clone())?));
                if rank == 0 {
                    owners.get_mut(slots.clone()).ok_or_else(malformed)?.fill(Some(node.clone()));
                    push_new(&mut primaries, &node);
                }
                push_new(&mut nodes, &node);
            }
        }
        *known = Known { nodes, primaries, owners };
        Ok(())
    }
}

fn push_new(nodes: &mut Vec<Arc<Node>>, node: &Arc<Node>) {
    if !nodes.iter().any(|other| Arc::ptr_eq(other, node)) {
        nodes.push(node.clone());
    }
}
