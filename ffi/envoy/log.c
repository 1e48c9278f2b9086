/* Writes to Envoy's log. */
#include "module.h"

#include <stdio.h>

/* Every dynamic module writes to the same logger. */
#define PREFIX "mcp_guard: "

void log_line(void *context, uint32_t level, mhg_str line) {
    (void)context;
    envoy_log_level envoy_level = level == MHG_LOG_ERROR     ? ENVOY_LOG_ERROR
                                  : level == MHG_LOG_WARNING ? ENVOY_LOG_WARN
                                                             : ENVOY_LOG_INFO;
    char text[sizeof PREFIX + MHG_MAX_TEXT];
    snprintf(text, sizeof text, PREFIX "%.*s", (int)line.len, line.data);
    envoy_log(envoy_level, (mhg_str){text, strlen(text)});
}
