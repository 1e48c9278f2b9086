/* Reads HAProxy's configuration files at start-up, for what its Lua API does not tell.
 *
 * - A rule on a variable that is not set would never match. So HAProxy does not start if its
 *   configuration names one that the setting `variables` leaves out.
 * - HAProxy crashes if Lua runs in an http-after-response rule for a reply that Lua has made.
 * - With only one rule that runs a check, there are no earlier variables to look for, which
 *   saves each request two calls through Lua. */
#include "module.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

bool is_checked_once, has_lua_after_response;

struct findings {
    unsigned rules;      /* lines that plainly run a check */
    bool may_hide_rules; /* an action is named elsewhere, as in setenv, or a file was not read */
    char error[MHG_MAX_TEXT]; /* empty if there is none */
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static size_t name_len(const char *text) {
    size_t len = 0;
    while (isalnum((unsigned char)text[len]) || text[len] == '_')
        len++;
    return len;
}

static void find_variables(const struct registration *guard, const char *line, const char *file,
                           struct findings *findings) {
    const mhg_guard *current = mhg_source_acquire(guard->source);
    while ((line = strstr(line, VARIABLE_PREFIX))) {
        line += strlen(VARIABLE_PREFIX);
        mhg_str name = {line, name_len(line)};
        if (!mhg_guard_lists_variable(current, name))
            snprintf(findings->error, sizeof findings->error,
                     "%s uses " VARIABLE_PREFIX
                     "%.*s, which the setting variables of %s leaves out",
                     file, (int)name.len, name.data, guard->name);
    }
    mhg_guard_release(current);
}

static void find_rules(const struct registration *guard, const char *line,
                       struct findings *findings) {
    for (const char *word = line; (word = strstr(word, "lua.")); word++) {
        const char *name = word + strlen("lua.");
        if (!starts_with(name, guard->name) || name_len(name + strlen(guard->name)))
            continue;
        findings->rules++;
        findings->may_hide_rules |= !starts_with(line, "http-request");
    }
}

static void note_unread(const char *file, const char *cause, struct findings *findings) {
    findings->may_hide_rules = true;
    for (const struct registration *guard = registrations; guard; guard = guard->next) {
        if (guard->selects_variables)
            snprintf(findings->error, sizeof findings->error,
                     "the setting variables of %s cannot be compared with %s: %s", guard->name,
                     file, cause);
    }
}

static void read_file(const char *file, struct findings *findings) {
    struct stat status;
    /* A pipe has nothing left, now that HAProxy has read it. */
    if (stat(file, &status) == 0 && !S_ISREG(status.st_mode)) {
        note_unread(file, "it is no regular file", findings);
        return;
    }
    FILE *stream = fopen(file, "r");
    if (!stream) {
        note_unread(file, strerror(errno), findings);
        return;
    }
    char *text = NULL;
    size_t capacity = 0;
    while (getline(&text, &capacity, stream) >= 0) {
        const char *line = text + strspn(text, " \t");
        has_lua_after_response |= starts_with(line, "http-after-response") &&
                                  strstr(line, "lua.") && !strstr(line, VARIABLE_PREFIX "reason");
        for (const struct registration *guard = registrations; guard && *line != '#';
             guard = guard->next) {
            find_rules(guard, line, findings);
            if (guard->selects_variables)
                find_variables(guard, line, file, findings);
        }
    }
    if (!feof(stream))
        note_unread(file, strerror(errno), findings);
    free(text);
    fclose(stream);
}

int read_configuration(lua_State *lua) {
    struct findings findings = {0};
    const char *files = getenv("HAPROXY_CFGFILES");
    if (!files)
        note_unread("the configuration", "HAPROXY_CFGFILES is not set", &findings);
    while (files && *files) {
        size_t len = strcspn(files, ";");
        read_file(lua_pushlstring(lua, files, len), &findings);
        lua_pop(lua, 1);
        files += len + (files[len] == ';');
    }
    if (*findings.error)
        luaL_error(lua, "mcp_guard: %s", findings.error);
    if (has_lua_after_response)
        log_line(
            lua, MHG_LOG_ERROR,
            TEXT("an http-after-response rule calls Lua, so refusals are a bare 400: give it the "
                 "condition `unless { var(txn.mcp_reason) -m found }`"));
    is_checked_once = findings.rules == 1 && !findings.may_hide_rules;
    return 0;
}
