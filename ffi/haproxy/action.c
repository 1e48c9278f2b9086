/* The action: checks a request, then edits it or answers it.
 *
 * HAProxy lets a request go on when its action raises an error. So everything here runs protected,
 * and a failure becomes a refusal, or HAProxy's own 500 if even that fails. */
#include "module.h"

#define VARIABLE_PREFIX "txn.mcp_"

static void expect(lua_State *lua, mhg_result result, mhg_result expected) {
    if (result == expected)
        return;
    push_text(lua, mhg_result_text(result));
    lua_error(lua);
}

/* HAProxy does not say when a new header has found no room, so it is read back. */
static void expect_header(lua_State *lua, mhg_str name, mhg_str value) {
    push_method(lua, FETCHES, "req_fhdr");
    push_text(lua, name);
    lua_call(lua, 2, 1);
    mhg_str found = text_at(lua, -1);
    if (!found.data || !are_equal(found, value))
        luaL_error(lua, "a header found no room: raise tune.maxrewrite");
    lua_pop(lua, 1);
}

static void edit_header(lua_State *lua, mhg_edit edit) {
    bool sets = edit.action == MHG_EDIT_SET;
    lua_getfield(lua, TXN, "http");
    push_method(lua, lua_gettop(lua), sets ? "req_set_header" : "req_del_header");
    push_text(lua, edit.name);
    if (sets)
        push_text(lua, edit.value);
    lua_call(lua, sets ? 3 : 2, 0);
    lua_pop(lua, 1);
    if (sets)
        expect_header(lua, edit.name, edit.value);
}

static void edit_headers(lua_State *lua, const mhg_check *check) {
    mhg_edit edits[MHG_MAX_HEADERS];
    size_t count;
    expect(lua, mhg_check_edits(check, edits, MHG_MAX_HEADERS, &count), MHG_OK);
    for (size_t i = 0; i < count; i++)
        edit_header(lua, edits[i]);
}

/* If the server agreed to an upgrade, HAProxy would tunnel all that follows, past every rule. */
static void drop_upgrade(lua_State *lua, const mhg_request *request) {
    const mhg_str upgrade = TEXT("upgrade"); /* HAProxy keeps names in lower case */
    for (size_t i = 0; i < request->header_count; i++) {
        if (are_equal(request->headers[i].name, upgrade)) {
            edit_header(lua, (mhg_edit){.action = MHG_EDIT_REMOVE, .name = upgrade});
            edit_header(lua, (mhg_edit){.action = MHG_EDIT_REMOVE, .name = TEXT("connection")});
            return;
        }
    }
}

static void set_each(lua_State *lua, const mhg_header *variables, size_t count) {
    lua_getfield(lua, TXN, "set_var");
    for (size_t i = 0; i < count; i++) {
        lua_pushvalue(lua, -1);
        lua_pushvalue(lua, TXN);
        push_text(lua, variables[i].name);
        push_text(lua, variables[i].value);
        lua_call(lua, 3, 1);
        if (!lua_toboolean(lua, -1))
            luaL_error(lua, "a variable found no room: raise the tune.vars limits");
        lua_pop(lua, 1);
    }
}

static void set_variables(lua_State *lua, const mhg_check *check) {
    const mhg_str prefix = {VARIABLE_PREFIX, sizeof VARIABLE_PREFIX - 1};
    mhg_header variables[MHG_MAX_HEADERS];
    char text[4 * MHG_MAX_TEXT];
    mhg_buffer names = {text, sizeof text, 0};
    size_t count;
    expect(lua, mhg_check_variables(check, prefix, variables, MHG_MAX_HEADERS, &count, &names),
           MHG_OK);
    set_each(lua, variables, count);
}

static void add_reply_header(lua_State *lua, const char *name, mhg_str value) {
    lua_createtable(lua, 1, 0);
    push_text(lua, value);
    lua_rawseti(lua, -2, 1);
    lua_setfield(lua, -2, name);
}

