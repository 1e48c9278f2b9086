# A site of three MCP servers behind Envoy: one service in two regions at /mcp, and a legacy archive
# at /archive/mcp. recipes/ explains each part. Run it with: envoy --config-path envoy.yaml

# Envoy skips this block. It only names what the configuration below refers to with *.
!ignore names:
  # No client can send these tokens, which have a line break. Replace them, or put jwt_authn or
  # ext_authz in place of the filter `authentication`, and match each group on its metadata.
  - &admin { header: { name: authorization, string_match: { exact: "Bearer CHANGE\nME-admin" } } }
  - &staff { header: { name: authorization, string_match: { exact: "Bearer CHANGE\nME-staff" } } }
  - &reader { header: { name: authorization, string_match: { exact: "Bearer CHANGE\nME-reader" } } }
  - &in_session { header: { name: mcp-session-id, present_match: true } }

  # What the guard has verified.
  - &tool_call { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: method], value: { string_match: { exact: tools/call } } } } }
  - &read_only { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: read_only], value: { string_match: { exact: "true" } } } } }
  - &drop_table { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: tool], value: { string_match: { exact: drop_table } } } } }
  - &run_query { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: tool], value: { string_match: { exact: run_query } } } } }
  - &search { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: tool], value: { string_match: { exact: search } } } } }
  - &known_region { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: param_region], value: { string_match: { safe_regex: { regex: us|eu } } } } } }
  - &for_eu { sourced_metadata: { metadata_matcher: &region_is_eu { filter: mcp_guard, path: [key: param_region], value: { string_match: { exact: eu } } } } }
  - &known_tenant { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: param_tenant], value: { string_match: { safe_regex: { regex: acme|globex } } } } } }
  - &resource { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: method], value: { string_match: { safe_regex: { regex: resources/(read|subscribe) } } } } } }
  - &faq { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: name], value: { string_match: { exact: "docs://faq" } } } } }
  - &listen { sourced_metadata: { metadata_matcher: { filter: mcp_guard, path: [key: method], value: { string_match: { exact: subscriptions/listen } } } } }

  - &tool_key { metadata: { descriptor_key: tool, metadata_key: { key: mcp_guard, path: [key: tool] } } }
  - &tenant_key { metadata: { descriptor_key: tenant, metadata_key: { key: mcp_guard, path: [key: param_tenant] } } }
  - &always { default_value: { numerator: 100 } }
  - &module { module: { local: { filename: /usr/local/lib/envoy/libmcp_guard.so } } }
  - &disabled { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
  - &public { authentication: *disabled, mcp_guard: *disabled }

static_resources:
  listeners:
    - address:
        socket_address: { address: 127.0.0.1, port_value: 8080 }
      filter_chains:
        - filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: mcp
                # A body is held in memory until it ends, so bound the wait for it.
                request_timeout: 60s
                http2_protocol_options: { max_concurrent_streams: 100 }
                # Event streams may be silent for long.
                stream_idle_timeout: 3600s

                http_filters:
                  # Before the guard, so that a stranger's body is never held.
                  - name: authentication
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      rules:
                        policies:
                          members: { principals: [*admin, *staff, *reader], permissions: [any: true] }

                  - name: mcp_guard
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.dynamic_modules.v3.DynamicModuleFilter
                      dynamic_module_config: *module
                      filter_config:
                        "@type": type.googleapis.com/google.protobuf.Struct
                        value: { tools: /etc/mcp/tools.json }

                  # A rule's name is what the model reads. Of several that match, the first in
                  # alphabetical order answers. Rules on values allow the known ones, so that an
                  # absent or respelled value is denied. RBAC records the name only after it has
                  # answered, so one filter finds the words and the next enforces the same rules.
                  - name: rules_words
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                      shadow_rules_stat_prefix: mcp_
                      shadow_rules: &rules
                        action: DENY
                        policies:
                          Only an admin may drop a table.: { principals: [not_id: *admin], permissions: [*drop_table] }
                          Your group may only read.: { principals: [*reader], permissions: [and_rules: { rules: [*tool_call, not_rule: *read_only] }] }
                          Set region to us or eu.: { principals: [any: true], permissions: [and_rules: { rules: [*run_query, not_rule: *known_region] }] }
                          Set tenant to acme or globex.: { principals: [any: true], permissions: [and_rules: { rules: [*search, not_rule: *known_tenant] }] }
                          # A session begins with `initialize`, which has no region, so it lives on us.
                          This session is bound to us. To reach eu, use a client of MCP 2026-07-28.: { principals: [*in_session], permissions: [*for_eu] }
                          # The URIs of subscriptions/listen are in no header.
                          Only docs://faq may be read, and nothing may be watched.: { principals: [any: true], permissions: [*listen, and_rules: { rules: [*resource, not_rule: *faq] }] }
                  - { name: rules, typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC, rules: *rules } }

                  # After the rules, so that a denied call uses up nothing. Each limit is a filter
                  # of its own, as it has words of its own.
                  - name: limit_reports
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      stat_prefix: reports
                      filter_enabled: *always
                      filter_enforced: *always
                      rate_limits: [actions: [*tool_key]]
                      descriptors:
                        - entries: [{ key: tool, value: export_report }]
                          token_bucket: { max_tokens: 3, tokens_per_fill: 3, fill_interval: 60s }
                      response_headers_to_add: [header: { key: x-limit, value: Too many reports. Try again in a minute. }]

                  - name: limit_tenants
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                      stat_prefix: tenants
                      filter_enabled: *always
                      filter_enforced: *always
                      rate_limits: [actions: [*tool_key, *tenant_key]]
                      descriptors:
                        - entries: [{ key: tool, value: search }, key: tenant]
                          token_bucket: { max_tokens: 5, tokens_per_fill: 5, fill_interval: 60s }
                      # At least as many as the rules allow tenants, or one could push another out.
                      max_dynamic_descriptors: 100
                      response_headers_to_add: [header: { key: x-limit, value: This tenant has searched too often. Try again in a minute. }]

                  - name: router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

                route_config:
                  virtual_hosts:
                    - name: mcp
                      domains: ["*"]
                      routes:
                        - { match: { path: /healthz }, direct_response: { status: 200 }, typed_per_filter_config: *public }
                        # OAuth does not speak JSON-RPC. Exempt exact paths only: /token/../mcp has the prefix /token.
                        - { match: { path: /authorize }, route: { cluster: us }, typed_per_filter_config: *public }
                        - { match: { path: /token }, route: { cluster: us }, typed_per_filter_config: *public }
                        - { match: { path: /register }, route: { cluster: us }, typed_per_filter_config: *public }
                        - { match: { path: /.well-known/oauth-authorization-server }, route: { cluster: us }, typed_per_filter_config: *public }
                        - { match: { path: /.well-known/oauth-protected-resource }, route: { cluster: us }, typed_per_filter_config: *public }

                        # The default timeout would cut event streams after 15 seconds.
                        - { match: { path: /mcp, dynamic_metadata: [*region_is_eu] }, route: { cluster: eu, timeout: 0s } }
                        - { match: { path: /mcp }, route: { cluster: us, timeout: 0s } }
                        - match: { path: /archive/mcp }
                          route: { cluster: archive, timeout: 0s }
                          typed_per_filter_config:
                            mcp_guard:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.dynamic_modules.v3.DynamicModuleFilterPerRoute
                              dynamic_module_config: *module
                              filter_config:
                                "@type": type.googleapis.com/google.protobuf.Struct
                                # The archive has no annotations, so the guard mirrors its tenant itself.
                                value: { tools: /etc/mcp/archive.json, mirror: "search/tenant=Tenant:string" }

                        - { match: { prefix: / }, direct_response: { status: 404 }, typed_per_filter_config: *public }

                local_reply_config:
                  mappers:
                    # A stranger, denied before the guard has a verdict, gets the challenge that begins OAuth.
                    - filter:
                        and_filter:
                          filters:
                            - status_code_filter: { comparison: { op: EQ, value: { default_value: 403 } } }
                            - metadata_filter: { match_if_key_not_found: true, matcher: { filter: mcp_guard, path: [key: verdict], value: { string_match: { exact: "" } } } }
                      status_code: 401
                      body: { inline_string: A token is needed. }
                      headers_to_add:
                        - header: { key: www-authenticate, value: 'Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource"' }
                    # A tool call that is denied or limited gets a tool error, which reaches the model.
                    - filter:
                        and_filter:
                          filters:
                            - metadata_filter: { match_if_key_not_found: false, matcher: { filter: mcp_guard, path: [key: tool], value: &is_set { string_match: { safe_regex: { regex: .+ } } } } }
                            - &denied_or_limited
                              or_filter:
                                filters:
                                  - metadata_filter: { match_if_key_not_found: false, matcher: { filter: envoy.filters.http.rbac, path: [key: mcp_shadow_effective_policy_id], value: *is_set } }
                                  - status_code_filter: { comparison: { op: EQ, value: { default_value: 429 } } }
                      status_code: 200
                      body_format_override:
                        content_type: application/json
                        omit_empty_values: true
                        text_format_source:
                          inline_string: '{"jsonrpc":"2.0","id":%DYNAMIC_METADATA(mcp_guard:id)%,"result":{"resultType":"complete","isError":true,"content":[{"type":"text","text":"%DYNAMIC_METADATA(envoy.filters.http.rbac:mcp_shadow_effective_policy_id)%%RESP(x-limit)%"}]}}'
                    # Any other method gets a JSON-RPC error, with 403 or 429 as its status and its code.
                    - filter:
                        and_filter:
                          filters:
                            - metadata_filter: { match_if_key_not_found: false, matcher: { filter: mcp_guard, path: [key: id], value: *is_set } }
                            - *denied_or_limited
                      body_format_override:
                        content_type: application/json
                        omit_empty_values: true
                        text_format_source:
                          inline_string: '{"jsonrpc":"2.0","id":%DYNAMIC_METADATA(mcp_guard:id)%,"error":{"code":%RESPONSE_CODE%,"message":"%DYNAMIC_METADATA(envoy.filters.http.rbac:mcp_shadow_effective_policy_id)%%RESP(x-limit)%"}}'

                # Counts by method and tool, under OpenTelemetry's names. No client can invent a
                # value of a *_label variable, so the counters stay few.
                access_log:
                  - name: counts
                    filter: { metadata_filter: { match_if_key_not_found: false, matcher: { filter: mcp_guard, path: [key: method_label], value: *is_set } } }
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                      stat_prefix: mcp
                      counters:
                        - value_fixed: 1
                          stat:
                            name: requests
                            tags:
                              - { name: mcp.method.name, value_format: "%DYNAMIC_METADATA(mcp_guard:method_label)%" }
                              - { name: gen_ai.tool.name, value_format: "%DYNAMIC_METADATA(mcp_guard:tool_label)%" }

  clusters:
    - name: us
      load_assignment: { cluster_name: us, endpoints: [lb_endpoints: [endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3000 } } }]] }
    - name: eu
      load_assignment: { cluster_name: eu, endpoints: [lb_endpoints: [endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3001 } } }]] }
    - name: archive
      load_assignment: { cluster_name: archive, endpoints: [lb_endpoints: [endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3002 } } }]] }

# The counts are at /stats/prometheus. This port can also stop Envoy, so keep it private.
admin:
  address:
    socket_address: { address: 127.0.0.1, port_value: 9901 }

# Bounds the memory that uploads can take. Past 80% of the heap, Envoy takes no new request and
# closes each connection that sends more.
overload_manager:
  refresh_interval: 0.05s
  resource_monitors:
    - name: heap
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig
        max_heap_size_bytes: 1073741824
    - name: envoy.resource_monitors.global_downstream_max_connections
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
        max_active_downstream_connections: 10000
  loadshed_points:
    - name: envoy.load_shed_points.http1_server_abort_dispatch
      triggers: &heap_is_full [{ name: heap, threshold: { value: 0.8 } }]
    - name: envoy.load_shed_points.http2_server_go_away_and_close_on_dispatch
      triggers: *heap_is_full
