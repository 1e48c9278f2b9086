-- Replaces guards.lua, and goes with few-variables.cfg.
require("mcp_guard").register("mcp_guard", {
    tools = "/etc/mcp/tools.json",
    body_limit = "1m",
    variables = "verdict id tool",
})
