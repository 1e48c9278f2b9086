/* What the C tests share. Buffers are on the heap at their exact size, so ASan sees any overrun. */

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mcp_header_guard.h>

#define EXPECT(condition)                                                                          \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition), abort()))

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEXT(literal)                                                                              \
    { literal, sizeof(literal) - 1 }
#define HEADER(name, value)                                                                        \
    { TEXT(name), TEXT(value) }

#define VERSION "2026-07-28"
#define JSON HEADER("Content-Type", "application/json")
#define MODERN JSON, HEADER("MCP-Protocol-Version", VERSION), HEADER("Mcp-Method", "tools/call")
#define CALL(tool, arguments)                                                                      \
    "{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"tools/call\",\"params\":{\"name\":\"" tool         \
    "\",\"arguments\":{" arguments "},"                                                            \
    "\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"" VERSION "\"}}}"
#define POST(headers) ((mhg_request){TEXT("POST"), headers, COUNT(headers)})

/* A check with its storage. */
typedef struct {
    mhg_check *check;
    void *storage;
    size_t storage_len;
} trial;

mhg_str str(const char *text);
bool is(mhg_str text, const char *expected);
bool holds(mhg_buffer buffer, const char *part);
mhg_buffer new_buffer(size_t capacity);

/* Default settings, but for one if `name` is not NULL. */
mhg_settings settings_with(const char *name, const char *value);

/* A static guard, valid until the next call, with the tools `query` (Region, Shard, Dry-Run),
 * `awkward` (A-B, A_B, tenant_id), `twins` and `blocked`. */
const mhg_guard *guard_with(const char *name, const char *value);

trial new_trial(const mhg_guard *guard, const mhg_request *request);
mhg_result whole(trial *run, const mhg_guard *guard, mhg_request request, const char *body);
void end_trial(trial run);

/* A variable's value; its `data` is NULL if it is not set. */
mhg_str variable(const mhg_check *check, const char *name);

void test_checks(void);
void test_misuse(void);
void test_settings(void);
void test_sources(void);

#endif
