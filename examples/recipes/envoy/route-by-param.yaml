# Sends calls for eu-west1 to a server of their own. A call that omits the argument goes to the
# default server, so deny it if that could be wrong. A legacy client's session lives on the default
# server, and the other would end it with a 404, so such a call is denied. If your servers share
# their sessions, drop that rule. It needs answers.yaml.

!ignore regions:
  - &in_europe { filter: mcp_guard, path: [key: param_region], value: { string_match: { exact: eu-west1 } } }
http_filters:
  - name: sessions_words
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
      shadow_rules_stat_prefix: mcp_
      shadow_rules: &sessions
        action: DENY
        policies:
          This session cannot reach eu-west1.: { principals: [header: { name: mcp-session-id, present_match: true }], permissions: [sourced_metadata: { metadata_matcher: *in_europe }] }
  - { name: sessions, typed_config: { "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC, rules: *sessions } }
routes:
  - match: { prefix: /, dynamic_metadata: [*in_europe] }
    route: { cluster: europe, timeout: 0s }
clusters:
  - name: europe
    load_assignment: { cluster_name: europe, endpoints: [lb_endpoints: [endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3001 } } }]] }
