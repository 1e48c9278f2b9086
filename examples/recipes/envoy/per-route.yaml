# Gives a route its own catalog.
# Put such a route before those that match on metadata. docs/envoy.md says what it inherits.

filter_config:
  "@type": type.googleapis.com/google.protobuf.Struct
  value: {}
routes:
  - match: { path: /billing }
    route: { cluster: mcp, timeout: 0s }
    typed_per_filter_config:
      mcp_guard:
        "@type": type.googleapis.com/envoy.extensions.filters.http.dynamic_modules.v3.DynamicModuleFilterPerRoute
        dynamic_module_config:
          module: { local: { filename: /usr/local/lib/envoy/libmcp_guard.so } }
        filter_config:
          "@type": type.googleapis.com/google.protobuf.Struct
          value: { tools: /etc/mcp/tools.json }
