/* What the parts of the Envoy module share. */
#ifndef MCP_GUARD_ENVOY_MODULE_H
#define MCP_GUARD_ENVOY_MODULE_H

#include "envoy_abi.h"

#define TEXT(literal) ((mhg_str){literal, sizeof(literal) - 1})

struct filter_config {
    mhg_source *source;
    size_t passes, refusals; /* counters */
};

/* One request's way through the filter. */
struct stream {
    const struct filter_config *config;
    const mhg_source *source; /* that of the latest check */
    unsigned checks;
    envoy_status status; /* what hooks return once the guard is released */
    /* These three are held only until the verdict, as a response may last for hours. */
    const mhg_guard *guard;
    mhg_header *headers;
    void *storage;
    mhg_check check; /* last, as it needs no clearing */
};

/* config.c */
void log_line(void *context, uint32_t level, mhg_str line);
/* The settings and catalog for the route that the request matches now. */
const mhg_source *source_for(envoy_filter *filter, const struct filter_config *config);

/* verdict.c */
/* Answers the request, or lets it go on and be routed anew. A result that is no verdict counts as
 * an internal failure. */
envoy_status carry_out_verdict(envoy_filter *filter, struct stream *stream, mhg_result result);

#endif
