/* The Lua module: `register(name, settings)` makes the action `lua.NAME`.
 *
 * Under lua-load-per-thread, HAProxy runs the same file once for each thread, one after another.
 * The first run opens the catalog and the others share it, so that it is held, followed and logged
 * once. */
#include "module.h"

#include <stdlib.h>
#include <syslog.h>

struct registration {
    struct registration *next;
    mhg_source *source;
    const void *owner; /* the Lua state that made it */
    char name[];
};

static struct registration *registrations;

static void push_core_function(lua_State *lua, const char *name) {
    lua_getglobal(lua, "core");
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

static int log_unprotected(lua_State *lua) {
    const mhg_str *line = lua_touserdata(lua, 2);
    push_core_function(lua, "log");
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

static int refresh(lua_State *lua) {
    const mhg_host host = {.context = lua, .log = log_line};
    mhg_source_refresh(lua_touserdata(lua, 1), &host);
    return 0;
}

/* A task follows the file, because HAProxy forks after loading and then forbids new threads. */
static void follow(lua_State *lua, mhg_source *source) {
    static const char start_task[] = "local refresh, source, interval = ...\n"
                                     "core.register_task(function()\n"
                                     "  while true do core.msleep(interval) refresh(source) end\n"
                                     "end)";
    if (luaL_loadstring(lua, start_task) != LUA_OK)
        lua_error(lua);
    lua_pushcfunction(lua, refresh);
    lua_pushlightuserdata(lua, source);
    lua_pushinteger(lua, MHG_REFRESH_MS);
    lua_call(lua, 3, 0);
}

static void raise_unless_ok(lua_State *lua, mhg_result result, const mhg_buffer *error) {
    if (result == MHG_OK)
        return;
    push_text(lua, error->len ? (mhg_str){error->data, error->len} : mhg_result_text(result));
    luaL_error(lua, "mcp_guard: %s", lua_tostring(lua, -1));
}

static mhg_source *open_source(lua_State *lua, int table) {
    char text[MHG_MAX_TEXT];
    mhg_buffer error = {text, sizeof text, 0};
    mhg_settings settings;
    mhg_settings_init(&settings);
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            luaL_error(lua, "mcp_guard: each setting needs a name, as in { derive = \"off\" }");
        mhg_str value = text_at(lua, -1);
        if (lua_isboolean(lua, -1))
            value = lua_toboolean(lua, -1) ? TEXT("on") : TEXT("off");
        if (!value.data)
            luaL_error(lua, "mcp_guard: %s must be a string, not a %s", lua_tostring(lua, -2),
                       luaL_typename(lua, -1));
        raise_unless_ok(lua, mhg_settings_set(&settings, text_at(lua, -2), value, &error), &error);
    }
    const mhg_host host = {.context = lua, .log = log_line};
    mhg_source *source = NULL;
    raise_unless_ok(lua, mhg_source_open(&settings, &host, &source, &error), &error);
    return source;
}

static mhg_source *source_for(lua_State *lua, const char *name, int settings) {
    const void *state = lua_topointer(lua, LUA_REGISTRYINDEX);
    for (const struct registration *known = registrations; known; known = known->next) {
        if (strcmp(known->name, name) != 0)
            continue;
        if (known->owner == state)
            luaL_error(lua, "mcp_guard: the name %s is registered twice", name);
        return known->source;
    }
    mhg_source *source = open_source(lua, settings);
    struct registration *added = malloc(sizeof *added + strlen(name) + 1);
    if (!added) {
        luaL_error(lua, "mcp_guard: out of memory");
        return NULL;
    }
    *added = (struct registration){registrations, source, state};
    strcpy(added->name, name);
    registrations = added;
    follow(lua, source);
    return source;
}

static int register_guard(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    mhg_source *source = source_for(lua, name, 2);

    push_core_function(lua, "register_action");
    lua_pushvalue(lua, 1);
    lua_createtable(lua, 1, 0);
    lua_pushliteral(lua, "http-req");
    lua_rawseti(lua, -2, 1);
    lua_pushlightuserdata(lua, source);
    lua_getglobal(lua, "act");
    lua_getfield(lua, -1, "ERROR");
    lua_remove(lua, -2);
    lua_pushcclosure(lua, run_action, 2);
    lua_call(lua, 3, 0);
    return 0;
}

__attribute__((visibility("default"))) int luaopen_mcp_guard(lua_State *lua) {
    static const luaL_Reg functions[] = {{"register", register_guard}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
