/* Offers a check's variables to HAProxy's rules and logs. */
#include "module.h"

/* Holds the names of the others, each followed by a space, as Lua cannot list variables. */
#define NAMES "txn.mcp_guard.variables"

static bool try_set(lua_State *lua, mhg_str name, mhg_str value) {
    push_kept_method(lua, TXN, "set_var", SET_VAR);
    push_text(lua, name);
    push_text(lua, value);
    lua_call(lua, 3, 1);
    bool is_set = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return is_set;
}

static void unset(lua_State *lua, mhg_str name) {
    push_method(lua, TXN, "unset_var");
    push_text(lua, name);
    lua_call(lua, 2, 0);
}

static void set_all_or_none(lua_State *lua, const mhg_header *variables, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (try_set(lua, variables[i].name, variables[i].value))
            continue;
        for (size_t undone = 0; undone <= i; undone++)
            unset(lua, variables[undone].name);
        luaL_error(lua, "a variable found no room: raise the tune.vars limits");
    }
}

void set_variable(lua_State *lua, mhg_str name, mhg_str value) {
    set_all_or_none(lua, &(mhg_header){name, value}, 1);
}

static void unset_earlier_variables(lua_State *lua) {
    push_method(lua, TXN, "get_var");
    lua_pushliteral(lua, NAMES);
    lua_call(lua, 2, 1);
    const char *name = luaL_optstring(lua, -1, "");
    for (const char *end; (end = strchr(name, ' ')); name = end + 1)
        unset(lua, (mhg_str){name, (size_t)(end - name)});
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
    variables[0] = (mhg_header){TEXT(VARIABLE_PREFIX "verdict"), TEXT("")};
    if (check)
        expect(lua,
               mhg_check_variables(check, TEXT(VARIABLE_PREFIX), variables, MHG_MAX_HEADERS, &count,
                                   &names),
               MHG_OK);

    if (!is_checked_once) {
        unset_earlier_variables(lua);
        note_names(lua, variables, count);
    }
    set_all_or_none(lua, variables, count);
}
