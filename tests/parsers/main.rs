//! The promise, against real parsers: of a request that passed, each either fails or reads just
//! the verified values.

#![allow(dead_code, reason = "the core's tests use the rest of the shared modules")]

mod claim;
#[path = "../core/generate/mod.rs"]
mod generate;
mod readers;
#[path = "../reference/mod.rs"]
mod reference;
#[path = "../core/requests.rs"]
mod requests;
#[path = "../core/rig/mod.rs"]
mod rig;

use claim::{Claim, Contract};
use generate::Generator;
use readers::READERS;
use reference::json::Json;
use rig::{Answer, Rig, stream};

/// The requests that one process of a reader gets.
const BATCH: usize = 20_000;

#[test]
fn each_parser_fails_or_reads_the_verified_values() {
    let total = std::env::var("REQUESTS").map_or(5000, |n| n.parse().expect("a number"));
    let mut claims = (0..).flat_map(passed_requests).take(total).peekable();
    let (mut mutated, mut values, mut read) = (0, 0, [0; READERS.len()]);
    while claims.peek().is_some() {
        let (batch, is_mutated): (Vec<_>, Vec<_>) = claims.by_ref().take(BATCH).unzip();
        mutated += is_mutated.into_iter().map(usize::from).sum::<usize>();
        values += batch.iter().map(Claim::value_count).sum::<usize>();
        for (reader, read) in READERS.iter().zip(&mut read) {
            for (claim, reading) in batch.iter().zip(reader.read(&batch)) {
                let Some(reading) = reading else { continue };
                assert!(claim.holds_in(Json(&reading)), "{reader:?} read {reading}\n{claim:#?}");
                *read += 1;
            }
        }
    }
    println!("{total} requests passed, {mutated} of them mutated, with {values} verified values");
    // A parser that fails agrees with anything.
    for (reader, read) in READERS.iter().zip(read) {
        println!("{reader:?} read {read} and failed on {}", total - read);
        assert!(read > total / 2, "{reader:?}");
    }
    assert!(mutated > total / 20 && values > 2 * total);
}

/// The requests that pass under one seed's settings and tools, and whether each was mutated.
fn passed_requests(seed: u64) -> Vec<(Claim, bool)> {
    let mut generator = Generator::new(seed);
    let world = generator.world();
    let (rig, contract) = (Rig::new(world.config.clone()), Contract::new(&world.config));
    let mut storage = vec![0; rig.guard().storage_len()];
    let mut passed = Vec::new();
    for _ in 0..100 {
        let mut request = generator.request(&world);
        for mutations in 0..3 {
            let answer = Answer::of(stream(rig.guard(), &request, &[], &mut storage));
            passed.extend(contract.claim(&request, &answer).map(|claim| (claim, mutations > 0)));
            // The headers follow the body, so that a change to a mirrored value can pass too.
            generator.damage(&mut request.body);
            let made = Answer::of(rig.guard().headers_for(&request.body, &mut storage));
            request = request.edited(&made.edits);
        }
    }
    passed
}

/// The comparison can fail: these bodies are refused because parsers read another name in them.
#[test]
fn ambiguous_keys_would_be_noticed() {
    let (rig, honest) = (Rig::default(), requests::ping());
    let answer = rig.agree(&honest, &[]);
    for (key, misled) in [("name", &READERS[..]), ("Name", &[readers::Reader::Go])] {
        let lie = honest.clone().edit(r#""arguments""#, format!(r#""{key}":"x","arguments""#));
        assert!(rig.agree(&lie, &[]).code().is_some());
        let claims = [Contract::new(&Rig::config()).claim(&lie, &answer).unwrap()];
        for reader in &READERS {
            let reading = reader.read(&claims).remove(0).unwrap();
            assert_eq!(!claims[0].holds_in(Json(&reading)), misled.contains(reader), "{reader:?}");
        }
    }
}
