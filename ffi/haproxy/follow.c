/* Follows the tools files on the library's own thread, so that no request waits for a load.
 *
 * HAProxy forbids new threads by the time it runs a Lua task, and may fork after it has run Lua's
 * init functions, which no thread survives. So the thread starts in an init function, and again in
 * the child of a fork. Only HAProxy's threads may call Lua, so a task fetches its log lines. */
#include "module.h"

#include <pthread.h>
#include <stdatomic.h>

/* From then on, a fork only runs another program, such as an external check. */
static atomic_bool is_serving;

/* The task reports a failure. */
static void start_threads(void) {
    for (const struct registration *each = registrations; each && !is_serving; each = each->next)
        mhg_source_follow(each->source, NULL);
}

static int start(lua_State *lua) {
    if (pthread_atfork(NULL, NULL, start_threads) != 0)
        luaL_error(lua, "mcp_guard: out of memory");
    start_threads();
    return 0;
}

static int confirm_start(lua_State *lua) {
    is_serving = true;
    for (const struct registration *each = registrations; each; each = each->next) {
        if (mhg_source_follow(each->source, NULL) != MHG_OK)
            log_line(lua, MHG_LOG_ERROR,
                     TEXT("no thread could be started, so a change to the tools file will only "
                          "be seen after a reload"));
    }
    return 0;
}

static int log_news(lua_State *lua) {
    const mhg_host host = {.context = lua, .log = log_line};
    for (const struct registration *each = registrations; each; each = each->next)
        mhg_source_news(each->source, &host);
    return 0;
}

void follow_tools_files(lua_State *lua) {
    static const char hooks[] = "local start, confirm_start, log_news, interval = ...\n"
                                "core.register_init(start)\n"
                                "core.register_task(function()\n"
                                "  confirm_start()\n"
                                "  while true do core.msleep(interval) log_news() end\n"
                                "end)";
    if (luaL_loadstring(lua, hooks) != LUA_OK)
        lua_error(lua);
    lua_pushcfunction(lua, start);
    lua_pushcfunction(lua, confirm_start);
    lua_pushcfunction(lua, log_news);
    lua_pushinteger(lua, MHG_REFRESH_MS);
    lua_call(lua, 4, 0);
}
