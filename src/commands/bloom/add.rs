//! The commands that create a Bloom filter and add to it.

use ironbloom_core::Error as CoreError;
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::bloom::RawBloom;

use super::creation::{Creation, Request};
use crate::commands::{EXISTS, NOT_FOUND, items};
use crate::error::{Error, Result};
use crate::host::{Arg, Call, Entry, Replay, Server, count_full};

/// A filter that is ready for adds, and what it took to make it so.
pub struct Target<'a> {
    entry: Entry<'a, RawBloom>,
    creation: Option<Box<Creation<'a>>>,
    /// The time that a window was brought up to.
    rotation: Option<u64>,
}

impl<'a> Target<'a> {
    #[inline(always)]
    pub fn new(entry: Entry<'a, RawBloom>, request: &Request<'a>, server: Server) -> Result<Self> {
        let mut target = Self { entry, creation: None, rotation: None };
        if target.entry.get().is_none() {
            target.create(request, server)?;
        }
        // A replica waits to be told the time.
        if target.filter().window_seconds().is_some() && !server.is_replaying() {
            let now = server.now();
            target.rotation = target.filter().rotate(now, &server)?.then_some(now);
        }
        Ok(target)
    }

    #[inline(never)]
    fn create(&mut self, request: &Request<'a>, server: Server) -> Result {
        if request.nocreate {
            return Err(NOT_FOUND.into());
        }
        let (filter, creation) = request.create(server)?;
        self.entry.create(filter);
        if let Some(deadline) = creation.deadline {
            self.entry.expire_at(deadline);
        }
        self.creation = Some(creation.into());
        Ok(())
    }

    #[inline(always)]
    pub fn filter(&mut self) -> &mut RawBloom {
        self.entry.get().expect("it was found or created")
    }

    /// Replicates the creation and the rotation, then the adds.
    #[inline(always)]
    pub fn commit(self, changed: bool, adds: impl FnOnce(Replay<'a>)) {
        let event = match (changed, &self.creation) {
            (true, _) => c"bloom.add",
            (_, Some(_)) => c"bloom.reserve",
            _ => c"bloom.rotate",
        };
        let changed = changed || self.creation.is_some() || self.rotation.is_some();
        self.entry.commit_if(changed, event, |replay| {
            if let Some(creation) = self.creation {
                creation.replicate(replay, None);
            }
            if let Some(now) = self.rotation {
                replay.command(c"BF.ROTATE").word(now).send();
            }
            adds(replay);
        });
    }
}

pub fn refusal(error: CoreError) -> Error {
    match error {
        CoreError::Full => "ERR non scaling filter is full".into(),
        other => other.into(),
    }
}

pub fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let request = Request::from_reserve(args, server)?;
    let mut entry = keys.write::<RawBloom>(key)?;
    if entry.get().is_some() {
        return Err(EXISTS.into());
    }
    Target::new(entry, &request, server)?.commit(false, |_| {});
    reply.ok()
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Add,
    Madd,
    Insert,
}

pub fn add(call: Call) -> Result {
    let added = call.args;
    add_items(call, &Request::default(), added, Form::Add)
}

pub fn madd(call: Call) -> Result {
    let added = call.args;
    add_items(call, &Request::default(), added, Form::Madd)
}

pub fn insert(call: Call) -> Result {
    let (request, added) = Request::from_insert(call.args, call.server)?;
    add_items(call, &request, added, Form::Insert)
}

#[inline(always)]
fn add_items<'c>(call: Call<'c>, request: &Request<'c>, args: &'c [Arg], form: Form) -> Result {
    let Call { key, mut keys, reply, server, .. } = call;
    let mut target = Target::new(keys.write(key)?, request, server)?;
    // The array ends at the first error, so its length is only known afterwards.
    let mut new = PerItem::new();
    let added = target.filter().add(items(args), &server, |block| new.extend_from_slice(block));
    let applied = &args[..new.len()];

    let creation = target.creation.take_if(|_| target.rotation.is_none() && added.changed);
    target.commit(added.changed, |replay| match creation {
        Some(creation) => creation.replicate(replay, Some(applied)),
        None if form != Form::Insert && added.error.is_none() => replay.verbatim(),
        None if applied.is_empty() => {}
        None => replay.command(c"BF.MADD").args(applied).send(),
    });

    if form != Form::Add {
        reply.array(new.len() + usize::from(added.error.is_some()));
    }
    reply.booleans(&new);
    if let Some(error) = added.error {
        count_full(args.len() - new.len());
        reply.error(&refusal(error));
    }
    Ok(())
}
