/* Reads a request out of HAProxy, and checks it. */
#include "module.h"

#include <stdlib.h>

/* An action runs to its end without yielding, so all of a thread's requests can use one memory. */
static void *thread_memory(lua_State *lua, size_t len) {
    static _Thread_local void *memory;
    static _Thread_local size_t capacity;
    if (capacity < len) {
        free(memory);
        memory = malloc(len);
        capacity = memory ? len : 0;
    }
    if (!memory)
        luaL_error(lua, "out of memory");
    return memory;
}

/* Leaves the string on the stack. */
static mhg_str fetch_text(lua_State *lua, const char *fetch, enum kept_method kept) {
    push_kept_method(lua, FETCHES, fetch, kept);
    lua_call(lua, 1, 1);
    mhg_str text = text_at(lua, -1);
    if (!text.data)
        luaL_error(lua, "the fetch %s gave nothing", fetch);
    return text;
}

/* req.hdrs_bin puts a length before each string: one byte if below 240, to which further bytes add
 * at 4, 11, 18... bits up, until one is below 128. Returns SIZE_MAX if there is none. */
static size_t take_long_len(const unsigned char **next, const unsigned char *end) {
    size_t len = 0;
    for (unsigned shift = 0; *next < end && shift < 32; shift += shift ? 7 : 4) {
        unsigned char byte = *(*next)++;
        len += (size_t)byte << shift;
        if (byte < (shift ? 128 : 240))
            return len;
    }
    return SIZE_MAX;
}

static inline mhg_str take_string(lua_State *lua, const unsigned char **next,
                                  const unsigned char *end) {
    size_t len = *next < end && **next < 240 ? *(*next)++ : take_long_len(next, end);
    if (len > (size_t)(end - *next))
        luaL_error(lua, "req.hdrs_bin is malformed");
    *next += len;
    return (mhg_str){(const char *)*next - len, len};
}

/* An empty name ends the list. */
static size_t split_headers(lua_State *lua, mhg_str list, mhg_header *headers) {
    const unsigned char *next = (const unsigned char *)list.data, *end = next + list.len;
    for (size_t count = 0;; count++) {
        headers[count].name = take_string(lua, &next, end);
        headers[count].value = take_string(lua, &next, end);
        if (!headers[count].name.len)
            return count;
    }
}

/* Leaves the result on the stack. */
static void ask_channel(lua_State *lua, const char *method) {
    lua_getfield(lua, TXN, "req");
    push_method(lua, lua_gettop(lua), method);
    lua_call(lua, 1, 1);
}

/* wait-for-body gives up when the client leaves, or when only tune.maxrewrite is free, which is at
 * most half of the buffer. Lua is told neither size, but a buffer that could hold its content three
 * times is not full. In a fuller one, the two causes look the same. */
static uint32_t explain_unfinished_body(lua_State *lua) {
    ask_channel(lua, "input");
    if (!has_room(lua, 2 * (size_t)luaL_checkinteger(lua, -1))) {
        log_line(lua, MHG_LOG_WARNING,
                 TEXT("the request does not fit in the buffer, or its client has left: raise "
                      "tune.bufsize to admit larger ones"));
        return MHG_FAULT_TOO_LARGE;
    }
    ask_channel(lua, "may_recv");
    /* There is nothing to judge, and nobody to answer. */
    if (!lua_toboolean(lua, -1))
        end_as_invalid(lua);
    log_line(lua, MHG_LOG_ERROR,
             TEXT("the body has not arrived: put `http-request wait-for-body` before the action, "
                  "without `at-least`"));
    return MHG_FAULT_INTERNAL;
}

static mhg_result refuse_for(struct job *job, uint32_t fault) {
    mhg_check_fail(&job->check, job->guard, fault);
    return MHG_REFUSED;
}

mhg_result check_head(lua_State *lua, struct job *job) {
    mhg_request *request = &job->request;
    request->method = fetch_text(lua, "method", METHOD);
    mhg_str list = fetch_text(lua, "req_hdrs_bin", HEADERS);
    /* Each header, and the end of the list, takes two bytes at least. */
    size_t capacity = list.len / 2 + 1, storage_len = mhg_guard_storage_len(job->guard, NULL);
    mhg_header *headers = thread_memory(lua, capacity * sizeof *headers + storage_len);
    request->headers = headers;
    request->header_count = split_headers(lua, list, headers);
    return mhg_check_begin(&job->check, job->guard, request, headers + capacity, storage_len);
}

mhg_result check_request(lua_State *lua, struct job *job) {
    mhg_result result = check_head(lua, job);
    if (result != MHG_OK)
        return result;
    mhg_str body = fetch_text(lua, "req_body", BODY);
    enum ending ending = find_ending(lua, &job->request, body.len);
    /* A part that is over the limit is refused for that, which no larger buffer would cure. */
    if (ending == UNFINISHED && body.len <= mhg_guard_body_limit(job->guard))
        return refuse_for(job, explain_unfinished_body(lua));
    result = mhg_check_complete(&job->check, &body, 1);
    /* The Lua API cannot drop a trailer. */
    if (result == MHG_PASS && ending == FINISHED_WITH_MCP_TRAILER)
        return refuse_for(job, MHG_FAULT_TRAILER);
    return result;
}
