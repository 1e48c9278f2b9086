/* What HAProxy calls for a request: the action, which checks it and then edits or answers it, and
 * the fetch, which can refuse it by its head before the body is awaited.
 *
 * HAProxy lets a request go on when its action raises an error. So everything here runs protected,
 * and a failure becomes a refusal, or HAProxy's own 500 if even that fails. */
#include "module.h"

/* The upvalues of the action and of the fetch. */
enum { SOURCE = 1, STEP_RUNNER, ERROR_RESULT, ENTRY_UPVALUES = ERROR_RESULT };

static void report_refusal(lua_State *lua, const mhg_check *check) {
    char text[MHG_MAX_TEXT];
    mhg_buffer line = {text, sizeof text, 0};
    mhg_check_log_line(check, &line);
    log_line(lua, MHG_LOG_WARNING, (mhg_str){text, line.len});
    set_variables(lua, check);
}

static void refuse(lua_State *lua, const mhg_check *check) {
    report_refusal(lua, check);
    if (!mhg_check_forwards(check))
        send_reply(lua, check);
}

/* The protected steps. Each returns how many results it has for HAProxy. */

static int guard_request(lua_State *lua, struct job *job) {
    if (mhg_guard_mode(job->guard) == MHG_MODE_OFF) {
        set_variables(lua, NULL);
        return 0;
    }
    mhg_result result = check_request(lua, job);
    if (result == MHG_REFUSED) {
        refuse(lua, &job->check);
        return 0;
    }
    expect(lua, result, MHG_PASS);
    edit_headers(lua, &job->check);
    set_variables(lua, &job->check);
    return 0;
}

static int refuse_after_failure(lua_State *lua, struct job *job) {
    mhg_check_fail(&job->check, job->guard, MHG_FAULT_INTERNAL);
    refuse(lua, &job->check);
    return 0;
}

/* Returns true to Lua after a refusal. Whatever this misses, the action refuses later. */
static int guard_head(lua_State *lua, struct job *job) {
    if (mhg_guard_mode(job->guard) != MHG_MODE_ON || check_head(lua, job) != MHG_REFUSED)
        return 0;
    keep_reply(lua, &job->check);
    report_refusal(lua, &job->check);
    lua_pushboolean(lua, true);
    return 1;
}

/* Is called with the transaction and the job. */
static int run_step(lua_State *lua) {
    struct job *job = lua_touserdata(lua, 2);
    lua_settop(lua, TXN);
    lua_getfield(lua, TXN, "f");
    return job->step(lua, job);
}

/* On success, leaves on the stack what the step returned, or the result that txn:done raised. */
static bool try_step(lua_State *lua, int (*step)(lua_State *, struct job *), struct job *job) {
    job->step = step;
    lua_settop(lua, TXN);
    lua_pushvalue(lua, lua_upvalueindex(STEP_RUNNER));
    lua_pushvalue(lua, TXN);
    lua_pushlightuserdata(lua, job);
    if (lua_pcall(lua, 2, LUA_MULTRET, 0) == LUA_OK || lua_isinteger(lua, -1))
        return true;
    log_line(lua, MHG_LOG_ERROR,
             lua_type(lua, -1) == LUA_TSTRING ? text_at(lua, -1) : TEXT("a Lua call failed"));
    return false;
}

static int run_action(lua_State *lua) {
    struct job job;
    job.guard = mhg_source_acquire(lua_touserdata(lua, lua_upvalueindex(SOURCE)));
    if (!try_step(lua, guard_request, &job) && !try_step(lua, refuse_after_failure, &job))
        lua_pushvalue(lua, lua_upvalueindex(ERROR_RESULT));
    mhg_guard_release(job.guard);
    return lua_gettop(lua) > TXN ? 1 : 0;
}

static int run_head_fetch(lua_State *lua) {
    struct job job;
    job.guard = mhg_source_acquire(lua_touserdata(lua, lua_upvalueindex(SOURCE)));
    bool is_refused = try_step(lua, guard_head, &job) && lua_gettop(lua) > TXN;
    mhg_guard_release(job.guard);
    lua_pushboolean(lua, is_refused);
    return 1;
}

static void push_entry(lua_State *lua, lua_CFunction entry, mhg_source *source) {
    lua_pushlightuserdata(lua, source);
    for (int i = 0; i < KEPT_METHODS; i++)
        lua_pushnil(lua);
    lua_pushcclosure(lua, run_step, KEPT_METHODS);
    push_member(lua, "act", "ERROR");
    lua_pushcclosure(lua, entry, ENTRY_UPVALUES);
}

void push_action(lua_State *lua, mhg_source *source) {
    push_entry(lua, run_action, source);
}

void push_head_fetch(lua_State *lua, mhg_source *source) {
    push_entry(lua, run_head_fetch, source);
}
