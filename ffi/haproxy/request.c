/* Reads a request out of HAProxy, and checks it.
 *
 * HAProxy's fetches see one buffer, and do not say when the body goes on beyond it. Only its
 * `internal.htx` fetches tell that, and show trailers; should one go missing, calling it raises an
 * error, which refuses the request. */
#include "module.h"

#include <stdio.h>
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
static mhg_str fetch_text(lua_State *lua, const char *fetch) {
    push_method(lua, FETCHES, fetch);
    lua_call(lua, 1, 1);
    mhg_str text = text_at(lua, -1);
    if (!text.data)
        luaL_error(lua, "the fetch %s gave nothing", fetch);
    return text;
}

/* Booleans come as numbers or as booleans, by HAProxy's version and settings. */
static lua_Integer fetch_number(lua_State *lua, const char *fetch) {
    push_method(lua, FETCHES, fetch);
    lua_call(lua, 1, 1);
    lua_Integer number =
        lua_isboolean(lua, -1) ? lua_toboolean(lua, -1) : luaL_checkinteger(lua, -1);
    lua_pop(lua, 1);
    return number;
}

/* Leaves the string on the stack. */
static const char *fetch_with(lua_State *lua, const char *fetch, const char *argument) {
    push_method(lua, FETCHES, fetch);
    lua_pushstring(lua, argument);
    lua_call(lua, 2, 1);
    return luaL_optstring(lua, -1, "");
}

/* Takes one string off the list that req.hdrs_bin gives. Its length comes first: one byte if below
 * 240, to which further bytes add at 4, 11, 18... bits up, until one is below 128. */
static mhg_str take_string(lua_State *lua, mhg_str *list) {
    const unsigned char *bytes = (const unsigned char *)list->data;
    size_t len = 0, used = 0;
    bool more = true;
    for (unsigned shift = 0; more && used < list->len && shift < 32; shift += shift ? 7 : 4) {
        len += (size_t)bytes[used] << shift;
        more = bytes[used++] >= (shift ? 128 : 240);
    }
    if (more || len > list->len - used)
        luaL_error(lua, "req.hdrs_bin is malformed");
    mhg_str string = {list->data + used, len};
    *list = (mhg_str){string.data + len, list->len - used - len};
    return string;
}

/* An empty name ends the list. */
static size_t split_headers(lua_State *lua, mhg_str list, mhg_header *headers) {
    for (size_t count = 0;; count++) {
        headers[count].name = take_string(lua, &list);
        headers[count].value = take_string(lua, &list);
        if (!headers[count].name.len)
            return count;
    }
}

static bool body_is_whole(lua_State *lua) {
    /* wait-for-body does not wait for the end of an HTTP/2 stream that declares no content. */
    return fetch_number(lua, "internal_htx_has_eom") ||
           strcmp(fetch_with(lua, "req_fhdr", "content-length"), "0") == 0;
}

/* False once the client has left, but also when the buffer is full. */
static bool more_may_come(lua_State *lua) {
    lua_getfield(lua, TXN, "req");
    push_method(lua, lua_gettop(lua), "may_recv");
    lua_call(lua, 1, 1);
    bool may_come = lua_toboolean(lua, -1);
    lua_pop(lua, 2);
    return may_come;
}

/* Does not return: as in txn:done, the error is the action's result. There is nothing to judge and
 * nobody to answer, so HAProxy treats it as any other broken request. */
static void drop_abandoned_request(lua_State *lua) {
    lua_getglobal(lua, "act");
    lua_getfield(lua, -1, "INVALID");
    lua_error(lua);
}

/* wait-for-body gives up when the client leaves, or when only tune.maxrewrite is free, which is at
 * most half of the buffer. Lua is not told that setting, so in a buffer that is fairly full the two
 * look the same. */
static uint32_t explain_partial_body(lua_State *lua) {
    lua_Integer size = fetch_number(lua, "internal_htx_size");
    if (fetch_number(lua, "internal_htx_used") < size / 3) {
        if (!more_may_come(lua))
            drop_abandoned_request(lua);
        log_line(lua, MHG_LOG_ERROR,
                 TEXT("the body has not arrived: put `http-request wait-for-body` before the "
                      "action, without `at-least`"));
        return MHG_FAULT_INTERNAL;
    }
    log_line(lua, MHG_LOG_WARNING,
             TEXT("the request does not fit in the buffer, or its client has left: raise "
                  "tune.bufsize to admit larger ones"));
    return MHG_FAULT_TOO_LARGE;
}

/* A message's blocks are its request line, its headers, their end, its data, and its trailers. */
static bool has_mcp_trailer(lua_State *lua, size_t header_count) {
    lua_Integer blocks = fetch_number(lua, "internal_htx_nbblks");
    lua_Integer first = (lua_Integer)header_count + 2;
    /* Trailers take two blocks at least, their end included. */
    for (lua_Integer block = blocks - 2; block >= first; block--) {
        char position[24];
        snprintf(position, sizeof position, "%lld", (long long)block);
        if (strcmp(fetch_with(lua, "internal_htx_blk_type", position), "HTX_BLK_TLR") != 0)
            return false;
        fetch_with(lua, "internal_htx_blk_hdrname", position);
        if (mhg_is_mcp_header(text_at(lua, -1)))
            return true;
        lua_pop(lua, 2);
    }
    return false;
}

static mhg_result refuse_for(struct job *job, uint32_t fault) {
    mhg_check_fail(&job->check, job->guard, fault);
    return MHG_REFUSED;
}

mhg_result check_request(lua_State *lua, struct job *job) {
    mhg_request *request = &job->request;
    request->method = fetch_text(lua, "method");
    mhg_str list = fetch_text(lua, "req_hdrs_bin");
    /* Each header, and the end of the list, takes two bytes at least. */
    size_t capacity = list.len / 2 + 1, storage_len = mhg_guard_storage_len(job->guard, NULL);
    mhg_header *headers = thread_memory(lua, capacity * sizeof *headers + storage_len);
    request->headers = headers;
    request->header_count = split_headers(lua, list, headers);

    mhg_check *check = &job->check;
    mhg_result result =
        mhg_check_begin(check, job->guard, request, headers + capacity, storage_len);
    if (result != MHG_OK)
        return result;
    bool is_whole = body_is_whole(lua);
    mhg_str body = fetch_text(lua, "req_body");
    /* A part that is over the limit is refused for that, which no larger buffer would cure. */
    if (!is_whole && body.len <= mhg_guard_body_limit(job->guard))
        return refuse_for(job, explain_partial_body(lua));
    result = mhg_check_complete(check, &body, 1);
    /* The Lua API cannot drop a trailer. */
    if (result == MHG_PASS && has_mcp_trailer(lua, request->header_count))
        return refuse_for(job, MHG_FAULT_TRAILER);
    return result;
}
