/* What the parts of the HAProxy module share. HAProxy is reached through its Lua API alone. */
#ifndef MCP_GUARD_HAPROXY_MODULE_H
#define MCP_GUARD_HAPROXY_MODULE_H

#include <lauxlib.h>
#include <lua.h>
#include <mcp_header_guard.h>
#include <string.h>

#define TEXT(literal) ((mhg_str){literal, sizeof(literal) - 1})

/* The functions that serve a request keep HAProxy's transaction, and its fetches, at these places
 * on the Lua stack. */
enum { TXN = 1, FETCHES = 2 };

static inline void push_text(lua_State *lua, mhg_str text) {
    lua_pushlstring(lua, text.data, text.len);
}

/* Its data is NULL unless the value is a string or a number. It lasts as long as the value. */
static inline mhg_str text_at(lua_State *lua, int index) {
    mhg_str text = {NULL, 0};
    text.data = lua_tolstring(lua, index, &text.len);
    return text;
}

static inline bool are_equal(mhg_str one, mhg_str other) {
    return one.len == other.len && memcmp(one.data, other.data, one.len) == 0;
}

/* Begins the call `object:name(...)`: push the other arguments, then lua_call. */
static inline void push_method(lua_State *lua, int object, const char *name) {
    lua_getfield(lua, object, name);
    lua_pushvalue(lua, object);
}

/* One run of the action. It lives outside Lua, so that it outlasts a Lua error. */
struct job {
    const mhg_guard *guard;
    mhg_request request;
    mhg_check check;
};

/* module.c */
/* Never raises an error. The context is the lua_State. */
void log_line(void *context, uint32_t level, mhg_str line);

/* action.c */
/* Its upvalues are the mhg_source and act.ERROR. */
int run_action(lua_State *lua);

/* request.c */
/* Leaves on the stack the strings that the check borrows. Returns a verdict or an error. */
mhg_result check_request(lua_State *lua, struct job *job);

#endif
