//! Keeps a mirror's copies up to date: polls every shard, and downloads those that it cannot follow.

use std::sync::Arc;
use std::time::Duration;

use ironbloom_core::embedding::SystemMemory;
use ironbloom_core::embedding::change_log::{RECORD_BYTES, replay};

use super::poll::{Cursor, Poll, begin_download};
use super::state::{ShardCopy, SharedState, State};
use crate::client::Client;
use crate::download::Download;
use crate::error::Result;
use crate::placement::Placement;
use crate::system::Moment;

/// So that a lease outlasts a slow poll or two.
const POLLS_PER_LAG: u32 = 4;
/// The server's log is bounded, so even a generous lag does not mean rare polls.
const LONGEST_INTERVAL: Duration = Duration::from_millis(250);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(1);
/// A download stops this often for a poll, or the log would move on without it.
const DOWNLOAD_TURN: Duration = Duration::from_millis(20);
/// Lookups wait for no more changes than these.
const BYTES_PER_LOCK: usize = 512 * RECORD_BYTES;
/// Under a bulk load no download lasts, so each one that is wasted doubles the pause before the next.
const FIRST_BACKOFF: Duration = Duration::from_millis(25);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
/// A setback this long after the one before has another cause.
const CALM: Duration = Duration::from_secs(5);

/// What a mirror follows, and what it promises.
#[derive(Clone)]
pub struct Terms {
    pub name: Vec<u8>,
    pub max_lag: Duration,
    pub needs_confirmation: bool,
}

/// What is being done for one shard.
enum Task {
    AwaitDownload,
    Download(Box<Transfer>),
    Follow,
}

/// A download, and the changes since it began.
struct Transfer {
    download: Download,
    cursor: Cursor,
    changes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Current,
    /// There is more to download, or to read from a log.
    Busy,
    /// A log has moved on, or the key holds another filter.
    SetBack,
}

pub struct Follower {
    client: Client,
    terms: Terms,
    state: Arc<SharedState>,
    placement: Arc<Placement>,
    tasks: Vec<Task>,
    backoff: Duration,
    set_back_at: Moment,
}

impl Follower {
    /// Goes on from whatever copies `state` has.
    pub fn new(client: &Client, terms: Terms, state: Arc<SharedState>) -> Self {
        let (placement, tasks) = (state.read().placement.clone(), tasks_for(&state.read()));
        let (backoff, set_back_at) = Default::default();
        Self { client: client.detached(), terms, state, placement, tasks, backoff, set_back_at }
    }

    /// Takes a step, and tells how long to wait before the next. After a failure the lease runs
    /// out, and lookups then get the server's own answer or error.
    pub fn step_and_pace(&mut self) -> Duration {
        let interval =
            (self.terms.max_lag / POLLS_PER_LAG).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        let started = Moment::now();
        match self.step() {
            Ok(Standing::Current) => interval.saturating_sub(started.elapsed()),
            Ok(Standing::Busy) => Duration::ZERO,
            Ok(Standing::SetBack) => {
                self.backoff = match self.set_back_at.elapsed() > CALM {
                    true => Duration::ZERO,
                    false => (2 * self.backoff).clamp(FIRST_BACKOFF, LONGEST_BACKOFF),
                };
                self.set_back_at = Moment::now();
                self.backoff
            }
            Err(_) => interval.max(FIRST_BACKOFF),
        }
    }

    pub fn step(&mut self) -> Result<Standing> {
        let error = match self.poll_and_download() {
            Err(error) if self.placement.is_doubted_by(&error) => error,
            outcome => return outcome,
        };
        let placement = Arc::new(self.client.expected_placement(&self.terms.name)?);
        if placement == self.placement {
            return Err(error);
        }
        let state = State::new(placement.clone());
        (self.tasks, self.placement) = (tasks_for(&state), placement);
        let _freed_outside_the_lock = std::mem::replace(&mut *self.state.write(), state);
        Ok(Standing::SetBack)
    }

    fn poll_and_download(&mut self) -> Result<Standing> {
        let sent = Moment::now();
        let (mut standing, mut failure) = (Standing::Current, None);
        for (shard, poll) in self.poll_all()?.into_iter().enumerate() {
            match poll {
                Ok(poll) => standing = standing.max(self.take_changes(shard, &poll, sent)),
                Err(error) => {
                    // The lease could outlast the filter by as much as `max_lag`.
                    if error.is_not_found() || error.is_wrong_type() {
                        self.forget_copy(shard);
                    }
                    failure = failure.or(Some(self.placement.explain(shard, error)));
                }
            }
        }
        self.state.write().renew_lease(self.terms.max_lag, self.terms.needs_confirmation);
        if let Some(error) = failure {
            // While the failure lasts, a download would stand still and its changes would pile up.
            if let Some(shard) = self.downloading_shard() {
                self.tasks[shard] = Task::AwaitDownload;
            }
            return Err(error);
        }
        if standing == Standing::SetBack {
            return Ok(standing);
        }
        // While a log has more to read, a single chunk is all that there is time for.
        let turn = if standing == Standing::Busy { Duration::ZERO } else { DOWNLOAD_TURN };
        Ok(standing.max(self.download_until(Moment::now().plus(turn))?))
    }

    fn poll_all(&self) -> Result<Vec<Result<Poll>>> {
        let mut requests = Vec::new();
        let state = self.state.read();
        for (shard, (key, task)) in self.placement.keys().iter().zip(&self.tasks).enumerate() {
            let cursor = match task {
                Task::AwaitDownload => None,
                Task::Download(transfer) => Some(&transfer.cursor),
                Task::Follow => state.copy(shard).map(|copy| &copy.cursor),
            };
            requests.push(Poll::request(key, cursor));
        }
        drop(state);
        requests.extend(self.placement.check());
        let mut replies = self.client.router.exchange(&requests);
        if let Some(manifest) = replies.drain(self.tasks.len()..).next() {
            self.placement.verify(manifest)?;
        }
        Ok(replies.into_iter().map(|reply| Poll::from_reply(reply?)).collect())
    }

