//! Count-min sketches, within the cache and far beyond it.

use ironbloom_tests::Reply;

use crate::expect::Expect;
use crate::fill;
use crate::race::{NATIVE, Race};
use crate::run::Run;
use crate::work::Work;
use crate::workload::{batches, item, present, short, weighted};

const ITEMS: u64 = 500_000;

pub fn run(run: &Run) {
    for widths in [1000..4000, 1_000_000..4_000_000] {
        let width = run.size("width", widths);
        let title = format!("Count-min, 7 rows of {}", short(width));
        let Some(race) = &mut Race::start(run, &title, NATIVE) else { continue };
        race.all(&format!("CMS.INITBYDIM k {width} 7"));
        fill::everywhere(race, batches("CMS.INCRBY k", 200, weighted((0..ITEMS).map(item), 1)));
        let (items, is_counted) =
            (&mut present(ITEMS).map(item), |_: &[u8], count: &Reply| count.int() >= 1);
        for (size, total) in [(100, 120_000), (1, 20_000)] {
            let work = |head| {
                Work::items(head, size, total, Expect::Each(&is_counted))
                    .aim([2.0; 2])
                    .same_everywhere()
            };
            work("CMS.INCRBY k").time_items(race, weighted(&mut *items, 1));
            work("CMS.QUERY k").time_items(race, &mut *items);
        }
    }
}
