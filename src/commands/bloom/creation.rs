//! Creating a Bloom filter, and making one ready for adds.

use ironbloom_core::embedding::Budget;
use ironbloom_core::embedding::bloom::RawBloom;

use super::mirrors::noting_rotation;
use crate::commands::confirmation::check_add;
use crate::commands::open_value::OpenValue;
use crate::commands::window::{RotationNames, Windowed};
use crate::error::{EXISTS, NOT_FOUND, Result};
use crate::host::{Call, Entry, Identity, Server};
use crate::requests::bloom::{BloomCreation, BloomRequest};
use crate::settings;

pub type OpenFilter<'k> = OpenValue<'k, RawBloom, BloomCreation<'k>>;

impl Windowed for RawBloom {
    const NAMES: &RotationNames =
        &RotationNames { command: c"BF.ROTATE", event: c"bloom.rotate", missing: NOT_FOUND };

    #[inline(always)]
    fn has_window(&self) -> bool {
        self.window_seconds().is_some()
    }

    fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        // The add that needed the rotation is refused with it.
        noting_rotation(self, now, budget, RawBloom::rotate)
            .inspect_err(|_| Identity::of(self).end_epoch())
    }

    fn free_expired(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        noting_rotation(self, now, budget, RawBloom::free_expired)
    }
}

pub fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let request = BloomRequest::from_reserve(args, &server)?;
    let entry = keys.write::<RawBloom>(key)?;
    if !entry.is_vacant() {
        return Err(EXISTS.into());
    }
    open(entry, Some(&request), &mut None, server)?.commit_creation();
    reply.ok()
}

/// Creates the filter if it is missing, as `request` or else the settings say, and brings a window
/// up to the present. `creation` is room for how it was created.
#[inline(always)]
pub fn open<'k, 'r: 'k>(
    entry: Entry<'k, RawBloom>,
    request: Option<&BloomRequest<'r>>,
    creation: &'k mut Option<BloomCreation<'r>>,
    server: Server,
) -> Result<OpenFilter<'k>> {
    check_add(entry.identity(), server)?;
    let mut filter = if entry.is_vacant() {
        let (filter, creation) = build(request, creation, server)?;
        OpenFilter::create(entry, filter, creation, server)
    } else {
        OpenFilter::existing(entry)
    };
    filter.rotate(server)?;
    Ok(filter)
}

#[inline(never)]
fn build<'k, 'r>(
    request: Option<&BloomRequest<'r>>,
    creation: &'k mut Option<BloomCreation<'r>>,
    server: Server,
) -> Result<(RawBloom, &'k BloomCreation<'r>)> {
    let asks_nothing = BloomRequest::default();
    let request = request.unwrap_or(&asks_nothing);
    if request.nocreate {
        return Err(NOT_FOUND.into());
    }
    let creation = creation.insert(request.settle(settings::bloom_defaults(), &server));
    let filter = RawBloom::new(creation.options, &server)?;
    if let Some(wanted) = request.scale_to {
        let most = filter.scaled_capacity(&server);
        if most < wanted {
            return Err(
                format!("ERR VALIDATESCALETO: the filter could only grow to {most} items").into()
            );
        }
    }
    Ok((filter, creation))
}