    fn take_changes(&mut self, shard: usize, poll: &Poll, sent: Moment) -> Standing {
        let is_following = match (&mut self.tasks[shard], &poll.changes) {
            (Task::AwaitDownload, _) => true,
            (_, None) => false,
            (Task::Download(transfer), Some(changes)) => {
                transfer.changes.extend_from_slice(changes);
                transfer.cursor = poll.cursor.clone();
                true
            }
            (Task::Follow, Some(changes)) => self.apply(shard, changes, poll, sent).is_some(),
        };
        if !is_following {
            self.forget_copy(shard);
            return Standing::SetBack;
        }
        if poll.is_complete { Standing::Current } else { Standing::Busy }
    }

    /// Ends the lease too. The copy is freed now, so that the mirror never takes twice its memory.
    fn forget_copy(&mut self, shard: usize) {
        self.tasks[shard] = Task::AwaitDownload;
        let _freed_outside_the_lock = self.state.write().replace_copy(shard, None);
    }

    /// Gives nothing if the copy cannot take the changes.
    fn apply(&self, shard: usize, changes: &[u8], poll: &Poll, sent: Moment) -> Option<()> {
        for part in changes.chunks(BYTES_PER_LOCK) {
            replay(&mut self.state.write().copy_mut(shard)?.filter, part, &SystemMemory).ok()?;
        }
        let mut state = self.state.write();
        let copy = state.copy_mut(shard)?;
        copy.cursor = poll.cursor.clone();
        if poll.is_complete {
            copy.complete_at = Some(sent);
            (copy.server_time, copy.is_confirmed) = (poll.server_time, poll.is_confirmed);
        }
        Some(())
    }

    fn downloading_shard(&self) -> Option<usize> {
        self.tasks.iter().position(|task| matches!(task, Task::Download(_)))
    }

    /// A download that has begun comes first, so that no other keeps it and its changes waiting.
    fn download_until(&mut self, deadline: Moment) -> Result<Standing> {
        let mut standing = Standing::Current;
        for shard in self.downloading_shard().into_iter().chain(0..self.tasks.len()) {
            while !matches!(self.tasks[shard], Task::Follow) {
                standing = Standing::Busy;
                let outcome = self.download_chunk(shard);
                outcome.map_err(|error| self.placement.explain(shard, error))?;
                if Moment::now() >= deadline {
                    return Ok(standing);
                }
            }
        }
        Ok(standing)
    }

    /// A failure leaves the shard to be downloaded from its start.
    fn download_chunk(&mut self, shard: usize) -> Result<()> {
        let key = &self.placement.keys()[shard];
        let mut transfer = match std::mem::replace(&mut self.tasks[shard], Task::AwaitDownload) {
            Task::Download(transfer) => transfer,
            _ => {
                let (download, cursor) = begin_download(&self.client, key)?;
                Box::new(Transfer { download, cursor, changes: Vec::new() })
            }
        };
        let (_, whole) = transfer.download.advance(&self.client, key)?;
        let Some(mut filter) = whole else {
            self.tasks[shard] = Task::Download(transfer);
            return Ok(());
        };
        replay(&mut filter, &transfer.changes, &SystemMemory)?;
        // Only the next poll shows that the key still holds this filter.
        let cursor = transfer.cursor;
        let copy =
            ShardCopy { filter, cursor, complete_at: None, server_time: 0, is_confirmed: false };
        self.state.write().replace_copy(shard, Some(copy));
        self.tasks[shard] = Task::Follow;
        Ok(())
    }
}

fn tasks_for(state: &State) -> Vec<Task> {
    let task = |shard| if state.copy(shard).is_some() { Task::Follow } else { Task::AwaitDownload };
    (0..state.placement.keys().len()).map(task).collect()
}

#[cfg(test)]
mod tests {
    use ironbloom_tests::{Server, items};

    use super::*;
    use crate::{Blueprint, Error, IfExists};

    #[test]
    fn changes_do_not_pile_up_behind_a_download_that_cannot_go_on() {
        let mut server = Server::start();
        let client = Client::connect(&server.url()).unwrap();
        let blueprint = Blueprint { shards: 2, ..Blueprint::new(10_000_000, 0.001) };
        client.create("k", blueprint, IfExists::Fail).unwrap();
        let placement = Arc::new(client.placement("k").unwrap());
        let [kept, lost] = [0, 1].map(|shard| str::from_utf8(&placement.keys()[shard]).unwrap());
        let terms =
            Terms { name: "k".into(), max_lag: LONGEST_INTERVAL, needs_confirmation: false };
        let state = SharedState::new(State::new(placement.clone()));
        let mut follower = Follower::new(&client, terms, state);
        follower.download_chunk(0).unwrap();
        assert_eq!(follower.downloading_shard(), Some(0));

        server.ok(format!("DEL {lost}"));
        for round in 0..5 {
            server.ones(&format!("BF.MADD {kept}"), items(&round.to_string(), 0..1000));
            assert!(matches!(follower.step(), Err(Error::LostShard(_))));
            let held = follower.tasks.iter().map(|task| match task {
                Task::Download(transfer) => transfer.changes.len(),
                _ => 0,
            });
            assert!(held.sum::<usize>() <= 1000 * RECORD_BYTES);
        }
    }
}
