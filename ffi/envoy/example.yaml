# Envoy in front of one MCP server. docs/envoy.md has recipes to add.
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
