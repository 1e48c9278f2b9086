/* Makes a verdict known: as headers, metadata, a counter, a log line and a reply. */
#include "module.h"

static bool edit_headers(envoy_filter *filter, const mhg_check *check) {
    mhg_edit edits[MHG_MAX_HEADERS];
    size_t count;
    if (mhg_check_edits(check, edits, MHG_MAX_HEADERS, &count) != MHG_OK)
        return false;
    for (size_t i = 0; i < count; i++) {
        mhg_str value = edits[i].action == MHG_EDIT_SET ? edits[i].value : (mhg_str){NULL, 0};
        if (!envoy_set_header(filter, ENVOY_REQUEST_HEADERS, edits[i].name, value))
            return false;
    }
    return true;
}

static bool set_metadata(envoy_filter *filter, const mhg_check *check) {
    mhg_header entries[MHG_MAX_HEADERS];
    char text[4 * MHG_MAX_TEXT];
    mhg_buffer names = {text, sizeof text, 0};
    size_t count;
    if (mhg_check_variables(check, TEXT(""), entries, MHG_MAX_HEADERS, &count, &names) != MHG_OK)
        return false;
    envoy_set_metadata(filter, TEXT("mcp_guard"), entries, count);
    return true;
}

static void send_reply(envoy_filter *filter, const mhg_check *check, const mhg_refusal *refusal) {
    char text[MHG_MAX_TEXT];
    mhg_buffer reply = {text, sizeof text, 0};
    mhg_check_reply(check, &reply);
    mhg_header headers[] = {{TEXT("content-type"), TEXT("application/json")},
                            {TEXT("allow"), refusal->allow}};
    envoy_send_response(filter, refusal->status, headers, refusal->allow.len ? 2 : 1,
                        (mhg_str){text, reply.len}, refusal->reason);
}

static void log_refusal(const mhg_check *check) {
    char text[MHG_MAX_TEXT];
    mhg_buffer line = {text, sizeof text, 0};
    mhg_check_log_line(check, &line);
    log_line(NULL, MHG_LOG_WARNING, (mhg_str){text, line.len});
}

envoy_status carry_out_verdict(envoy_filter *filter, struct stream *stream, mhg_result result) {
    mhg_check *check = &stream->check;
    if (result == MHG_PASS && edit_headers(filter, check) && set_metadata(filter, check)) {
        envoy_increment_counter(filter, stream->config->passes, NULL, 0, 1);
    } else {
        if (result != MHG_REFUSED)
            mhg_check_fail(check, stream->guard, MHG_FAULT_INTERNAL);
        mhg_refusal refusal;
        mhg_check_refusal(check, &refusal);
        set_metadata(filter, check);
        envoy_increment_counter(filter, stream->config->refusals, &refusal.reason, 1, 1);
        log_refusal(check);
        if (!mhg_check_forwards(check)) {
            send_reply(filter, check, &refusal);
            return ENVOY_STOP;
        }
    }
    envoy_clear_route_cache(filter);
    return ENVOY_CONTINUE;
}
