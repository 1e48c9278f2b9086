# Traefik 3 denies drop_table, and sends all else to `serve --placement after-rules` on port 3001.
# docs/serve.md has the commands.

http:
  routers:
    denied:
      rule: Header(`Mcp-Method`, `tools/call`) && Header(`Mcp-Name`, `drop_table`)
      priority: 2
      middlewares: [nobody]
      service: guard
    mcp:
      rule: PathPrefix(`/`)
      priority: 1
      service: guard
  middlewares:
    nobody: # No client has this address, so each gets 403.
      ipAllowList:
        sourceRange: [255.255.255.255/32]
  services:
    guard:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3001
