//! Generated headers, against the guard and the reference.

use mcp_header_guard::Reason;
use mcp_header_guard::client::{Error, headers_for};

use crate::generate::Generator;
use crate::prelude::*;

#[test]
fn generated_headers_always_pass_and_need_no_edit() {
    let (mut generated, mut params) = (0, 0);
    for seed in 0..200 {
        let mut generator = Generator::new(seed);
        let world = generator.world();
        let rig = Rig::new(Config { reject_unknown_tools: Some(false), ..world.config.clone() });
        for _ in 0..50 {
            let original = Request { method: "POST".into(), ..generator.request(&world) };
            // An empty POST passes as a probe, but is no message.
            if original.body.is_empty() {
                continue;
            }
            let headers = headers_for(rig.guard(), &original.body);
            let lacks_version =
                matches!(headers, Err(Error::Unsendable { reason: Reason::HeaderMissing, .. }));
            let Ok(headers) = headers else {
                // Only a notification that leaves its version to the header can still pass.
                let passes = rig.agree(&original, &[]).code().is_none();
                assert!(!passes || lacks_version, "seed {seed}: {original:?}");
                continue;
            };
            params += headers.keys().filter(|name| name.as_str().starts_with("mcp-param-")).count();
            generated += 1;
            let headers =
                headers.iter().map(|(name, value)| (name.to_string(), value.as_bytes().into()));
            let request = Request { headers: headers.collect(), ..original };
            let answer = rig.agree(&request, &[]);
            assert_eq!((answer.code(), answer.edits), (None, vec![]), "seed {seed}: {request:?}");
        }
    }
    println!("{generated} bodies, with {params} parameters");
    assert!(generated > 4000 && params > 1000);
}
