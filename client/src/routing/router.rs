//! Sends requests to all of their nodes at once, and follows redirections and failures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redis::{Cmd, Value, cmd};

use super::connection::Connection;
use super::dialer::{ConnectOptions, Dialer};
use super::node::Node;
use super::request::Request;
use super::topology::Topology;
use crate::error::{Error, Result, checked};
use crate::interruption::should_stop;
use crate::per_process::PerProcess;

const ASKING: &[u8] = b"*1\r\n$6\r\nASKING\r\n";
/// A stale connection and a redirection or two are mended without a pause.
const PROMPT_ROUNDS: u32 = 3;
const PAUSE_STEP: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

pub struct Router {
    topology: PerProcess<Topology>,
    is_cluster: bool,
}

/// A request on its way to a node.
struct Attempt {
    index: usize,
    node: Arc<Node>,
    /// Whether the node is still importing the slot, and must be told that we were sent there.
    is_asking: bool,
}

/// What to do after a failed attempt.
enum Remedy {
    GiveUp,
    /// Try the slot's owner, which may be another by then.
    Retry,
    Redirect {
        node: Arc<Node>,
        is_asking: bool,
    },
}

impl Router {
    pub fn connect(url: &str, options: &ConnectOptions) -> Result<Self> {
        let topology = Topology::new(Dialer::new(url, options)?);
        // Any user may say `HELLO`. A proxy that does not know it does its own routing.
        let is_cluster = match topology.seed.ask(&cmd("HELLO")) {
            Ok(hello) => {
                let word = |word: &str| Value::BulkString(word.into());
                let mut fields = hello.as_sequence().unwrap_or_default().chunks(2);
                fields.any(|field| field == [word("mode"), word("cluster")])
            }
            Err(error) => match error.code() {
                Some("NOAUTH") => return Err(Error::Login(topology.seed.address.clone())),
                Some("ERR" | "NOPERM") => false,
                _ => return Err(error),
            },
        };
        Ok(Self { topology: PerProcess::new(topology), is_cluster })
    }

    /// A router to the same servers, with connections of its own.
    pub fn detached(&self) -> Self {
        Self { topology: PerProcess::new(self.topology().detached()), is_cluster: self.is_cluster }
    }

    fn topology(&self) -> &Topology {
        self.topology.get(Topology::detached)
    }

    pub fn is_cluster(&self) -> bool {
        self.is_cluster
    }

    pub fn address(&self) -> &str {
        &self.topology().seed.address
    }

    /// As far as is known without asking.
    pub fn primary_count(&self) -> usize {
        self.topology().primaries().len().max(1)
    }

    pub fn primaries(&self) -> Result<Vec<String>> {
        if !self.is_cluster {
            return Ok(vec![self.address().into()]);
        }
        self.topology().refresh()?;
        Ok(self.topology().primaries().iter().map(|node| node.address.clone()).collect())
    }

    pub fn ask_primary(&self, address: &str, command: &Cmd) -> Result<Value> {
        let topology = self.topology();
        let mut nodes = topology.primaries().into_iter().chain([topology.seed.clone()]);
        let node = nodes.find(|node| node.address == address);
        let node = node.ok_or_else(|| Error::Invalid(format!("{address} is not a primary")))?;
        node.ask(command)
    }

    pub fn send(&self, request: Request) -> Result<Value> {
        self.exchange(&[request]).pop().expect("a reply for each request")
    }

    /// Gives a reply for each request. Each node has its requests before any reply is awaited.
    pub fn exchange(&self, requests: &[Request]) -> Vec<Result<Value>> {
        let (topology, started) = (self.topology(), Instant::now());
        let mut replies = vec![Ok(Value::Nil); requests.len()];
        let (mut unrouted, mut attempts) = (Vec::from_iter(0..requests.len()), Vec::new());
        for round in 0_u32.. {
            if self.is_cluster {
                topology.refresh_if_stale();
            }
            attempts.extend(unrouted.drain(..).map(|index| Attempt {
                index,
                node: topology.owner(requests[index].slot),
                is_asking: false,
            }));
            for (attempt, reply, was_sent) in attempt_all(requests, &mut attempts) {
                let (index, request) = (attempt.index, &requests[attempt.index]);
                if let Err(error) = &reply {
                    let may_repeat = request.is_repeatable || !was_sent;
                    match self.remedy(error, &attempt.node, request.slot, may_repeat, round) {
                        Remedy::GiveUp => {}
                        Remedy::Retry => unrouted.push(index),
                        Remedy::Redirect { node, is_asking } => {
                            attempts.push(Attempt { index, node, is_asking });
                        }
                    }
                }
                replies[index] = reply;
            }
            if unrouted.is_empty() && attempts.is_empty() {
                break;
            }
            if should_stop() {
                return vec![Err(Error::Interrupted); requests.len()];
            }
            let pause = LONGEST_PAUSE.min(PAUSE_STEP * round.saturating_sub(PROMPT_ROUNDS - 1));
            if started.elapsed() + pause >= topology.seed.dialer.timeout {
                break;
            }
            std::thread::sleep(pause);
        }
        replies
    }

