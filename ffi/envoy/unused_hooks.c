/* Envoy loads no module that lacks one of these hooks. They ignore their arguments, which the C
 * calling conventions of Envoy's platforms allow them to leave undeclared. */
#include "envoy_abi.h"

#define PASS_THROUGH(name)                                                                         \
    ENVOY_EXPORT envoy_status ENVOY_HOOK(name)(void) {                                             \
        return ENVOY_CONTINUE;                                                                     \
    }
#define IGNORE(name)                                                                               \
    ENVOY_EXPORT void ENVOY_HOOK(name)(void) {                                                     \
    }

PASS_THROUGH(response_headers)
PASS_THROUGH(response_body)
PASS_THROUGH(response_trailers)

IGNORE(stream_complete)
IGNORE(scheduled)
IGNORE(http_callout_done)
IGNORE(http_stream_headers)
IGNORE(http_stream_data)
IGNORE(http_stream_trailers)
IGNORE(http_stream_complete)
IGNORE(http_stream_reset)
IGNORE(downstream_above_write_buffer_high_watermark)
IGNORE(downstream_below_write_buffer_low_watermark)
