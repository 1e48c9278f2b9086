/* Hands a request to the library, straight from Envoy's memory.
 *
 * The verdict is on head and body as they are once the body has ended. So what is checked is what
 * goes on, whatever earlier filters have done to either on the way, and nothing needs copying. */
#include "module.h"

/* The request so far, and the storage for its check. */
struct parts {
    mhg_request head;
    mhg_str *chunks;
    size_t chunk_count;
    void *storage;
    size_t storage_len;
};

static mhg_str method_among(const mhg_header *headers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (equals(headers[i].name, TEXT(":method")))
            return headers[i].value;
    return TEXT("");
}

static bool gather(envoy_filter *filter, const mhg_guard *guard, struct parts *parts) {
    size_t header_count = envoy_header_count(filter, ENVOY_REQUEST_HEADERS);
    size_t buffered = envoy_chunk_count(filter, ENVOY_BUFFERED_BODY);
    size_t fresh =
        envoy_received_is_buffered(filter) ? 0 : envoy_chunk_count(filter, ENVOY_RECEIVED_BODY);
    parts->chunk_count = buffered + fresh;
    parts->storage_len = mhg_guard_storage_len(guard, NULL);

    mhg_header *headers = scratch(header_count * sizeof *headers +
                                  parts->chunk_count * sizeof *parts->chunks + parts->storage_len);
    if (!headers || !envoy_headers(filter, ENVOY_REQUEST_HEADERS, headers))
        return false;
    parts->head = (mhg_request){method_among(headers, header_count), headers, header_count};
    parts->chunks = (mhg_str *)(headers + header_count);
    parts->storage = parts->chunks + parts->chunk_count;
    return (!buffered || envoy_chunks(filter, ENVOY_BUFFERED_BODY, parts->chunks)) &&
           (!fresh || envoy_chunks(filter, ENVOY_RECEIVED_BODY, parts->chunks + buffered));
}

static mhg_result begin(mhg_check *check, const mhg_guard *guard, const struct parts *parts) {
    return mhg_check_begin(check, guard, &parts->head, parts->storage, parts->storage_len);
}

mhg_result check_request(envoy_filter *filter, const mhg_guard *guard, mhg_check *check) {
    struct parts parts;
    if (!gather(filter, guard, &parts))
        return MHG_ERROR_SYSTEM;
    if (parts.chunk_count == 1)
        return mhg_check_whole(check, guard, &parts.head, parts.chunks[0], parts.storage,
                               parts.storage_len);
    mhg_result result = begin(check, guard, &parts);
    return result == MHG_OK ? mhg_check_complete(check, parts.chunks, parts.chunk_count) : result;
}

mhg_result check_unfinished(envoy_filter *filter, const mhg_guard *guard, mhg_check *check) {
    struct parts parts;
    if (!gather(filter, guard, &parts))
        return MHG_ERROR_SYSTEM;
    mhg_result result = begin(check, guard, &parts);
    for (size_t i = 0; result == MHG_OK && i < parts.chunk_count; i++)
        result = mhg_check_feed(check, parts.chunks[i]);
    return result;
}
