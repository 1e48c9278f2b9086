// mcp-header-guard checks that the headers of an MCP request tell the truth about its body.
//
// Once:          mhg_settings_init, mhg_settings_set, mhg_source_open, mhg_source_follow
// Each request:  mhg_source_acquire, mhg_guard_storage_len,
//                mhg_check_begin, mhg_check_feed, mhg_check_finish (or mhg_check_whole),
//                mhg_check_forwards ? mhg_check_edits : mhg_check_refusal and mhg_check_reply,
//                mhg_guard_release
//
// - Text is a pointer and a length, with no NUL at its end. The pointer of empty text, or of an
//   empty array, may be NULL.
// - An argument is only used during its call, unless the function says otherwise.
// - NULL, a short buffer or a call out of order returns a code. Any other pointer must be valid.
// - The library allocates nothing for a request, and takes no lock.
// - No input causes a panic. A bug that did would abort the process.
// - The freestanding build lacks mhg_source_*, mhg_guard_release and mhg_settings_set_json.

#ifndef MCP_HEADER_GUARD_H
#define MCP_HEADER_GUARD_H

// Generated from ffi/src by `cargo run -p c-header`. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this header. Before 1.0, each minor version may change the ABI.
#define MHG_VERSION_MAJOR 0

// See MHG_VERSION_MAJOR.
#define MHG_VERSION_MINOR 2

// See MHG_VERSION_MAJOR.
#define MHG_VERSION_PATCH 0

// The bytes of a buffer that holds any reply, message or log line of a check.
#define MHG_MAX_TEXT 4096

// The proxy skips the check. One that checks anyway gets MHG_MODE_ON.
#define MHG_MODE_OFF 0

// A refusal is only logged, and no header is edited.
#define MHG_MODE_REPORT 1

// Verdicts are enforced.
#define MHG_MODE_ON 2

// Requests are refused that should pass, or the catalog is out of date.
#define MHG_LOG_ERROR 1

// A tool's definition has a fault.
#define MHG_LOG_WARNING 2

// A catalog was loaded.
#define MHG_LOG_INFO 3

// The milliseconds between two looks at the tools file.
#define MHG_REFRESH_MS 500

// No type is declared, so the argument's own decides.
#define MHG_TYPE_ANY 0

// "type": "string"
#define MHG_TYPE_STRING 1

// "type": "integer"
#define MHG_TYPE_INTEGER 2

// "type": "boolean"
#define MHG_TYPE_BOOLEAN 3

// The proxy cannot hold the body (413).
#define MHG_FAULT_TOO_LARGE 1

// The proxy failed (500).
#define MHG_FAULT_INTERNAL 2

// The request has an Mcp-* trailer, which the proxy cannot drop (400).
#define MHG_FAULT_TRAILER 3

// The client waits for 100 Continue, which the proxy cannot send before the check (417).
#define MHG_FAULT_EXPECTATION 4

// The request is an upgrade, which the proxy cannot turn into a plain one (403).
#define MHG_FAULT_UPGRADE 5

// The length of an array that holds the verified headers, edits or variables of any request.
#define MHG_MAX_HEADERS 48

// A CORS preflight, or HEAD.
#define MHG_ERA_NONE 0

// A request of a revision before 2026-07-28.
#define MHG_ERA_LEGACY 1

// A request of one of the accepted versions.
#define MHG_ERA_MODERN 2

// Replace every line of this name, in any letter case, by one with this value.
#define MHG_EDIT_SET 1

// Remove every line of this name, in any letter case.
#define MHG_EDIT_REMOVE 2

// Settings and one catalog. It never changes, so threads share it without a lock.
typedef struct mhg_guard mhg_guard;

// Yields the guard for the latest good content of the `tools` file. Threads may share it.
//
// Sources that name the same path share one copy of the catalog and one thread, and a change of
// the file is logged once for all of them.
typedef struct mhg_source mhg_source;

// Borrowed text.
typedef struct {
    const char *data;
    size_t len;
} mhg_str;

// What a call returns. Errors are negative. Only MHG_PASS accepts a request.
typedef int32_t mhg_result;

// Settings, in your memory. They own nothing, and may be copied with `=`.
typedef struct {
    uint64_t opaque[2048];
} mhg_settings;

// Room for text that the library writes. You set `data` and `capacity`, and it sets `len`.
//
// Text that does not fit is cut, and the call returns MHG_ERROR_SHORT_BUFFER. A buffer named
// `error` is the exception: it may be NULL, and never changes the result.
typedef struct {
    char *data;
    size_t capacity;
    size_t len;
} mhg_buffer;