    fn remedy(
        &self,
        error: &Error,
        from: &Node,
        slot: usize,
        may_repeat: bool,
        round: u32,
    ) -> Remedy {
        let topology = self.topology();
        let retry_if = |is_worth_it| if is_worth_it { Remedy::Retry } else { Remedy::GiveUp };
        match (error, error.code()) {
            (Error::Connection { .. } | Error::Timeout(_), _) => {
                topology.mark_stale();
                retry_if(may_repeat)
            }
            (Error::Server(message), Some(code @ ("MOVED" | "ASK"))) => {
                let Some((host, port)) = redirection(message) else { return Remedy::GiveUp };
                let node = topology.node(from.dialer.to(host, port));
                if code == "MOVED" {
                    topology.set_owner(slot, node.clone());
                    topology.mark_stale();
                }
                Remedy::Redirect { node, is_asking: code == "ASK" }
            }
            (_, Some("CLUSTERDOWN" | "TRYAGAIN" | "LOADING" | "MASTERDOWN")) => {
                // Another node may know better who has the slot now.
                from.hang_up();
                topology.mark_stale();
                Remedy::Retry
            }
            // After a failover, the same name may lead to the new primary.
            (_, Some("READONLY" | "NOTPRIMARY")) => {
                from.hang_up();
                retry_if(round == 0)
            }
            (_, Some("UNCONFIRMED")) if error.to_string().contains("replica") => {
                from.hang_up();
                retry_if(round == 0)
            }
            _ => Remedy::GiveUp,
        }
    }
}

/// The host and the port in `MOVED 3999 127.0.0.1:6381`.
fn redirection(message: &str) -> Option<(&str, u16)> {
    let (host, port) = message.rsplit(' ').next()?.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']), port.parse().ok()?))
}

/// Makes every attempt once. Gives each with its reply, and whether it may have reached its node.
fn attempt_all(
    requests: &[Request],
    attempts: &mut Vec<Attempt>,
) -> Vec<(Attempt, Result<Value>, bool)> {
    attempts.sort_by_key(|attempt| (Arc::as_ptr(&attempt.node), attempt.index));
    let by_node = || attempts.chunk_by(|one, other| Arc::ptr_eq(&one.node, &other.node));
    let sent: Vec<_> = by_node().map(|group| send_group(requests, group)).collect();
    let mut replies = Vec::with_capacity(attempts.len());
    for (group, (mut connection, was_sent)) in by_node().zip(sent) {
        for attempt in group {
            let reply = receive(&requests[attempt.index], attempt, &mut connection);
            replies.push((reply, was_sent));
        }
        if let Ok(connection) = connection {
            group[0].node.give_back(connection);
        }
    }
    let paired = attempts.drain(..).zip(replies);
    paired.map(|(attempt, (reply, was_sent))| (attempt, reply, was_sent)).collect()
}

/// Sends one node its requests in one write. Also tells whether any may have reached it.
fn send_group(requests: &[Request], group: &[Attempt]) -> (Result<Connection>, bool) {
    let node = &group[0].node;
    let mut connection = match node.take_connection() {
        Ok(connection) => connection,
        Err(error) => return (Err(error), false),
    };
    let mut bytes = Vec::new();
    for attempt in group {
        if attempt.is_asking {
            bytes.extend_from_slice(ASKING);
        }
        bytes.extend_from_slice(&requests[attempt.index].bytes);
    }
    let sent = connection.send(&bytes);
    (sent.map(|()| connection).map_err(|error| node.failure(&error)), true)
}

/// A failure replaces the connection, whose later replies could be taken for another request's.
fn receive(request: &Request, attempt: &Attempt, link: &mut Result<Connection>) -> Result<Value> {
    let connection = link.as_mut().map_err(|error| error.clone())?;
    let asked = if attempt.is_asking { connection.receive().map(drop) } else { Ok(()) };
    match asked.and_then(|()| request.receive(connection)) {
        Ok(reply) => checked(reply),
        Err(error) => {
            let error = attempt.node.failure(&error);
            *link = Err(error.clone());
            Err(error)
        }
    }
}
