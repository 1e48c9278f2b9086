-- The guards of haproxy.cfg, one for each catalog. Install it as /etc/haproxy/guards.lua.
local guard = require("mcp_guard")

-- The limit is what tune.bufsize has room for: change both together.
guard.register("regions", { tools = "/etc/mcp/tools.json", body_limit = "1m" })

-- This server has no x-mcp-header, so `mirror` gives its argument a variable.
guard.register("archive", {
    tools = "/etc/mcp/archive.json",
    mirror = "search/tenant=Tenant:string",
    body_limit = "1m",
})
