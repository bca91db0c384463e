//! `CF.ADD`, `CF.INSERT` and their `NX` forms.

use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::chunks::Chunked;
use ironbloom_core::embedding::cuckoo::{AddOptions, Outcome, RawCuckoo};
use ironbloom_core::{Error as CoreError, Layout};

use super::creation::build;
use crate::commands::confirmation::check_add;
use crate::commands::open_value::OpenValue;
use crate::error::Result;
use crate::host::{Arg, Call, Identity, count_full};
use crate::requests::argument::items;
use crate::requests::cuckoo::CuckooRequest;
use crate::requests::options::ITEMS;
use crate::requests::replicated::CommandWriter;
use crate::requests::sender::Sender;
use crate::settings::{self, CF_MAX_EXPANSIONS};

/// Which copies of an item go in.
#[derive(Clone, Copy, PartialEq)]
pub enum Copies {
    Any,
    /// The `NX` forms skip an item that seems to be there.
    OnlyFirst,
}

pub fn add(call: Call, copies: Copies) -> Result {
    let Call { args, reply, .. } = call;
    let mut outcomes = PerItem::new();
    add_items(call, None, args, copies, &mut outcomes)?;
    if outcomes[0] == Outcome::Refused {
        return Err("Filter is full".into());
    }
    reply.boolean(outcomes[0] == Outcome::Added);
    Ok(())
}

pub fn insert(call: Call, copies: Copies) -> Result {
    let Call { args, reply, server, .. } = call;
    let mut request = CuckooRequest::new(settings::cuckoo_defaults(), &server);
    let asked = request.read_insert(args)?;
    let mut outcomes = PerItem::new();
    add_items(call, Some(&request), asked, copies, &mut outcomes)?;

    let answers_integers = copies == Copies::OnlyFirst;
    reply.array(outcomes.len());
    for &outcome in &outcomes {
        match outcome {
            Outcome::Refused if answers_integers || !server.is_resp3() => reply.integer(-1),
            _ if answers_integers => reply.integer(outcome == Outcome::Added),
            _ => reply.boolean(outcome == Outcome::Added),
        }
    }
    Ok(())
}

/// Fails only if nothing was added. A filter that is merely full is not a failure.
#[inline(always)]
fn add_items(
    call: Call,
    request: Option<&CuckooRequest>,
    asked: &[Arg],
    copies: Copies,
    outcomes: &mut PerItem<Outcome>,
) -> Result {
    let Call { key, args, mut keys, server, .. } = call;
    let creation;
    let entry = keys.write::<RawCuckoo>(key)?;
    check_add(entry.identity(), server)?;
    let mut open = if entry.is_vacant() {
        let filter;
        (filter, creation) = build(request, server)?;
        OpenValue::create(entry, filter, &creation, server)
    } else {
        OpenValue::existing(entry)
    };

    let is_new = open.is_new();
    let filter = open.value();
    let most_tables = CF_MAX_EXPANSIONS.get() as usize;
    // RedisBloom checks before a batch, and would refuse the batch as our replica.
    let is_closed = filter.layout() == Layout::RedisBloom && filter.info().tables >= most_tables;
    let refusal = if is_closed && !is_new && !server.must_be_obeyed() {
        Some(CoreError::TooManyTables)
    } else {
        let options = AddOptions {
            if_absent: copies == Copies::OnlyFirst,
            most_tables,
            is_replayed: &|| server.must_be_obeyed(),
            budget: &server,
        };
        filter.add(items(asked), options, |block| outcomes.extend_from_slice(block))
    };

    let changed = outcomes.contains(&Outcome::Added);
    let took_all = refusal.is_none();
    if let Some(refusal) = refusal {
        Identity::of(filter).end_epoch();
        let taken = taken_items(asked, outcomes).count();
        count_full(asked.len() - taken);
        match refusal {
            _ if changed => {}
            CoreError::Full if taken > 0 => {}
            CoreError::Full => return Ok(()),
            CoreError::TooManyTables => return Err("Maximum expansions reached".into()),
            error => return Err(error.into()),
        }
    }
    open.commit(changed, c"cuckoo.add", |replicator| {
        // `ITEMS` is the one word that a replica needs no settings for.
        let has_options = args.len() > asked.len() + 1;
        if took_all && !has_options {
            return replicator.verbatim();
        }
        let name = if copies == Copies::OnlyFirst { c"CF.INSERTNX" } else { c"CF.INSERT" };
        replicator.send(name, |command| {
            command.word(ITEMS.keyword).arguments(taken_items(asked, outcomes));
        });
    });
    Ok(())
}

fn taken_items<'a>(asked: &'a [Arg], outcomes: &[Outcome]) -> impl Iterator<Item = &'a Arg> {
    let answered = asked.iter().zip(outcomes);
    answered.filter_map(|(item, &outcome)| (outcome != Outcome::Refused).then_some(item))
}
