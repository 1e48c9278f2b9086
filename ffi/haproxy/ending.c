/* Finds out whether the body that HAProxy shows is the whole of it, and whether trailers follow.
 *
 * The fetch req.body sees one buffer, and does not say when the request goes on beyond it. In
 * HTTP/1 without chunks, Content-Length settles that. For chunks, HTTP/2 and HTTP/3, no documented
 * fetch or Lua call tells the end of a message or shows a trailer. There, and only there, this file
 * uses four of the fetches that HAProxy keeps for its developers and may change. HAProxy does not
 * start without them, and any answer that is not expected refuses the request. */
#include "module.h"

#define HAS_END "internal_htx_has_eom"
#define BLOCK_COUNT "internal_htx_nbblks"
#define BLOCK_TYPE "internal_htx_blk_type"
#define BLOCK_NAME "internal_htx_blk_hdrname"

void require_ending_fetches(lua_State *lua) {
    static const char *const fetches[] = {HAS_END, BLOCK_COUNT, BLOCK_TYPE, BLOCK_NAME, NULL};
    int top = lua_gettop(lua);
    bool has_class = luaL_getmetatable(lua, "Fetches") == LUA_TTABLE &&
                     lua_getfield(lua, -1, "__index") == LUA_TTABLE;
    for (const char *const *fetch = fetches; *fetch; fetch++) {
        if (!has_class || lua_getfield(lua, top + 2, *fetch) != LUA_TFUNCTION)
            luaL_error(lua,
                       "mcp_guard: this HAProxy lacks the fetch %s, without which the end of a "
                       "chunked or HTTP/2 request cannot be told",
                       *fetch);
    }
    lua_settop(lua, top);
}

/* Booleans come as numbers or as booleans, by HAProxy's version and settings. */
static lua_Integer fetch_number(lua_State *lua, const char *fetch) {
    push_method(lua, FETCHES, fetch);
    lua_call(lua, 1, 1);
    int is_number = lua_isboolean(lua, -1);
    lua_Integer number = is_number ? lua_toboolean(lua, -1) : lua_tointegerx(lua, -1, &is_number);
    if (!is_number)
        luaL_error(lua, "the fetch %s gave no number", fetch);
    lua_pop(lua, 1);
    return number;
}

/* Leaves the string on the stack. */
static mhg_str fetch_of_block(lua_State *lua, const char *fetch, lua_Integer block) {
    push_method(lua, FETCHES, fetch);
    lua_pushfstring(lua, "%I", block);
    lua_call(lua, 2, 1);
    mhg_str text = text_at(lua, -1);
    if (!text.len)
        luaL_error(lua, "the fetch %s gave nothing", fetch);
    return text;
}

/* A message's blocks are its request line, its headers, their end, its data, its trailers and their
 * end. A block that was removed may stay among them, unused. */
static bool has_mcp_trailer(lua_State *lua) {
    int top = lua_gettop(lua);
    for (lua_Integer block = fetch_number(lua, BLOCK_COUNT) - 1; block > 0; block--) {
        lua_settop(lua, top);
        mhg_str type = fetch_of_block(lua, BLOCK_TYPE, block);
        if (equals(type, TEXT("HTX_BLK_DATA")) || equals(type, TEXT("HTX_BLK_EOH")))
            return false;
        if (equals(type, TEXT("HTX_BLK_EOT")) || equals(type, TEXT("HTX_BLK_UNUSED")))
            continue;
        if (!equals(type, TEXT("HTX_BLK_TLR")))
            break;
        if (mhg_is_mcp_header(fetch_of_block(lua, BLOCK_NAME, block)))
            return true;
    }
    return luaL_error(lua, "the fetch " BLOCK_TYPE " shows blocks in an unknown order");
}

/* HAProxy keeps names in lower case. */
static const mhg_header *find_header(const mhg_request *request, mhg_str name) {
    for (size_t i = 0; i < request->header_count; i++) {
        if (equals(request->headers[i].name, name))
            return &request->headers[i];
    }
    return NULL;
}

/* HAProxy has refused any Content-Length but a number. */
static uint64_t to_number(mhg_str digits) {
    uint64_t number = 0;
    for (size_t i = 0; i < digits.len; i++)
        number = number * 10 + (uint64_t)(digits.data[i] - '0');
    return number;
}

static bool is_http1(lua_State *lua) {
    push_kept_method(lua, FETCHES, "fc_http_major", HTTP_MAJOR);
    lua_call(lua, 1, 1);
    return lua_tointeger(lua, -1) == 1;
}

enum ending find_ending(lua_State *lua, const mhg_request *request, size_t body_len) {
    const mhg_header *length = find_header(request, TEXT("content-length"));
    uint64_t declared = length ? to_number(length->value) : 0;
    if (!find_header(request, TEXT("transfer-encoding")) && is_http1(lua))
        return body_len == declared ? FINISHED : UNFINISHED;
    /* wait-for-body does not wait for the end of an HTTP/2 stream that declares no content. */
    bool is_empty = length && declared == 0;
    if (!is_empty && fetch_number(lua, HAS_END) != 1)
        return UNFINISHED;
    return has_mcp_trailer(lua) ? FINISHED_WITH_MCP_TRAILER : FINISHED;
}
