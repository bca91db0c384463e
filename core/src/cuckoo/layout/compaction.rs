//! Freeing a native filter's newest tables, once deletes have made room in the older ones.

use super::native::Native;
use super::native_placement::Reflect;
use crate::cuckoo::sizing::room;
use crate::cuckoo::tables::Filter;

impl Filter<Native> {
    pub fn compact(&mut self) {
        let (moves, steps) = (self.scheme.moves, self.spec.max_iterations);
        while let [older @ .., newest] = &mut *self.tables
            && !older.is_empty()
            && newest.used <= older.iter().map(room).sum()
        {
            let rehouse = |key| {
                let mut open = older.iter_mut().rev().filter(|table| room(table) > 0);
                open.any(|table| moves.place(table, table.geometry.probe::<Reflect>(key), steps))
            };
            newest.used = newest.slots_mut().drain(moves, rehouse);
            if newest.used > 0 {
                break;
            }
            self.drop_newest();
        }
        self.scheme.repeats.shrink_to_fit();
        self.scheme.compactions = self.scheme.compactions.wrapping_add(1);
        self.deletes = 0;
    }
}
