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

/* Pushes `table.name`, for one of HAProxy's global tables. */
static inline void push_member(lua_State *lua, const char *table, const char *name) {
    lua_getglobal(lua, table);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

/* Raises an error for any other result. */
static inline void expect(lua_State *lua, mhg_result result, mhg_result expected) {
    if (result == expected)
        return;
    push_text(lua, mhg_result_text(result));
    lua_error(lua);
}

/* One check of a request. It lives outside Lua, so that it outlasts a Lua error. */
struct job {
    const mhg_guard *guard;
    mhg_request request;
    mhg_check check;
};

/* action.c. The upvalues of both are the mhg_source and act.ERROR. */
int run_action(lua_State *lua);
int run_head_fetch(lua_State *lua);

/* ending.c */
enum ending { UNFINISHED, FINISHED, FINISHED_WITH_MCP_TRAILER };
enum ending find_ending(lua_State *lua, const mhg_request *request, size_t body_len);
/* Raises an error if this HAProxy lacks what find_ending needs. */
void require_ending_fetches(lua_State *lua);

/* follow.c */
/* Has the source's file followed once HAProxy has started. */
void follow(lua_State *lua, const mhg_source *source);

/* headers.c */
void edit_headers(lua_State *lua, const mhg_check *check);
/* Whether a header with a value of this length would fit in the request's buffer. */
bool has_room(lua_State *lua, size_t len);

/* log.c */
/* Never raises an error. The context is the lua_State. */
void log_line(void *context, uint32_t level, mhg_str line);

/* reply.c */
/* Does not return: txn:done raises the action's result, a number, as an error. */
void send_reply(lua_State *lua, const mhg_check *check);
/* Leaves the reply for the service to send. */
void keep_reply(lua_State *lua, const mhg_check *check);
void push_reply_service(lua_State *lua);

/* request.c. Both leave on the stack the strings that the check borrows. */
/* Returns MHG_OK, MHG_REFUSED or an error. */
mhg_result check_head(lua_State *lua, struct job *job);
/* Returns a verdict or an error. */
mhg_result check_request(lua_State *lua, struct job *job);

/* variables.c */
void set_variable(lua_State *lua, mhg_str name, mhg_str value);
/* Replaces those of any earlier check. A NULL check leaves only an empty verdict. */
void set_variables(lua_State *lua, const mhg_check *check);

#endif
