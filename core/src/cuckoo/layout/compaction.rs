//! Freeing a native filter's newest tables, once deletes have made room in the older ones.

use super::native::Native;
use super::native_placement::NativePlacement;
use crate::cuckoo::geometry::HashedItem;
use crate::cuckoo::sizing::room;
use crate::cuckoo::table::Table;
use crate::cuckoo::tables::Tables;
use crate::kernel::vector::dispatch;

/// Puts an item in the newest of the tables that takes it.
#[inline(always)]
fn rehouse(
    tables: &mut [Table],
    hashed: HashedItem,
    placement: NativePlacement,
    steps: u16,
) -> bool {
    for table in tables.iter_mut().rev() {
        if room(table) > 0 && placement.place_in(table, hashed, u32::MAX, steps) {
            return true;
        }
    }
    false
}

impl Tables<Native> {
    pub fn compact(&mut self) {
        let (placement, steps) = (self.layout.placement, self.parameters.max_iterations);
        while let [older @ .., newest] = &mut *self.tables
            && !older.is_empty()
            && newest.used <= older.iter().map(room).sum()
        {
            newest.used = dispatch(
                #[inline(always)]
                || {
                    newest.slots_mut().drain(
                        placement,
                        #[inline(always)]
                        |hashed| rehouse(older, hashed, placement, steps),
                    )
                },
            );
            if newest.used > 0 {
                break;
            }
            self.drop_newest();
        }
        self.layout.repeats.shrink_to_fit();
        self.layout.compactions = self.layout.compactions.wrapping_add(1);
        self.deletes = 0;
    }
}
