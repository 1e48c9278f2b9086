/* Writes to the log of HAProxy's global section. */
#include "module.h"

#include <syslog.h>

static int log_unprotected(lua_State *lua) {
    const mhg_str *line = lua_touserdata(lua, 2);
    push_member(lua, "core", "log");
    lua_pushvalue(lua, 1);
    lua_pushliteral(lua, "mcp_guard: ");
    push_text(lua, *line);
    lua_concat(lua, 2);
    lua_call(lua, 2, 0);
    return 0;
}

void log_line(void *context, uint32_t level, mhg_str line) {
    lua_State *lua = context;
    lua_pushcfunction(lua, log_unprotected);
    lua_pushinteger(lua, level == MHG_LOG_ERROR     ? LOG_ERR
                         : level == MHG_LOG_WARNING ? LOG_WARNING
                                                    : LOG_INFO);
    lua_pushlightuserdata(lua, &line);
    if (lua_pcall(lua, 2, 0, 0) != LUA_OK)
        lua_pop(lua, 1);
}
