/* Holds a request back until it has a verdict under the settings of the route that it will take. */
#include "module.h"

#include <stdlib.h>
#include <time.h>

/* How often a request may be checked, should verdicts keep sending it to other routes. */
#define MAX_CHECKS 4

/* How long the rest of a refused upload is read, as in nginx's lingering close. */
#define DRAIN_SECONDS 30

enum stage {
    CHECKING,
    FORWARDING,
    /* Refused during its upload. Many clients read no reply until they have sent everything, and
     * would see only a broken connection if it were closed now. */
    DRAINING,
    ANSWERED,
};

/* One request's way through the filter. */
struct stream {
    const struct filter_config *config;
    const mhg_source *source; /* that of the latest check */
    const mhg_guard *guard;   /* held only until the verdict, as a response may last for hours */
    enum stage stage;
    unsigned checks;
    time_t drain_deadline;
};

static time_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec;
}

static void release_guard(struct stream *stream) {
    mhg_guard_release(stream->guard);
    stream->guard = NULL;
}

/* Takes the guard of the request's route, unless that is off or has just checked the request. */
static bool acquire_guard(envoy_filter *filter, struct stream *stream) {
    const mhg_source *source = source_for(filter, stream->config->profile);
    if (source == stream->source)
        return false;
    stream->source = source;
    stream->guard = mhg_source_acquire(source);
    if (mhg_guard_mode(stream->guard) == MHG_MODE_OFF)
        release_guard(stream);
    return stream->guard != NULL;
}

/* The stream may be gone afterwards. */
static void answer(envoy_filter *filter, struct stream *stream, const mhg_check *check,
                   enum body_state body) {
    const mhg_guard *guard = stream->guard;
    stream->guard = NULL;
    if (body == BODY_OVER_LIMIT && closes_on_early_reply(filter)) {
        stream->stage = DRAINING;
        stream->drain_deadline = now() + DRAIN_SECONDS;
        envoy_drain_body(filter, ENVOY_BUFFERED_BODY, SIZE_MAX);
        send_reply_unended(filter, check);
    } else {
        stream->stage = ANSWERED;
        send_reply(filter, check);
    }
    mhg_guard_release(guard);
}

/* Gives MHG_OK where the verdict must wait for the rest of the body. */
static mhg_result judge(envoy_filter *filter, const mhg_guard *guard, mhg_check *check,
                        enum body_state body) {
    if (body == BODY_ENDED)
        return check_request(filter, guard, check);
    /* It is cheaper to wait a moment than to read the head twice. */
    if (body == BODY_IS_SHORT)
        return MHG_OK;
    mhg_result result = check_unfinished(filter, guard, check);
    if (result != MHG_OK || body == BODY_MAY_BE_LONG)
        return result;
    /* The ABI can neither send a 100 nor end a tunnel's body. */
    return mhg_check_fail(check, guard,
                          body == BODY_AWAITS_CONTINUE ? MHG_FAULT_EXPECTATION
                          : body == BODY_IS_TUNNEL     ? MHG_FAULT_UPGRADE
                                                       : MHG_FAULT_TOO_LARGE);
}

/* Takes the request as far as it can go for now. Verified values may lead it to a route with other
 * settings, which must then check it too. */
static envoy_status advance(envoy_filter *filter, struct stream *stream, enum body_state body) {
    for (;;) {
        if (!stream->guard) {
            if (!acquire_guard(filter, stream))
                break;
            if (body != BODY_ENDED)
                body = foresee_body(filter, stream->guard);
        }
        mhg_check check;
        mhg_result result = stream->checks < MAX_CHECKS ? judge(filter, stream->guard, &check, body)
                                                        : MHG_ERROR_SYSTEM;
        if (result == MHG_OK)
            return ENVOY_STOP;
        stream->checks++;
        if (!carry_out_verdict(filter, stream->config, stream->guard, &check, result)) {
            answer(filter, stream, &check, body);
            return ENVOY_STOP;
        }
        release_guard(stream);
        /* A later refusal in report mode empties the values that led to this route, but must not
         * take the request off it. So the check past the limit is also the last. */
        if (result != MHG_PASS && stream->checks > 1)
            break;
        envoy_clear_route_cache(filter);
    }
    stream->stage = FORWARDING;
    return ENVOY_CONTINUE;
}

static void drain(envoy_filter *filter, struct stream *stream, bool ended) {
    if (stream->stage == DRAINING && (ended || now() > stream->drain_deadline)) {
        stream->stage = ANSWERED;
        end_reply(filter);
    }
}

ENVOY_EXPORT const void *ENVOY_HOOK(new)(const struct filter_config *config, envoy_filter *filter) {
    (void)filter;
    struct stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (struct stream){.config = config, .stage = CHECKING};
    return stream;
}

ENVOY_EXPORT void ENVOY_HOOK(destroy)(struct stream *stream) {
    if (stream->guard)
        release_guard(stream);
    free(stream);
}

ENVOY_EXPORT envoy_status ENVOY_HOOK(request_headers)(envoy_filter *filter, struct stream *stream,
                                                      bool ended) {
    return advance(filter, stream, ended ? BODY_ENDED : BODY_MAY_BE_LONG);
}

ENVOY_EXPORT envoy_status ENVOY_HOOK(request_body)(envoy_filter *filter, struct stream *stream,
                                                   bool ended) {
    if (stream->stage == FORWARDING)
        return ENVOY_CONTINUE;
    if (stream->stage != CHECKING) {
        drain(filter, stream, ended);
        return ENVOY_DISCARD;
    }
    uint64_t len = hold_body(filter);
    if (ended)
        return advance(filter, stream, BODY_ENDED);
    if (len > mhg_guard_body_limit(stream->guard))
        return advance(filter, stream, BODY_OVER_LIMIT);
    return ENVOY_STOP;
}

/* Where there are trailers, the body hook is never told of the end. */
ENVOY_EXPORT envoy_status ENVOY_HOOK(request_trailers)(envoy_filter *filter,
                                                       struct stream *stream) {
    if (stream->stage == FORWARDING)
        return ENVOY_CONTINUE;
    if (stream->stage != CHECKING) {
        drain(filter, stream, true);
        return ENVOY_STOP;
    }
    return advance(filter, stream, BODY_ENDED);
}
