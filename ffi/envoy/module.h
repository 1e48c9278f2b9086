/* What the parts of the Envoy module share. */
#ifndef MCP_GUARD_ENVOY_MODULE_H
#define MCP_GUARD_ENVOY_MODULE_H

#include "envoy_abi.h"

#include <string.h>

#define TEXT(literal) ((mhg_str){literal, sizeof(literal) - 1})

static inline bool equals(mhg_str left, mhg_str right) {
    return left.len == right.len && (!left.len || !memcmp(left.data, right.data, left.len));
}

/* log.c */
void log_line(void *context, uint32_t level, mhg_str line);

/* profile.c: the settings that are written on a filter or on a route. */
struct profile;
/* Logs the cause and returns NULL on failure. */
struct profile *open_profile(mhg_str json, bool is_route);
void close_profile(struct profile *profile);
/* The settings and catalog for the route that the request matches now. */
const mhg_source *source_for(envoy_filter *filter, const struct profile *of_filter);

/* config.c */
struct filter_config {
    struct profile *profile;
    size_t passes, refusals; /* counters */
};

/* memory.c */
/* The thread's working memory, or NULL. What it holds is lost at the next call. */
void *scratch(size_t size);
/* Copies headers with their text into one allocation, or returns NULL. */
mhg_header *copy_headers(const mhg_header *headers, size_t count);

/* body.c */
enum body_state {
    BODY_ENDED,
    BODY_IS_SHORT, /* by Content-Length */
    BODY_MAY_BE_LONG,
    /* In these three, there is no use in waiting for the end. */
    BODY_OVER_LIMIT,      /* by what has come, or by Content-Length */
    BODY_AWAITS_CONTINUE, /* The client holds it back until it gets a 100. */
    BODY_IS_TUNNEL,       /* An upgrade has no end. */
};
/* The state of a body that has not ended. */
enum body_state foresee_body(envoy_filter *filter, const mhg_guard *guard);
/* Prepares Envoy's buffer for the part just received. Returns the body's length so far. */
uint64_t hold_body(envoy_filter *filter);

/* check.c. A verdict lasts until a header is set or scratch() is called. */
mhg_result check_request(envoy_filter *filter, const mhg_guard *guard, mhg_check *check);
/* Gives MHG_OK where nothing is wrong with the request so far. */
mhg_result check_unfinished(envoy_filter *filter, const mhg_guard *guard, mhg_check *check);

/* verdict.c */
/* Makes the verdict known, and returns whether the request goes on. A result that is no verdict
 * counts as an internal failure. */
bool carry_out_verdict(envoy_filter *filter, const struct filter_config *config,
                       const mhg_guard *guard, mhg_check *check, mhg_result result);

/* reply.c */
void send_reply(envoy_filter *filter, const mhg_check *check);
/* Whether Envoy would close the connection on a client that is answered during its upload. */
bool closes_on_early_reply(envoy_filter *filter);
/* Sends all of the reply, but lets Envoy go on reading until end_reply(). */
void send_reply_unended(envoy_filter *filter, const mhg_check *check);
void end_reply(envoy_filter *filter);

#endif
