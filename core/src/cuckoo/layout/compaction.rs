//! Freeing a native filter's newest tables, once deletes have made room in the older ones.

use super::native::Native;
use super::native_placement::NativePlacement;
use crate::cuckoo::sizing::room;
use crate::cuckoo::tables::Tables;

impl Tables<Native> {
    pub fn compact(&mut self) {
        let (placement, steps) = (self.layout.placement, self.parameters.max_iterations);
        while let [older @ .., newest] = &mut *self.tables
            && !older.is_empty()
            && newest.used <= older.iter().map(room).sum()
        {
            let rehouse = |hashed| {
                let mut open = older.iter_mut().rev().filter(|table| room(table) > 0);
                open.any(|table| {
                    placement.place(table, table.geometry.probe::<NativePlacement>(hashed), steps)
                })
            };
            newest.used = newest.slots_mut().drain(placement, rehouse);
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
