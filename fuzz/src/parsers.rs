//! The request parsers. An input is arguments with spaces between them, and every parser gets it.
//!
//! A creation that is accepted is replicated and parsed again, by a replica with other settings,
//! and must ask for the same value there.

use ironbloom_core::Layout;
use ironbloom_core::cuckoo::CuckooOptions;
use ironbloom_core::embedding::cuckoo::RawCuckoo;
use ironbloom_core::embedding::{PerItem, Value};

use crate::common::samples::TIGHT;
use crate::plain::Origin::{self, Client, Primary};
use crate::plain::{Words, written};
use crate::requests::argument::Argument;
use crate::requests::bloom::{BloomDefaults, BloomRequest};
use crate::requests::bulk::BulkRequest;
use crate::requests::chunks;
use crate::requests::count_min::{self, CountMinCreation, CountMinMerge};
use crate::requests::cuckoo::{CuckooCreation, CuckooRequest};
use crate::requests::follow;
use crate::requests::lifetime::{self, Rotation, WindowField};
use crate::requests::sources;
use crate::requests::t_digest::{self, MergeOptions, TDigestCreation};
use crate::requests::top_k::{self, TopKRequest};

const OWN: BloomDefaults =
    BloomDefaults { error: 0.01, capacity: 100, expansion: 2, layout: Layout::Native };
const CONTRARY: BloomDefaults =
    BloomDefaults { error: 0.2, capacity: 3, expansion: 7, layout: Layout::Native };

pub fn check(input: &[u8]) {
    let arguments: Words = input.split(|&byte| byte == b' ').map(Vec::from).collect();
    for origin in [Client, Primary] {
        check_bloom(&arguments, origin);
        check_cuckoo(&arguments, origin);
        check_sketches(&arguments, origin);
    }
    check_others(&arguments);
    arguments.iter().for_each(check_numbers);
}

fn check_bloom(arguments: &Words, origin: Origin) {
    let reserved = BloomRequest::from_reserve(arguments, &origin);
    let inserted = BloomRequest::from_insert(arguments, &origin).map(|(request, _)| request);
    for request in [reserved, inserted].into_iter().flatten() {
        let creation = request.settle(OWN, &origin);
        let reserve = written(&creation);
        let replayed = BloomRequest::from_reserve(&reserve, &Primary).unwrap();
        assert_eq!(replayed.settle(CONTRARY, &Primary).options, creation.options);

        let mut insert = Words::new();
        creation.write_insert(&mut insert);
        insert.extend_from_slice(arguments);
        let (replayed, items) = BloomRequest::from_insert(&insert, &Primary).unwrap();
        assert_eq!(replayed.settle(CONTRARY, &Primary).options, creation.options);
        assert_eq!(items, arguments);
    }
}

fn check_cuckoo(arguments: &Words, origin: Origin) {
    let own = CuckooOptions::new(Layout::Native, 1024);
    let contrary =
        CuckooOptions { bucket_size: Some(9), max_iterations: Some(2), expansion: Some(0), ..own };
    for is_reserve in [true, false] {
        let mut request = CuckooRequest::new(own, &origin);
        let read = if is_reserve {
            request.read_reserve(arguments)
        } else {
            request.read_insert(arguments).map(drop)
        };
        let options = request.settle();
        let Some(filter) = read.ok().and_then(|()| RawCuckoo::new(options, TIGHT).ok()) else {
            continue;
        };
        let reserve = written(&CuckooCreation::new(options, &filter.info()));
        let mut replayed = CuckooRequest::new(contrary, &Primary);
        replayed.read_reserve(&reserve).unwrap();
        let copy = RawCuckoo::new(replayed.settle(), TIGHT).unwrap();
        assert_eq!(copy.digest(), filter.digest());
    }
}

