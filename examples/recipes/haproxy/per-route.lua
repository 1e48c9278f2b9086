-- Replaces guards.lua, and goes with per-route.cfg.
local guard = require("mcp_guard")
guard.register("mcp_guard", { body_limit = "1m" })
guard.register("billing", { body_limit = "1m", tools = "/etc/mcp/tools.json" })
