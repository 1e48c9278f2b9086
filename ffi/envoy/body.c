/* Waits for a body: tells whether it can end, and holds it in at most twice its size. */
#include "module.h"

#include <strings.h>

/* A body of this size comes right behind its head. */
#define SHORT_BODY (16 * 1024)

/* Envoy buffers a chunk by taking over the whole slice of memory that it lies in, which has 4 to
 * 16 KiB however few bytes have come. Chunks of this size fill their slices well enough. */
#define DENSE_CHUNK (12 * 1024)

/* Envoy has refused a Content-Length that is not a 64-bit number. */
static uint64_t declared_len(mhg_str digits) {
    uint64_t len = 0;
    for (size_t i = 0; i < digits.len && digits.data[i] >= '0' && digits.data[i] <= '9'; i++)
        len = len * 10 + (digits.data[i] - '0');
    return len;
}

static bool is_100_continue(mhg_str value) {
    const mhg_str wanted = TEXT("100-continue");
    return value.len == wanted.len && !strncasecmp(value.data, wanted.data, wanted.len);
}

/* Envoy lowers the case of names. It removes Expect where it has sent the 100 itself, and Upgrade
 * from a request that it would not tunnel. */
enum body_state foresee_body(envoy_filter *filter, const mhg_guard *guard) {
    size_t count = envoy_header_count(filter, ENVOY_REQUEST_HEADERS);
    mhg_header *headers = scratch(count * sizeof *headers);
    enum body_state state = BODY_MAY_BE_LONG;
    if (!headers || !envoy_headers(filter, ENVOY_REQUEST_HEADERS, headers))
        return state;
    for (size_t i = 0; i < count; i++) {
        mhg_str name = headers[i].name, value = headers[i].value;
        if (equals(name, TEXT("upgrade")))
            return BODY_IS_TUNNEL;
        /* While an earlier filter held the request, the client may have stopped waiting. */
        if (equals(name, TEXT("expect")) && is_100_continue(value) &&
            !envoy_body_len(filter, ENVOY_BUFFERED_BODY))
            return BODY_AWAITS_CONTINUE;
        if (equals(name, TEXT("content-length"))) {
            uint64_t len = declared_len(value);
            if (len > mhg_guard_body_limit(guard))
                state = BODY_OVER_LIMIT;
            else if (len <= SHORT_BODY)
                state = BODY_IS_SHORT;
        }
    }
    return state;
}

/* Copying fills the buffer's last slice before it begins another. */
static void copy_sparse_chunks(envoy_filter *filter, size_t len) {
    size_t count = envoy_chunk_count(filter, ENVOY_RECEIVED_BODY);
    if (len >= count * DENSE_CHUNK)
        return;
    mhg_str *chunks = scratch(count * sizeof *chunks);
    if (!chunks || !envoy_chunks(filter, ENVOY_RECEIVED_BODY, chunks))
        return;
    for (size_t i = 0; i < count; i++)
        envoy_append_body(filter, ENVOY_BUFFERED_BODY, chunks[i]);
    envoy_drain_body(filter, ENVOY_RECEIVED_BODY, len);
}

uint64_t hold_body(envoy_filter *filter) {
    uint64_t buffered = envoy_body_len(filter, ENVOY_BUFFERED_BODY);
    uint64_t fresh = envoy_body_len(filter, ENVOY_RECEIVED_BODY);
    if (!fresh || (buffered && envoy_received_is_buffered(filter)))
        return buffered;
    /* Past its own limit, where 0 is none, Envoy would answer 413 itself. */
    uint64_t buffer_limit = envoy_buffer_limit(filter);
    if (buffer_limit && buffer_limit < buffered + fresh)
        envoy_set_buffer_limit(filter, buffered + fresh);
    if (buffered)
        copy_sparse_chunks(filter, fresh);
    return buffered + fresh;
}