fn check_sketches(arguments: &Words, origin: Origin) {
    let creations = [
        CountMinCreation::from_dimensions(arguments, &origin),
        CountMinCreation::from_probability(arguments, &origin),
    ];
    // The core refuses a wider one, so it is never replicated.
    for creation in
        creations.into_iter().flatten().filter(|creation| creation.width <= i64::MAX as u64)
    {
        let replayed = CountMinCreation::from_dimensions(&written(&creation), &Primary).unwrap();
        assert_eq!((replayed.width, replayed.depth), (creation.width, creation.depth));
        assert_eq!(replayed.cell_size, creation.cell_size);
        assert_eq!(replayed.lifetime.window(), creation.lifetime.window());
    }
    if let Ok(creation) = TopKRequest::new(arguments).and_then(|request| request.settle(&origin)) {
        let replayed = TopKRequest::new(&written(&creation)).unwrap().settle(&Primary).unwrap();
        assert_eq!(replayed.options, creation.options);
        assert_eq!(replayed.lifetime.window(), creation.lifetime.window());
    }
    if let Ok(creation) = TDigestCreation::parse(arguments, &origin) {
        let replayed = TDigestCreation::parse(&written(&creation), &Primary).unwrap();
        assert_eq!(replayed.compression, creation.compression);
        assert_eq!(replayed.lifetime.window(), creation.lifetime.window());
    }
    if let Ok((_, sources)) = MergeOptions::parse(arguments, &origin) {
        assert!(!sources.is_empty());
    }
}

fn check_others(arguments: &Words) {
    if let Ok(rotation) = Rotation::parse(arguments) {
        let mut replicated = Words::new();
        rotation.write(&mut replicated);
        assert_eq!(Rotation::parse(&replicated).unwrap(), rotation);
    }
    if let Ok(BulkRequest { packed, .. }) = BulkRequest::for_add(arguments) {
        // An add that stops part of the way is replicated with a prefix of its data.
        let taken = packed.items().count() / 2;
        let mut replicated = arguments[..arguments.len() - 1].to_vec();
        replicated.push(packed.prefix(taken).to_vec());
        let replayed = BulkRequest::for_add(&replicated).unwrap();
        assert!(replayed.packed.items().eq(packed.items().take(taken)));
    }
    if let Ok(merge) = CountMinMerge::parse(arguments) {
        assert_eq!(merge.sources.len(), merge.weights.len());
    }
    if let Ok((low, high)) = t_digest::cuts(arguments) {
        assert!(0.0 <= low && low < high && high <= 1.0);
    }
    // These only must not panic.
    let _ = BulkRequest::for_lookup(arguments);
    let _ = sources::without_options(arguments);
    let _ = WindowField::parse(arguments);
    let _ = follow::FollowRequest::parse(arguments);
    let _ = lifetime::likely_ttl_seconds(arguments);
    let _ = top_k::wants_counts(arguments);
    let _ = top_k::read_increments(arguments, &mut PerItem::new());
    let _ = count_min::read_increments(arguments.as_chunks().0, &mut PerItem::new());
}

fn check_numbers(argument: &Vec<u8>) {
    let parsed = str::from_utf8(argument).ok().and_then(|text| text.parse::<i64>().ok());
    let canonical = parsed.filter(|value| value.to_string().as_bytes() == argument);
    assert_eq!(argument.integer(), canonical);
    assert_eq!(t_digest::rank(argument).ok(), chunks::cuckoo_dump_cursor(argument).ok());
    assert_eq!(chunks::bloom_load_cursor(argument).ok(), chunks::cuckoo_load_cursor(argument).ok());
    assert!(!argument.double().is_some_and(f64::is_nan));
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "0.01 100 EXPANSION 4 WINDOW 60 NORENEW EX 9 SEED s TIGHTENING 0.5 VALIDATESCALETO 9 LAYOUT native",
        "CAPACITY 50 ERROR 1e-3 NONSCALING NOCREATE LAYOUT redisbloom ITEMS a b",
        "cap 50 noc it a",
        "100 BUCKETSIZE 4 MAXITERATIONS 20 EXPANSION 2 ERROR 0.001 LAYOUT native",
        "LINES BITMAP a\r\n\nb\nc",
        "WIDTH 2 abcd",
        "NOCREATE LENGTHS BITMAP \x02\0\0\0ab\0\0\0\0",
        "CONFIRMED LINES a",
        "5f0c 17",
        "2 a b WEIGHTS 1 -9223372036854775808",
        "1 a COMPRESSION 10 OVERRIDE",
        "COMPRESSION 10 WINDOW 60 SLICES 4",
        "10 8 CELL_SIZE 2 WINDOW 60 EX 9",
        "10 WINDOW 60",
        "10 8 7 0.9",
        "0.01 0.05",
        "1800000000000 FREE",
        "WITHCOUNT",
    ];
    seeds.map(Vec::from).into()
}
