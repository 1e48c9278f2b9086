# Logs what would be refused, and forwards everything. Such a request has no verified values, so no
# rule holds for it.

filter_config:
  "@type": type.googleapis.com/google.protobuf.Struct
  value: { mode: report, tools: /etc/mcp/tools.json }
access_log:
  - name: stdout
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
      log_format:
        json_format:
          path: "%REQ(:PATH)%"
          status: "%RESPONSE_CODE%"
          mcp: "%DYNAMIC_METADATA(mcp_guard)%"
