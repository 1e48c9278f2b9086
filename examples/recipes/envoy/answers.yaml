# Answers so that the model can read it. Clients hide a plain 403 or 429 from the model, but all of
# them show a tool error that has the request's own id. Other methods get a JSON-RPC error.
# This turns the other recipes' denials and limits into those. The words are an RBAC policy's name,
# or a limit's x-limit header. They become part of a JSON string, so leave out " and \.

local_reply_config:
  mappers:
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