// How a source talks to your program. Either callback may be NULL.
//
// They run only inside the function that is given the host, or for mhg_source_follow on its
// thread. They must return (no longjmp), and neither close nor follow the source. Their text lasts
// for the call.
typedef struct {
    void *context;
    // Takes one of MHG_LOG_*, and a line without control characters.
    void (*log)(void *context, uint32_t level, mhg_str line);
    // Is asked about each annotated header whenever a catalog loads. If your proxy would drop it,
    // return the cure as static text, which is logged with the tool. Or else return empty text.
    mhg_str (*cure_for_header)(void *context, mhg_str header);
} mhg_host;

// One header line.
typedef struct {
    // Its `data` is never NULL.
    mhg_str name;
    mhg_str value;
} mhg_header;

// The head of a request, as received: every header line, repeats included, in order.
typedef struct {
    // The HTTP method.
    mhg_str method;
    const mhg_header *headers;
    size_t header_count;
} mhg_request;

// The keys that lead from `arguments` to a property.
typedef struct {
    const mhg_str *keys;
    size_t key_count;
} mhg_path;

// One x-mcp-header annotation.
typedef struct {
    // What follows "Mcp-Param-".
    mhg_str token;
    mhg_path path;
    // One of MHG_TYPE_*.
    uint32_t type;
} mhg_annotation;

// What the guard needs to know of one tool.
typedef struct {
    mhg_str name;
    const mhg_annotation *annotations;
    size_t annotation_count;
    // The properties that look like a key on an annotated path (`Key` beside `key`) but are
    // declared in their own right. Any other look-alike is refused.
    const mhg_path *twins;
    size_t twin_count;
    // Refuses every call to the tool.
    bool blocked;
    // readOnlyHint is true.
    bool read_only;
    // destructiveHint is false.
    bool additive;
} mhg_tool;

// The state of one request, in your memory. One thread at a time may use it.
//
// It borrows the guard, the storage, the array of headers and their text. These must stay as they
// are while the check, or any text got from it, is used. It owns nothing: to abandon it, stop using
// it. Then its memory and the storage can serve the next request. A zeroed check counts as not begun.
typedef struct {
    uint64_t opaque[512];
} mhg_check;

// A request that passed. Where it lacks a value, `data` is NULL.
typedef struct {
    // One of MHG_ERA_*.
    uint32_t era;
    // For a legacy request, this is only a claim.
    mhg_str version;
    // The verified Mcp-Method.
    mhg_str method;
    // The verified Mcp-Name.
    mhg_str name;
} mhg_pass;

// A change to make to a request's headers before rules or the server see them.
typedef struct {
    // One of MHG_EDIT_*.
    uint32_t action;
    mhg_str name;
    mhg_str value;
} mhg_edit;

// Why a request was refused.
typedef struct {
    // The HTTP status.
    uint16_t status;
    // The JSON-RPC error code.
    int32_t code;
    // A stable name for logs and metrics. Static.
    mhg_str reason;
    // What a person can do about it. Static.
    mhg_str advice;
    // The value of the Allow header that a 405 must have, or else empty. Static.
    mhg_str allow;
    // The name of the header or key at fault, or empty. It is never a value.
    mhg_str subject;
    // Where in the body the JSON broke, or -1.
    int64_t offset;
} mhg_refusal;

// Done. For a check: go on.
#define MHG_OK 0

// The request passed.
#define MHG_PASS 1

// The request is refused. Each later feed or finish repeats this.
#define MHG_REFUSED 2

// Feed the same body once more, then finish. This happens at most once.
#define MHG_FEED_AGAIN 3

// There is no such variable, or the index is past the last.
#define MHG_ABSENT 4

// A pointer is NULL.
#define MHG_ERROR_NULL -1

// A buffer, an array or the storage is too short.
#define MHG_ERROR_SHORT_BUFFER -2

// The call is out of order.
#define MHG_ERROR_ORDER -3

// A setting's name or value is wrong.
#define MHG_ERROR_SETTING -4

// The tools cannot be loaded.
#define MHG_ERROR_CATALOG -5

// A number is none of the constants that it must be.
#define MHG_ERROR_ARGUMENT -6

// The operating system failed.
#define MHG_ERROR_SYSTEM -7

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.2.0". The text is static.
mhg_str mhg_version(void);

