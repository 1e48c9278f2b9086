-- Replaces guards.lua, and goes with report.cfg.
require("mcp_guard").register("mcp_guard", {
    mode = "report",
    tools = "/etc/mcp/tools.json",
    body_limit = "1m",
})
