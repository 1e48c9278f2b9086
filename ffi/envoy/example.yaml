# Envoy in front of one MCP server. docs/policy.md has recipes to add.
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
                  - name: mcp_guard
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.dynamic_modules.v3.DynamicModuleFilter
                      dynamic_module_config:
                        module: { local: { filename: "/usr/local/lib/envoy/libmcp_guard.so" } }
                      filter_config:
                        "@type": type.googleapis.com/google.protobuf.Struct
                        value:
                          tools: "/etc/mcp/tools.json"
                          derive: "legacy"
                  - name: router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                route_config:
                  virtual_hosts:
                    - name: mcp
                      domains: ["*"]
                      routes:
                        - match: { path: /healthz }
                          direct_response: { status: 200 }
                          typed_per_filter_config: &unguarded
                            mcp_guard: { "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, disabled: true }
                        # OAuth does not speak JSON-RPC. Exempt exact paths only: /token/../mcp has the prefix /token.
                        - { match: { path: /authorize }, route: { cluster: mcp }, typed_per_filter_config: *unguarded }
                        - { match: { path: /token }, route: { cluster: mcp }, typed_per_filter_config: *unguarded }
                        - { match: { path: /register }, route: { cluster: mcp }, typed_per_filter_config: *unguarded }
                        - { match: { path: /.well-known/oauth-authorization-server }, route: { cluster: mcp }, typed_per_filter_config: *unguarded }
                        - { match: { path: /.well-known/oauth-protected-resource }, route: { cluster: mcp }, typed_per_filter_config: *unguarded }
                        # The default timeout would cut event streams after 15 seconds.
                        - match: { prefix: / }
                          route: { cluster: mcp, timeout: 0s }
  clusters:
    - name: mcp
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: mcp
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: "127.0.0.1", port_value: 3000 }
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