// Words for a result code. The text is static.
mhg_str mhg_result_text(mhg_result result);

// Sets each setting to its default. The mode is MHG_MODE_ON.
mhg_result mhg_settings_init(mhg_settings *settings);

// Sets one setting from text; docs/settings.md lists them. On MHG_ERROR_SETTING, the settings are
// as they were and `error` names the cause.
mhg_result mhg_settings_set(mhg_settings *settings, mhg_str name, mhg_str value, mhg_buffer *error);

// One of MHG_MODE_*. It is MHG_MODE_ON for NULL.
uint32_t mhg_settings_mode(const mhg_settings *settings);

// Sets each member of a JSON object as mhg_settings_set does, all or none. A value is a string, a
// number, true (on), false (off) or a list of these. Blank text sets nothing.
mhg_result mhg_settings_set_json(mhg_settings *settings, mhg_str json, mhg_buffer *error);

// Copies the settings, and loads their `tools` file if there is one. It starts no thread. If the
// file is missing or broken, the result is MHG_ERROR_CATALOG and `error` names the cause.
// `*source` is NULL after any failure. `host` may be NULL.
mhg_result mhg_source_open(const mhg_settings *settings,
                           const mhg_host *host,
                           mhg_source **source,
                           mhg_buffer *error);

// Starts a thread that looks at the file every MHG_REFRESH_MS, unless this process has one. A
// broken or missing file leaves the last good catalog, and is logged once. Threads do not survive
// fork(), so call it afterwards.
//
// `host` is copied: its callbacks must be able to run on that thread, and its context must last
// until the source is closed. If it is NULL, the log lines wait for mhg_source_news.
mhg_result mhg_source_follow(const mhg_source *source, const mhg_host *host);

// Logs, on your thread, what has happened to the file since the last call. It neither reads nor
// waits, so an event loop can call it from a timer.
mhg_result mhg_source_news(const mhg_source *source, const mhg_host *host);

// Takes one look at the file and logs, for a program that can have no thread of ours. An unchanged
// file costs one stat(), but a large new one takes a second or so to load.
mhg_result mhg_source_refresh(const mhg_source *source, const mhg_host *host);

// Like mhg_source_refresh, for a worker that was forked long after mhg_source_open, before it
// serves. The catalog that it inherits may be older than the last good one. So if the file is
// broken, every tool call is refused until it is repaired.
mhg_result mhg_source_catch_up(const mhg_source *source, const mhg_host *host);

// Frees the source, which may be NULL. Its guards last until released. The file's thread ends
// with its last source.
void mhg_source_close(mhg_source *source);

// The current guard, or NULL for NULL. Release it once, when its checks are no longer used.
const mhg_guard *mhg_source_acquire(const mhg_source *source);

// Gives back an acquired guard, on any thread. It does nothing for NULL or a static guard.
void mhg_guard_release(const mhg_guard *guard);

// One of MHG_MODE_*. It is MHG_MODE_ON for NULL.
uint32_t mhg_guard_mode(const mhg_guard *guard);

// The most bytes that a body may have, or 0 for NULL.
uint64_t mhg_guard_body_limit(const mhg_guard *guard);

// The bytes of storage that a check of this request needs, or of any request if `request` is
// NULL. It is 0 if `guard` is NULL.
size_t mhg_guard_storage_len(const mhg_guard *guard, const mhg_request *request);

// Sets `*len` to the bytes of memory that mhg_guard_init needs for these tools. Only that
// function says what is wrong with a tool.
mhg_result mhg_guard_memory_len(const mhg_tool *tools, size_t tool_count, size_t *len);

// Builds a guard in `memory`, which may have any alignment and must stay as it is while the guard
// is used. Settings and tools are copied; `tools` and `mirror` must be unset. If `tools` is NULL,
// there is no catalog. There is nothing to release.
//
// `*guard` is NULL after any failure, and `error` names a tool that is at fault.
mhg_result mhg_guard_init(const mhg_settings *settings,
                          const mhg_tool *tools,
                          size_t tool_count,
                          void *memory,
                          size_t memory_len,
                          const mhg_guard **guard,
                          mhg_buffer *error);

// Starts to check a request whose body comes in chunks. The result is MHG_OK, or MHG_REFUSED if
// the body need not be read.
//
// Neither `check` nor `storage` need be initialized. The storage may have any alignment, and
// mhg_guard_storage_len gives its length.
mhg_result mhg_check_begin(mhg_check *check,
                           const mhg_guard *guard,
                           const mhg_request *request,
                           void *storage,
                           size_t storage_len);

