/* Answers a refused request: from the action, or from a service if an upload is under way. */
#include "module.h"

#define KEPT "txn.mcp_guard."

struct reply {
    mhg_refusal refusal;
    mhg_str body;
    char text[MHG_MAX_TEXT];
};

static void read_reply(lua_State *lua, const mhg_check *check, struct reply *reply) {
    mhg_buffer body = {reply->text, sizeof reply->text, 0};
    expect(lua, mhg_check_refusal(check, &reply->refusal), MHG_OK);
    expect(lua, mhg_check_reply(check, &body), MHG_OK);
    reply->body = (mhg_str){body.data, body.len};
}

static void add_header(lua_State *lua, const char *name, mhg_str value) {
    lua_createtable(lua, 1, 0);
    push_text(lua, value);
    lua_rawseti(lua, -2, 1);
    lua_setfield(lua, -2, name);
}

void send_reply(lua_State *lua, const mhg_check *check) {
    if (has_lua_after_response)
        end_as_invalid(lua);
    struct reply reply;
    read_reply(lua, check, &reply);
    push_method(lua, TXN, "done");
    lua_createtable(lua, 0, 3);
    lua_pushinteger(lua, reply.refusal.status);
    lua_setfield(lua, -2, "status");
    push_text(lua, reply.body);
    lua_setfield(lua, -2, "body");
    lua_createtable(lua, 0, 2);
    add_header(lua, "content-type", TEXT("application/json"));
    if (reply.refusal.allow.len)
        add_header(lua, "allow", reply.refusal.allow);
    lua_setfield(lua, -2, "headers");
    lua_call(lua, 2, 0);
    luaL_error(lua, "txn:done did not end the request");
}

void keep_reply(lua_State *lua, const mhg_check *check) {
    struct reply reply;
    read_reply(lua, check, &reply);
    lua_pushinteger(lua, reply.refusal.status);
    set_variable(lua, TEXT(KEPT "status"), text_at(lua, -1));
    set_variable(lua, TEXT(KEPT "body"), reply.body);
    if (reply.refusal.allow.len)
        set_variable(lua, TEXT(KEPT "allow"), reply.refusal.allow);
}

/* After txn:done, HAProxy 2.6 closes an HTTP/1 connection on the unread body. That resets it, and a
 * client that is still sending never reads the reply. A service can discard the body first. */
void push_reply_service(lua_State *lua) {
    static const char service[] =
        "local applet = ...\n"
        "local body, allow = applet:get_var('" KEPT "body'), applet:get_var('" KEPT "allow')\n"
        "applet:set_status(tonumber(applet:get_var('" KEPT "status')))\n"
        "applet:add_header('content-type', 'application/json')\n"
        "applet:add_header('content-length', #body)\n"
        "if allow then applet:add_header('allow', allow) end\n"
        "applet:start_response()\n"
        "applet:send(body)\n"
        "if applet.f:fc_http_major() == 1 then\n"
        "  local deadline = core.now().sec + 30\n"
        "  repeat until applet:receive(4096) == '' or core.now().sec > deadline\n"
        "end";
    if (luaL_loadstring(lua, service) != LUA_OK)
        lua_error(lua);
}
