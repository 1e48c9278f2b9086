/* Hands a request to the library, straight from Envoy's memory.
 *
 * Head and body are read together, once the body has ended. So what is checked is what goes on,
 * whatever earlier filters have done to either on the way, and nothing needs copying. */
#include "module.h"

static mhg_str method_among(const mhg_header *headers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (equals(headers[i].name, TEXT(":method")))
            return headers[i].value;
    return TEXT("");
}

struct chunks {
    mhg_str *items;
    size_t count;
};

/* Begins the check, and lists the body so far. */
static mhg_result begin(envoy_filter *filter, const mhg_guard *guard, mhg_check *check,
                        struct chunks *body) {
    size_t header_count = envoy_header_count(filter, ENVOY_REQUEST_HEADERS);
    size_t buffered = envoy_chunk_count(filter, ENVOY_BUFFERED_BODY);
    size_t fresh =
        envoy_received_is_buffered(filter) ? 0 : envoy_chunk_count(filter, ENVOY_RECEIVED_BODY);
    size_t storage_len = mhg_guard_storage_len(guard, NULL);

    body->count = buffered + fresh;
    mhg_header *headers =
        scratch(header_count * sizeof *headers + body->count * sizeof *body->items + storage_len);
    if (!headers)
        return MHG_ERROR_SYSTEM;
    body->items = (mhg_str *)(headers + header_count);
    void *storage = body->items + body->count;

    if (!envoy_headers(filter, ENVOY_REQUEST_HEADERS, headers) ||
        (buffered && !envoy_chunks(filter, ENVOY_BUFFERED_BODY, body->items)) ||
        (fresh && !envoy_chunks(filter, ENVOY_RECEIVED_BODY, body->items + buffered)))
        return MHG_ERROR_SYSTEM;
    mhg_request request = {method_among(headers, header_count), headers, header_count};
    return mhg_check_begin(check, guard, &request, storage, storage_len);
}

mhg_result check_request(envoy_filter *filter, const mhg_guard *guard, mhg_check *check) {
    struct chunks body;
    mhg_result result = begin(filter, guard, check, &body);
    return result == MHG_OK ? mhg_check_complete(check, body.items, body.count) : result;
}

mhg_result check_unfinished(envoy_filter *filter, const mhg_guard *guard, mhg_check *check) {
    struct chunks body;
    mhg_result result = begin(filter, guard, check, &body);
    for (size_t i = 0; result == MHG_OK && i < body.count; i++)
        result = mhg_check_feed(check, body.items[i]);
    return result;
}
