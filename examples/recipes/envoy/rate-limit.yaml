# Gives each tool ten calls a minute. It needs answers.yaml.
# Envoy keeps only the most recently used buckets, so the key is one that a client cannot invent:
# all tools that the catalog lacks share one. Keep max_dynamic_descriptors above the number of
# tools.

http_filters:
  - name: limit
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
      stat_prefix: tools
      filter_enabled: { default_value: { numerator: 100 } }
      filter_enforced: { default_value: { numerator: 100 } }
      rate_limits:
        - actions: [metadata: { descriptor_key: tool, metadata_key: { key: mcp_guard, path: [key: tool_label] } }]
      descriptors:
        - entries: [key: tool]
          token_bucket: { max_tokens: 10, tokens_per_fill: 10, fill_interval: 60s }
      max_dynamic_descriptors: 10000
      response_headers_to_add: [header: { key: x-limit, value: Too many calls. Try again in a minute. }]
