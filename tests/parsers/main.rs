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
use readers::{READERS, Reader};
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

/// The comparison can fail: these bodies are refused because parsers read another value in them.
#[test]
fn ambiguous_and_escaped_keys_would_be_noticed() {
    use Reader::{Go, Node, Python, SerdeJson, SimdJson};
    let honest = requests::call("run_query", r#"{"sql":"","region":"eu"}"#);
    let (rig, honest) = (Rig::default(), honest.with("Mcp-Param-Region", "eu"));
    let answer = rig.agree(&honest, &[]);
    let contract = Contract::new(&Rig::config());
    let (lies, misled): (Vec<_>, Vec<&[Reader]>) = [
        (r#""arguments""#, r#""name":"x","arguments""#, &[Python, Node, Go, SerdeJson][..]),
        (r#""name""#, r#""name":"x","name""#, &[SimdJson]),
        (r#""arguments""#, r#""Name":"x","arguments""#, &[Go]),
        ("region", r"\u0072egion", &[Node]),
        ("arguments", r"argument\u0073", &[Node]),
    ]
    .map(|(old, new, misled)| (honest.clone().edit(old, new), misled))
    .into_iter()
    .unzip();
    assert!(lies.iter().all(|lie| rig.agree(lie, &[]).code().is_some()));

    let claims: Vec<_> = lies.iter().map(|lie| contract.claim(lie, &answer).unwrap()).collect();
    for reader in &READERS {
        for ((claim, reading), misled) in claims.iter().zip(reader.read(&claims)).zip(&misled) {
            let is_misled = !claim.holds_in(Json(&reading.unwrap()));
            assert_eq!(
                is_misled,
                misled.contains(reader),
                "{reader:?} (see tests/setup): {claim:?}"
            );
        }
    }
}
