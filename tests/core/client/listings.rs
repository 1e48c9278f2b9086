//! Following a tool list's pages.

use std::time::Duration;

use super::*;

#[test]
fn pages_are_joined_and_invalid_tools_left_out() {
    let client = Client::new("test", "1");
    let pages = [
        json!({"tools": [tool("a", "A"), tool("bad", "")], "ttlMs": 900, "nextCursor": ""}),
        json!({"tools": [], "ttlMs": 500, "nextCursor": "é", "cacheScope": "private"}),
        json!({"tools": [tool("b", "B"), tool("a", "A")], "ttlMs": 700, "nextCursor": null}),
    ];
    let Played { outcome, sent, .. } = play(client.list_tools().unwrap(), pages.map(result));
    let cursors: Value = sent.iter().map(|page| page["params"]["cursor"].clone()).collect();
    assert_eq!(cursors, json!([null, "", "é"]));

    let listing = outcome.unwrap();
    assert_eq!((listing.ttl, listing.private), (Duration::from_millis(500), true));
    let tools = client.tools();
    assert_eq!(tools.iter().map(|tool| tool.name()).collect::<Vec<_>>(), ["a", "b"]);
    assert!(matches!(tools.warnings().collect::<Vec<_>>()[..], [only] if only.tool() == "bad"));
    assert!(listing.catalog_json.contains(&tool("bad", "").to_string()));
}

#[test]
fn a_missing_or_negative_ttl_is_zero() {
    let client = Client::new("test", "1");
    for page in [json!({"tools": []}), json!({"tools": [], "ttlMs": -5})] {
        let listing = play(client.list_tools().unwrap(), [result(page)]).outcome.unwrap();
        assert_eq!((listing.ttl, listing.private), (Duration::ZERO, false));
    }
}

#[test]
fn an_endless_list_is_given_up_and_the_old_tools_stay() {
    let page = |n: u32| result(json!({"tools": [], "nextCursor": n.to_string()}));
    let client = client_with(json!([tool("old", "A")]));
    let outcome = play(client.list_tools().unwrap(), (0..10_000).map(page)).outcome;
    assert!(matches!(outcome, Err(Error::ToolList(_))));
    let client = client.reply_limit(100);
    let outcome = play(client.list_tools().unwrap(), (0..4).map(page)).outcome;
    assert!(matches!(outcome, Err(Error::TooLarge { limit: 100 })));
    assert_eq!(client.tools().iter().count(), 1);
}
