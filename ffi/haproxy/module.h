/* What the parts of the HAProxy module share. HAProxy is reached through its Lua API alone. */
#ifndef MCP_GUARD_HAPROXY_MODULE_H
#define MCP_GUARD_HAPROXY_MODULE_H

#include <lauxlib.h>
#include <lua.h>
#include <mcp_header_guard.h>
#include <string.h>

#define TEXT(literal) ((mhg_str){literal, sizeof(literal) - 1})
#define VARIABLE_PREFIX "txn.mcp_"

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

static inline bool equals(mhg_str one, mhg_str other) {
    return one.len == other.len && memcmp(one.data, other.data, one.len) == 0;
}

/* Begins the call `object:name(...)`: push the other arguments, then lua_call. */
static inline void push_method(lua_State *lua, int object, const char *name) {
    lua_getfield(lua, object, name);
    lua_pushvalue(lua, object);
}

/* The methods that each request calls. A look-up would cost a quarter of the call, so the closure
 * that serves requests keeps them, as these upvalues. */
enum kept_method { METHOD = 1, HEADERS, BODY, HTTP_MAJOR, SET_VAR, KEPT_METHODS = SET_VAR };

static inline void push_kept_method(lua_State *lua, int object, const char *name,
                                    enum kept_method kept) {
    if (lua_isnil(lua, lua_upvalueindex(kept))) {
        lua_getfield(lua, object, name);
        lua_replace(lua, lua_upvalueindex(kept));
    }
    lua_pushvalue(lua, lua_upvalueindex(kept));
    lua_pushvalue(lua, object);
}

/* Pushes `table.name`, for one of HAProxy's global tables. */
static inline void push_member(lua_State *lua, const char *table, const char *name) {
    lua_getglobal(lua, table);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

/* Does not return: as in txn:done, the error is the action's result. HAProxy answers 400. */
static inline void end_as_invalid(lua_State *lua) {
    push_member(lua, "act", "INVALID");
    lua_error(lua);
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
    int (*step)(lua_State *lua, struct job *job);
    const mhg_guard *guard;
    mhg_request request;
    mhg_check check;
};

/* module.c */
struct registration {
    struct registration *next;
    mhg_source *source;
    const void *owner; /* the Lua state that made it */
    bool selects_variables;
    char name[];
};
extern struct registration *registrations;

/* action.c */
void push_action(lua_State *lua, mhg_source *source);
void push_head_fetch(lua_State *lua, mhg_source *source);

/* config.c */
/* Whether no request can meet a second check. */
extern bool is_checked_once;
/* Whether a reply from Lua could crash HAProxy. */
extern bool has_lua_after_response;
/* For core.register_init. */
int read_configuration(lua_State *lua);

/* ending.c */
enum ending { UNFINISHED, FINISHED, FINISHED_WITH_MCP_TRAILER };
enum ending find_ending(lua_State *lua, const mhg_request *request, size_t body_len);
/* Raises an error if this HAProxy lacks what find_ending needs. */
void require_ending_fetches(lua_State *lua);

/* follow.c */
/* Has the file of every registration followed once HAProxy starts. */
void follow_tools_files(lua_State *lua);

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
