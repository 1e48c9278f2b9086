# Serves browsers. The names of Mcp-Param-* headers change with the catalog, so a trusted origin is
# allowed whichever headers it asks for. A preflight has no token, so it is answered before any
# authentication. Scripts can read refusals too.
# This filter comes first of all.

http_filters:
  - name: cors
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors
typed_per_filter_config:
  cors:
    "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.CorsPolicy
    allow_origin_string_match: [exact: "https://app.example.com"]
    allow_methods: GET, POST, DELETE
    allow_headers: "*"
    expose_headers: Mcp-Session-Id, WWW-Authenticate
