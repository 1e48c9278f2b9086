# Denies a tool, unknown values of an argument, and unknown resources. Name what is allowed: a
# server may take an argument from an alias or a default, ignore letter case, or normalize a URI.
# subscriptions/listen has URIs too, but in no header, so it is denied whole. It needs answers.yaml.
# Of several policies that match, the first by name answers. RBAC records that name only after it
# has answered, so one filter finds the words and the next enforces the same policies. Keep both.

!ignore conditions:
  - &drop_table { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: tool], value: { string_match: { exact: drop_table } } } } }
  - &run_query { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: tool], value: { string_match: { exact: run_query } } } } }
  - &known_region { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: param_region], value: { string_match: { safe_regex: { regex: eu-west1|us-west1 } } } } } }
  - &resource { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: method], value: { string_match: { safe_regex: { regex: resources/(read|subscribe) } } } } } }
  - &faq { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: name], value: { string_match: { exact: "file:///docs/faq.md" } } } } }
  - &listen { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: method], value: { string_match: { exact: subscriptions/listen } } } } }
http_filters:
  - name: rules_words
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
      shadow_rules_stat_prefix: mcp_
      shadow_rules: &rules
        action: DENY
        policies:
          Tables may not be dropped.: { principals: [any: true], permissions: [*drop_table] }
          Set region to eu-west1 or us-west1.: { principals: [any: true], permissions: [and_rules: { rules: [*run_query, not_rule: *known_region] }] }
          Only the FAQ may be read.: { principals: [any: true], permissions: [*listen, and_rules: { rules: [*resource, not_rule: *faq] }] }
  - { name: rules, typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC, rules: *rules } }