/* Does not return: txn:done raises the action's result, a number, as an error. */
static void send_reply(lua_State *lua, const mhg_check *check) {
    char text[MHG_MAX_TEXT];
    mhg_buffer reply = {text, sizeof text, 0};
    mhg_refusal refusal;
    expect(lua, mhg_check_refusal(check, &refusal), MHG_OK);
    expect(lua, mhg_check_reply(check, &reply), MHG_OK);

    push_method(lua, TXN, "done");
    lua_createtable(lua, 0, 3);
    lua_pushinteger(lua, refusal.status);
    lua_setfield(lua, -2, "status");
    lua_pushlstring(lua, text, reply.len);
    lua_setfield(lua, -2, "body");
    lua_createtable(lua, 0, 2);
    add_reply_header(lua, "content-type", TEXT("application/json"));
    if (refusal.allow.len)
        add_reply_header(lua, "allow", refusal.allow);
    lua_setfield(lua, -2, "headers");
    lua_call(lua, 2, 0);
    luaL_error(lua, "txn:done did not end the request");
}

static void refuse(lua_State *lua, const mhg_check *check) {
    char text[MHG_MAX_TEXT];
    mhg_buffer line = {text, sizeof text, 0};
    mhg_check_log_line(check, &line);
    log_line(lua, MHG_LOG_WARNING, (mhg_str){text, line.len});
    set_variables(lua, check);
    if (!mhg_check_forwards(check))
        send_reply(lua, check);
}

/* The two protected steps. Each is called with the transaction and the job. */

static struct job *enter_step(lua_State *lua) {
    struct job *job = lua_touserdata(lua, 2);
    lua_settop(lua, TXN);
    lua_getfield(lua, TXN, "f");
    return job;
}

static int guard_request(lua_State *lua) {
    struct job *job = enter_step(lua);
    if (mhg_guard_mode(job->guard) == MHG_MODE_OFF) {
        /* Empty but set, to show that the action has run. */
        set_each(lua, &(mhg_header){TEXT(VARIABLE_PREFIX "verdict"), TEXT("")}, 1);
        return 0;
    }
    mhg_result result = check_request(lua, job);
    if (result == MHG_REFUSED) {
        refuse(lua, &job->check);
        return 0;
    }
    expect(lua, result, MHG_PASS);
    edit_headers(lua, &job->check);
    if (mhg_guard_mode(job->guard) == MHG_MODE_ON)
        drop_upgrade(lua, &job->request);
    set_variables(lua, &job->check);
    return 0;
}

static int refuse_after_failure(lua_State *lua) {
    struct job *job = enter_step(lua);
    mhg_check_fail(&job->check, job->guard, MHG_FAULT_INTERNAL);
    refuse(lua, &job->check);
    return 0;
}

/* On success, leaves on the stack what the action is to return: nothing, or txn:done's result. */
static bool try_step(lua_State *lua, lua_CFunction step, struct job *job) {
    lua_settop(lua, TXN);
    lua_pushcfunction(lua, step);
    lua_pushvalue(lua, TXN);
    lua_pushlightuserdata(lua, job);
    if (lua_pcall(lua, 2, 0, 0) == LUA_OK || lua_isinteger(lua, -1))
        return true;
    log_line(lua, MHG_LOG_ERROR,
             lua_type(lua, -1) == LUA_TSTRING ? text_at(lua, -1) : TEXT("a Lua call failed"));
    return false;
}

int run_action(lua_State *lua) {
    struct job job;
    job.guard = mhg_source_acquire(lua_touserdata(lua, lua_upvalueindex(1)));
    if (!try_step(lua, guard_request, &job) && !try_step(lua, refuse_after_failure, &job))
        lua_pushvalue(lua, lua_upvalueindex(2));
    mhg_guard_release(job.guard);
    return lua_gettop(lua) > TXN ? 1 : 0;
}
