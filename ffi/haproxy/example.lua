-- Makes the action lua.mcp_guard. Register another name for each further catalog.
require("mcp_guard").register("mcp_guard", {
    tools = "/etc/mcp/tools.json",
    derive = "legacy",
    body_limit = "1m", -- What tune.bufsize has room for: change both together.
})
