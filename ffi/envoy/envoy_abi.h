/* The part of Envoy's dynamic module ABI that this module uses. Its source of truth is
 * source/extensions/dynamic_modules/abi/abi.h in Envoy's repository. Envoy 1.39 must have every
 * function named here, or it would not load the module.
 *
 * Envoy's buffers are a pointer and a length, and its headers and key-value pairs are two buffers.
 * So mhg_str and mhg_header stand in for them, and nothing needs converting. */
#ifndef MCP_GUARD_ENVOY_ABI_H
#define MCP_GUARD_ENVOY_ABI_H

#include <mcp_header_guard.h>

#define ENVOY_ABI_VERSION "v0.2.0"

/* Envoy's own objects for a configured filter, and for that filter on one request. */
typedef struct envoy_config envoy_config;
typedef struct envoy_filter envoy_filter;

typedef enum { ENVOY_REQUEST_HEADERS = 0, ENVOY_REQUEST_TRAILERS = 1 } envoy_header_type;
typedef enum { ENVOY_RECEIVED_BODY = 0, ENVOY_BUFFERED_BODY = 1 } envoy_body_type;
typedef enum { ENVOY_LOG_INFO = 2, ENVOY_LOG_WARN = 3, ENVOY_LOG_ERROR = 4 } envoy_log_level;
typedef enum { ENVOY_METRICS_SUCCESS = 0 } envoy_metrics_result;
typedef enum { ENVOY_DYNAMIC_METADATA = 0 } envoy_metadata_source;
typedef enum { ENVOY_REQUEST_PROTOCOL = 10 } envoy_attribute_id;

/* What every request and response hook returns. */
typedef enum {
    ENVOY_CONTINUE = 0,
    ENVOY_STOP = 1,    /* From a body hook, this also buffers. */
    ENVOY_DISCARD = 3, /* Only for a body hook: stops without buffering. */
} envoy_status;

/* Envoy finds these functions by name. */
#define ENVOY_EXPORT __attribute__((visibility("default")))
#define ENVOY_HOOK(name) envoy_dynamic_module_on_http_filter_##name

/* Envoy's functions, under shorter names. */
#define ENVOY_CALLBACK(name) __asm__("envoy_dynamic_module_callback_" #name)

void envoy_log(envoy_log_level level, mhg_str message) ENVOY_CALLBACK(log);

bool envoy_attribute(envoy_filter *filter, envoy_attribute_id id, mhg_str *value)
    ENVOY_CALLBACK(http_filter_get_attribute_string);

const void *envoy_route_config(envoy_filter *filter) ENVOY_CALLBACK(get_most_specific_route_config);
void envoy_clear_route_cache(envoy_filter *filter) ENVOY_CALLBACK(http_clear_route_cache);

/* Envoy's strings last until the hook returns, or until what holds them is changed. Functions that
 * fill an array take no capacity: ask for the count first. */
size_t envoy_header_count(envoy_filter *filter, envoy_header_type type)
    ENVOY_CALLBACK(http_get_headers_size);
bool envoy_headers(envoy_filter *filter, envoy_header_type type, mhg_header *headers)
    ENVOY_CALLBACK(http_get_headers);
/* Replaces every header of the name. A value whose data is NULL removes them. */
bool envoy_set_header(envoy_filter *filter, envoy_header_type type, mhg_str name, mhg_str value)
    ENVOY_CALLBACK(http_set_header);

size_t envoy_body_len(envoy_filter *filter, envoy_body_type type)
    ENVOY_CALLBACK(http_get_body_size);
size_t envoy_chunk_count(envoy_filter *filter, envoy_body_type type)
    ENVOY_CALLBACK(http_get_body_chunks_size);
bool envoy_chunks(envoy_filter *filter, envoy_body_type type, mhg_str *chunks)
    ENVOY_CALLBACK(http_get_body_chunks);
bool envoy_append_body(envoy_filter *filter, envoy_body_type type, mhg_str bytes)
    ENVOY_CALLBACK(http_append_body);
bool envoy_drain_body(envoy_filter *filter, envoy_body_type type, size_t len)
    ENVOY_CALLBACK(http_drain_body);
/* Whether the received body is the buffer itself, as after an earlier filter has buffered. */
bool envoy_received_is_buffered(envoy_filter *filter)
    ENVOY_CALLBACK(http_received_buffered_request_body);
uint64_t envoy_buffer_limit(envoy_filter *filter) ENVOY_CALLBACK(http_get_buffer_limit);
void envoy_set_buffer_limit(envoy_filter *filter, uint64_t limit)
    ENVOY_CALLBACK(http_set_buffer_limit);

/* Ending a response ends the request too, and may run the destroy hook before the call returns. */
void envoy_send_response(envoy_filter *filter, uint32_t status, mhg_header *headers,
                         size_t header_count, mhg_str body, mhg_str details)
    ENVOY_CALLBACK(http_send_response);
void envoy_send_response_headers(envoy_filter *filter, mhg_header *headers, size_t header_count,
                                 bool ends) ENVOY_CALLBACK(http_send_response_headers);
void envoy_send_response_data(envoy_filter *filter, mhg_str data, bool ends)
    ENVOY_CALLBACK(http_send_response_data);

size_t envoy_metadata_key_count(envoy_filter *filter, envoy_metadata_source source, mhg_str space)
    ENVOY_CALLBACK(http_get_metadata_keys_count);
bool envoy_metadata_keys(envoy_filter *filter, envoy_metadata_source source, mhg_str space,
                         mhg_str *keys) ENVOY_CALLBACK(http_get_metadata_keys);
/* Adds or overwrites. No function removes an entry. */
void envoy_set_metadata(envoy_filter *filter, mhg_str space, const mhg_header *entries,
                        size_t entry_count) ENVOY_CALLBACK(http_set_dynamic_metadata_string_batch);

envoy_metrics_result envoy_define_counter(envoy_config *config, mhg_str name, mhg_str *labels,
                                          size_t label_count, size_t *id)
    ENVOY_CALLBACK(http_filter_config_define_counter);
envoy_metrics_result envoy_increment_counter(envoy_filter *filter, size_t id, mhg_str *labels,
                                             size_t label_count, uint64_t amount)
    ENVOY_CALLBACK(http_filter_increment_counter);

#endif
