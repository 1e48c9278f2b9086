/* Offers a check's variables to HAProxy's rules and logs. */
#include "module.h"

#define PREFIX "txn.mcp_"
/* Holds the names of the others, each followed by a space, as Lua cannot list variables. */
#define NAMES "txn.mcp_guard.variables"

void set_variable(lua_State *lua, mhg_str name, mhg_str value) {
    push_method(lua, TXN, "set_var");
    push_text(lua, name);
    push_text(lua, value);
    lua_call(lua, 3, 1);
    if (!lua_toboolean(lua, -1))
        luaL_error(lua, "a variable found no room: raise the tune.vars limits");
    lua_pop(lua, 1);
}

static void unset_earlier_variables(lua_State *lua) {
    push_method(lua, TXN, "get_var");
    lua_pushliteral(lua, NAMES);
    lua_call(lua, 2, 1);
    const char *name = luaL_optstring(lua, -1, "");
    for (const char *end; (end = strchr(name, ' ')); name = end + 1) {
        push_method(lua, TXN, "unset_var");
        lua_pushlstring(lua, name, (size_t)(end - name));
        lua_call(lua, 2, 0);
    }
    lua_pop(lua, 1);
}

static void note_names(lua_State *lua, const mhg_header *variables, size_t count) {
    luaL_Buffer names;
    luaL_buffinit(lua, &names);
    for (size_t i = 0; i < count; i++) {
        luaL_addlstring(&names, variables[i].name.data, variables[i].name.len);
        luaL_addchar(&names, ' ');
    }
    luaL_pushresult(&names);
    set_variable(lua, TEXT(NAMES), text_at(lua, -1));
    lua_pop(lua, 1);
}

void set_variables(lua_State *lua, const mhg_check *check) {
    mhg_header variables[MHG_MAX_HEADERS];
    char text[4 * MHG_MAX_TEXT];
    mhg_buffer names = {text, sizeof text, 0};
    size_t count = 1;
    /* Empty but set, to show that the action has run. */
    variables[0] = (mhg_header){TEXT(PREFIX "verdict"), TEXT("")};
    if (check)
        expect(lua,
               mhg_check_variables(check, TEXT(PREFIX), variables, MHG_MAX_HEADERS, &count, &names),
               MHG_OK);

    unset_earlier_variables(lua);
    note_names(lua, variables, count);
    for (size_t i = 0; i < count; i++)
        set_variable(lua, variables[i].name, variables[i].value);
}
