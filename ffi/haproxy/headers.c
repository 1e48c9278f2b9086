/* Changes a request's headers. */
#include "module.h"

static void remove_header(lua_State *lua, mhg_str name) {
    lua_getfield(lua, TXN, "http");
    push_method(lua, lua_gettop(lua), "req_del_header");
    push_text(lua, name);
    lua_call(lua, 2, 0);
    lua_pop(lua, 1);
}

/* HAProxy does not say when a header has found no room, so it is read back. */
static bool try_set_header(lua_State *lua, mhg_str name, mhg_str value) {
    lua_getfield(lua, TXN, "http");
    push_method(lua, lua_gettop(lua), "req_set_header");
    push_text(lua, name);
    push_text(lua, value);
    lua_call(lua, 3, 0);

    push_method(lua, FETCHES, "req_fhdr");
    push_text(lua, name);
    lua_call(lua, 2, 1);
    mhg_str found = text_at(lua, -1);
    bool is_set = found.data && equals(found, value);
    lua_pop(lua, 2);
    return is_set;
}

void edit_headers(lua_State *lua, const mhg_check *check) {
    mhg_edit edits[MHG_MAX_HEADERS];
    size_t count;
    expect(lua, mhg_check_edits(check, edits, MHG_MAX_HEADERS, &count), MHG_OK);
    for (const mhg_edit *edit = edits; edit < edits + count; edit++) {
        if (edit->action == MHG_EDIT_SET) {
            if (!try_set_header(lua, edit->name, edit->value))
                luaL_error(lua, "a header found no room: raise tune.maxrewrite");
            continue;
        }
        remove_header(lua, edit->name);
        /* To an HTTP/2 server, HAProxy would send a GET with `Connection: upgrade` as CONNECT. */
        if (equals(edit->name, TEXT("Upgrade")))
            remove_header(lua, TEXT("Connection"));
    }
}

bool has_room(lua_State *lua, size_t len) {
    const mhg_str name = TEXT("mcp-guard-probe");
    char *filler = memset(lua_newuserdata(lua, len), 'x', len);
    bool fits = try_set_header(lua, name, (mhg_str){filler, len});
    remove_header(lua, name);
    lua_pop(lua, 1);
    return fits;
}
