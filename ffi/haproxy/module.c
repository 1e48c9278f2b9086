/* The Lua module: `register(name, settings)` makes the action `lua.NAME`, and for use before the
 * body the fetch `lua.NAME_refuses_head` and the service `lua.NAME_refusal`.
 *
 * Under lua-load-per-thread, HAProxy runs the same file once for each thread, one after another.
 * The first run opens the catalog and the others share it, so that it is held, followed and logged
 * once. */
#include "module.h"

#include <stdlib.h>

struct registration *registrations;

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

static void log_version(lua_State *lua) {
    lua_pushliteral(lua, "mcp-header-guard ");
    push_text(lua, mhg_version());
    lua_concat(lua, 2);
    log_line(lua, MHG_LOG_INFO, text_at(lua, -1));
    lua_pop(lua, 1);
}

static void prepare_start(lua_State *lua) {
    log_version(lua);
    push_member(lua, "core", "register_init");
    lua_pushcfunction(lua, read_configuration);
    lua_call(lua, 1, 0);
    follow_tools_files(lua);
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
    if (!registrations)
        prepare_start(lua);
    mhg_source *source = open_source(lua, settings);
    bool selects_variables = lua_getfield(lua, settings, "variables") != LUA_TNIL;
    struct registration *added = malloc(sizeof *added + strlen(name) + 1);
    if (!added) {
        luaL_error(lua, "mcp_guard: out of memory");
        return NULL;
    }
    *added = (struct registration){registrations, source, state, selects_variables};
    strcpy(added->name, name);
    registrations = added;
    return source;
}

static int register_guard(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    require_ending_fetches(lua);
    mhg_source *source = source_for(lua, name, 2);

    static const char register_all[] = "local name, action, fetch, service = ...\n"
                                       "core.register_action(name, { 'http-req' }, action)\n"
                                       "core.register_fetches(name .. '_refuses_head', fetch)\n"
                                       "core.register_service(name .. '_refusal', 'http', service)";
    if (luaL_loadstring(lua, register_all) != LUA_OK)
        lua_error(lua);
    lua_pushvalue(lua, 1);
    push_action(lua, source);
    push_head_fetch(lua, source);
    push_reply_service(lua);
    lua_call(lua, 4, 0);
    return 0;
}

__attribute__((visibility("default"))) int luaopen_mcp_guard(lua_State *lua) {
    static const luaL_Reg functions[] = {{"register", register_guard}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}
