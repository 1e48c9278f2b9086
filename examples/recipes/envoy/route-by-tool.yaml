# Sends run_query to a server of its own. A legacy client keeps one session, which both servers must
# then know.
# Envoy chooses a route before the guard runs, and again after it, so the last route must match
# without metadata.

routes:
  - match:
      prefix: /
      dynamic_metadata: [{ filter: mcp_guard, path: [key: tool], value: { string_match: { exact: run_query } } }]
    route: { cluster: queries, timeout: 0s }
clusters:
  - name: queries
    load_assignment: { cluster_name: queries, endpoints: [lb_endpoints: [endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3001 } } }]] }
