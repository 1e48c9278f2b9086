/* Holds a request back until its body is whole, and checks it.
 *
 * The body is scanned once it has ended, where it lies in Envoy's buffer. So what is checked is
 * what goes on, whatever earlier filters have done to that buffer on the way. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

/* How often a request may be checked, should verdicts keep sending it to other routes. */
#define MAX_CHECKS 4

static mhg_str copy_to(char **place, mhg_str text) {
    mhg_str copy = {*place, text.len};
    if (text.len)
        memcpy(*place, text.data, text.len);
    *place += text.len;
    return copy;
}

/* Envoy's own strings do not outlast a hook or an edit. Returns one allocation, or NULL. */
static mhg_header *copy_headers(envoy_filter *filter, envoy_header_type type, size_t count) {
    mhg_header *borrowed = malloc(count * sizeof *borrowed), *copies = NULL;
    if (borrowed && envoy_headers(filter, type, borrowed)) {
        size_t size = count * sizeof *copies;
        for (size_t i = 0; i < count; i++)
            size += borrowed[i].name.len + borrowed[i].value.len;
        copies = malloc(size);
    }
    if (copies) {
        char *place = (char *)(copies + count);
        for (size_t i = 0; i < count; i++) {
            copies[i].name = copy_to(&place, borrowed[i].name);
            copies[i].value = copy_to(&place, borrowed[i].value);
        }
    }
    free(borrowed);
    return copies;
}

static mhg_str method_among(const mhg_header *headers, size_t count) {
    const mhg_str name = TEXT(":method");
    for (size_t i = 0; i < count; i++)
        if (headers[i].name.len == name.len && !memcmp(headers[i].name.data, name.data, name.len))
            return headers[i].value;
    return TEXT("");
}

static mhg_result begin_check(envoy_filter *filter, struct stream *stream) {
    size_t count = envoy_header_count(filter, ENVOY_REQUEST_HEADERS);
    stream->headers = copy_headers(filter, ENVOY_REQUEST_HEADERS, count);
    if (!stream->headers)
        return MHG_ERROR_SYSTEM;
    mhg_request request = {method_among(stream->headers, count), stream->headers, count};
    size_t storage_len = mhg_guard_storage_len(stream->guard, &request);
    stream->storage = malloc(storage_len);
    return mhg_check_begin(&stream->check, stream->guard, &request, stream->storage, storage_len);
}

/* Whether some of the body is not in the buffer yet. */
static bool has_fresh_body(envoy_filter *filter) {
    return !envoy_received_is_buffered(filter);
}

static uint64_t body_len(envoy_filter *filter) {
    return envoy_body_len(filter, ENVOY_BUFFERED_BODY) +
           (has_fresh_body(filter) ? envoy_body_len(filter, ENVOY_RECEIVED_BODY) : 0);
}

static bool drop_mcp_trailers(envoy_filter *filter) {
    size_t count = envoy_header_count(filter, ENVOY_REQUEST_TRAILERS);
    if (!count)
        return true;
    mhg_header *trailers = copy_headers(filter, ENVOY_REQUEST_TRAILERS, count);
    bool dropped = trailers != NULL;
    for (size_t i = 0; dropped && i < count; i++)
        if (mhg_is_mcp_header(trailers[i].name))
            dropped = envoy_set_header(filter, ENVOY_REQUEST_TRAILERS, trailers[i].name,
                                       (mhg_str){NULL, 0});
    free(trailers);
    return dropped;
}

static mhg_result finish_check(envoy_filter *filter, struct stream *stream) {
    if (mhg_guard_mode(stream->guard) == MHG_MODE_ON && !drop_mcp_trailers(filter))
        return MHG_ERROR_SYSTEM;
    size_t buffered = envoy_chunk_count(filter, ENVOY_BUFFERED_BODY);
    size_t fresh = has_fresh_body(filter) ? envoy_chunk_count(filter, ENVOY_RECEIVED_BODY) : 0;
    /* Envoy takes no capacity, and has no bound on the number of chunks. */
    mhg_str *chunks = malloc((buffered + fresh + 1) * sizeof *chunks);
    mhg_result result = MHG_ERROR_SYSTEM;
    if (chunks && (!buffered || envoy_chunks(filter, ENVOY_BUFFERED_BODY, chunks)) &&
        (!fresh || envoy_chunks(filter, ENVOY_RECEIVED_BODY, chunks + buffered)))
        result = mhg_check_complete(&stream->check, chunks, buffered + fresh);
    free(chunks);
    return result;
}

static void release(struct stream *stream) {
    mhg_guard_release(stream->guard);
    free(stream->headers);
    free(stream->storage);
    stream->guard = NULL;
    stream->headers = stream->storage = NULL;
}

/* Takes the request as far as it can go for now. Verified values may lead it to a route with other
 * settings, which must then check it too. */
static envoy_status advance(envoy_filter *filter, struct stream *stream, bool ended) {
    for (;;) {
        mhg_result result = MHG_OK;
        if (!stream->guard) {
            const mhg_source *source = source_for(filter, stream->config);
            if (source == stream->source)
                return ENVOY_CONTINUE;
            stream->source = source;
            stream->guard = mhg_source_acquire(source);
            if (mhg_guard_mode(stream->guard) == MHG_MODE_OFF) {
                release(stream);
                return ENVOY_CONTINUE;
            }
            result = ++stream->checks > MAX_CHECKS ? MHG_ERROR_SYSTEM : begin_check(filter, stream);
        }
        if (result == MHG_OK) {
            /* A body that is over the limit is refused on what has come so far. */
            if (!ended && body_len(filter) <= mhg_guard_body_limit(stream->guard))
                return ENVOY_STOP;
            result = finish_check(filter, stream);
        }
        envoy_status status = carry_out_verdict(filter, stream, result);
        release(stream);
        if (status == ENVOY_STOP || stream->checks > MAX_CHECKS)
            return status;
    }
}

ENVOY_EXPORT const void *ENVOY_HOOK(new)(const struct filter_config *config, envoy_filter *filter) {
    (void)filter;
    struct stream *stream = malloc(sizeof *stream);
    if (stream) {
        memset(stream, 0, offsetof(struct stream, check));
        stream->config = config;
    }
    return stream;
}

ENVOY_EXPORT void ENVOY_HOOK(destroy)(struct stream *stream) {
    release(stream);
    free(stream);
}

ENVOY_EXPORT envoy_status ENVOY_HOOK(request_headers)(envoy_filter *filter, struct stream *stream,
                                                      bool ended) {
    return stream->status = advance(filter, stream, ended);
}

ENVOY_EXPORT envoy_status ENVOY_HOOK(request_body)(envoy_filter *filter, struct stream *stream,
                                                   bool ended) {
    if (!stream->guard)
        return stream->status;
    /* Past its own limit, where 0 is none, Envoy would answer 413 itself. */
    uint64_t len = body_len(filter), buffer_limit = envoy_buffer_limit(filter);
    if (buffer_limit && buffer_limit < len)
        envoy_set_buffer_limit(filter, len);
    return stream->status = advance(filter, stream, ended);
}

/* Where there are trailers, the body hook is never told of the end. */
ENVOY_EXPORT envoy_status ENVOY_HOOK(request_trailers)(envoy_filter *filter,
                                                       struct stream *stream) {
    return stream->guard ? advance(filter, stream, true) : stream->status;
}