// Takes the next part of the body, of any size. The result is MHG_OK or MHG_REFUSED. After an
// error, such as a chunk that follows a pass, the request counts as refused.
mhg_result mhg_check_feed(mhg_check *check, mhg_str chunk);

// Ends the body. The result is MHG_PASS, MHG_REFUSED or MHG_FEED_AGAIN.
mhg_result mhg_check_finish(mhg_check *check);

// Feeds the whole body, held in chunks, and finishes, twice if need be. Call it right after
// mhg_check_begin or MHG_FEED_AGAIN. The result is MHG_PASS or MHG_REFUSED.
mhg_result mhg_check_complete(mhg_check *check, const mhg_str *chunks, size_t chunk_count);

// Begins, feeds and finishes in one call. The result is MHG_PASS or MHG_REFUSED.
mhg_result mhg_check_whole(mhg_check *check,
                           const mhg_guard *guard,
                           const mhg_request *request,
                           mhg_str body,
                           void *storage,
                           size_t storage_len);

// Makes the headers that go with a body, for a client, or a gateway that has changed it. After
// MHG_PASS, mhg_check_edits lists them, in report mode too. MHG_REFUSED means that no headers
// would make the body pass. The storage must suit any request.
mhg_result mhg_check_headers_for(mhg_check *check,
                                 const mhg_guard *guard,
                                 mhg_str body,
                                 void *storage,
                                 size_t storage_len);

// Refuses a request for a cause that only the proxy knows, one of MHG_FAULT_*, so that it gets the
// usual reply, log line and variables. The check may be in any state, or not initialized. The
// result is MHG_REFUSED.
mhg_result mhg_check_fail(mhg_check *check, const mhg_guard *guard, uint32_t fault);

// Whether a trailer of this name must be dropped, since it comes after the check.
bool mhg_is_mcp_header(mhg_str name);

// Whether the request goes upstream: it passed, or was refused in report mode.
bool mhg_check_forwards(const mhg_check *check);

// Describes the request, after MHG_PASS.
mhg_result mhg_check_pass(const mhg_check *check, mhg_pass *pass);

// Lists the verified headers with their canonical values. A refused request has none.
mhg_result mhg_check_verified(const mhg_check *check,
                              mhg_header *headers,
                              size_t capacity,
                              size_t *count);

// Lists the edits to make before forwarding. There are none after a refusal, or in report mode.
// Their text may point into the request's headers, so copy it first if editing frees those.
mhg_result mhg_check_edits(const mhg_check *check, mhg_edit *edits, size_t capacity, size_t *count);

// Describes the refusal, after MHG_REFUSED.
mhg_result mhg_check_refusal(const mhg_check *check, mhg_refusal *refusal);

// Writes the JSON-RPC error to send as application/json, after MHG_REFUSED.
mhg_result mhg_check_reply(const mhg_check *check, mhg_buffer *reply);

// Writes the reply's message in printable ASCII, after MHG_REFUSED. It quotes the request's
// values, which may be secret.
mhg_result mhg_check_message(const mhg_check *check, mhg_buffer *message);

// Writes a line for a log in printable ASCII, after MHG_REFUSED. It holds none of the request's
// values unless log_values is on.
mhg_result mhg_check_log_line(const mhg_check *check, mhg_buffer *line);

// Lists every reason's name, for counters: MHG_OK for index 0, 1 and so on, then MHG_ABSENT. The
// text is static.
mhg_result mhg_reason_at(size_t index, mhg_str *name);

// Gets a variable of a finished check, or MHG_ABSENT if it is not set. docs/policy.md lists them.
mhg_result mhg_check_variable(const mhg_check *check, mhg_str name, mhg_str *value);

// Lists the variables that are set: after a pass, those that the setting `variables` selects.
// Each name starts with `prefix`, and is written to `names` unless it is static.
mhg_result mhg_check_variables(const mhg_check *check,
                               mhg_str prefix,
                               mhg_header *variables,
                               size_t capacity,
                               size_t *count,
                               mhg_buffer *names);

// Whether mhg_check_variables lists the variable of this name whenever it is set.
bool mhg_guard_lists_variable(const mhg_guard *guard, mhg_str name);

// Lists the name of every variable but param_*: MHG_OK for index 0, 1 and so on, then MHG_ABSENT.
// The text is static.
mhg_result mhg_variable_at(size_t index, mhg_str *name);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MCP_HEADER_GUARD_H */
