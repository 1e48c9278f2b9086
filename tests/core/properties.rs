//! The core against the reference, on random input.

use std::collections::BTreeMap;

use mcp_header_guard::Reason;

use crate::generate::Generator;
use crate::prelude::*;

/// The number of seeds, which `SEEDS` can raise for a longer search.
fn seeds() -> u64 {
    std::env::var("SEEDS").map_or(400, |seeds| seeds.parse().expect("SEEDS is a number"))
}

#[test]
fn requests_under_random_settings_and_catalogs() {
    let mut seen = BTreeMap::<Option<i32>, u64>::new();
    let (mut verified_params, mut behind_rules, mut mirrored) = (0, [0, 0], 0);
    for seed in 0..seeds() {
        let mut generator = Generator::new(seed);
        let world = generator.world();
        let _context = OnFailure(|| format!("seed {seed}: {:?}", world.config));
        let rig = Rig::new(world.config.clone());
        for _ in 0..50 {
            let request = generator.request(&world);
            let answer = rig.agree(&request, &generator.cuts(request.body.len()));
            rig.assert_edits_settle(&request, &answer);
            *seen.entry(answer.code()).or_default() += 1;
            if world.config.after_rules {
                behind_rules[0] += u64::from(answer.reason.is_none());
                behind_rules[1] += u64::from(answer.reason == Some(Reason::HeaderUnverifiable));
            }
            if let Verdict::Pass(verified) = answer.verdict {
                let of_operator = ["mcp-param-everywhere", "mcp-param-mirrored"];
                mirrored += u64::from(of_operator.iter().any(|&name| verified.contains_key(name)));
                verified_params += verified.len().saturating_sub(2) as u64;
            }
        }
    }
    // Agreement means little if the generator stops reaching the later steps.
    println!("answers by code: {seen:?}; verified parameters: {verified_params}");
    assert!(seen[&None] > 15 * seeds() && verified_params > 5 * seeds());
    assert!(behind_rules.iter().all(|&count| count > seeds() / 2), "{behind_rules:?}");
    assert!(mirrored > seeds() / 10, "{mirrored}");
    for code in [PARSE_ERROR, INVALID_REQUEST, INVALID_PARAMS, MISMATCH, UNSUPPORTED_VERSION] {
        assert!(seen[&Some(code)] > seeds() / 10, "{code}");
    }
}

#[test]
fn damaged_json() {
    let rig = Rig::default();
    let mut broken = 0;
    for seed in 0..seeds() * 50 {
        let mut generator = Generator::new(seed);
        let mut value = generator.value(4).into_bytes();
        for _ in 0..generator.rng.u8(..3) {
            generator.damage(&mut value);
        }
        let padding = " ".repeat(if generator.rng.bool() { 0 } else { generator.rng.usize(..330) });
        // The reader follows the keys of some objects, and only validates the others.
        let request = generator.pick(&[ping(), call("deploy", "{}"), legacy_call("deploy", "{}")]);
        let place =
            generator.pick(&["@", r#"{"a":@}"#, r#"{"a":[[@]]}"#, r#"{"target":{"zone":@}}"#]);
        let request = request.edit("{}", padding + place).edit("@", value);
        let answer = rig.agree(&request, &generator.cuts(request.body.len()));
        broken += u64::from(answer.code() == Some(PARSE_ERROR));
    }
    assert!((10..40).contains(&(broken / seeds())), "{broken} were broken");
}

/// Says more when a test panics.
struct OnFailure<F: Fn() -> String>(F);

impl<F: Fn() -> String> Drop for OnFailure<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0());
        }
    }
}
