/* Makes a verdict known: as headers, metadata, a counter and a log line. */
#include "module.h"

#include <stdlib.h>

#define NAMESPACE TEXT("mcp_guard")
#define REMOVED ((mhg_str){NULL, 0})

/* An earlier check's entries cannot be removed, so they are emptied. No variable is ever empty. */
static bool empty_metadata(envoy_filter *filter) {
    size_t count = envoy_metadata_key_count(filter, ENVOY_DYNAMIC_METADATA, NAMESPACE);
    if (!count)
        return true;
    mhg_header *entries = malloc(count * (sizeof *entries + sizeof(mhg_str))), *copies = NULL;
    if (!entries)
        return false;
    mhg_str *keys = (mhg_str *)(entries + count);
    if (envoy_metadata_keys(filter, ENVOY_DYNAMIC_METADATA, NAMESPACE, keys)) {
        for (size_t i = 0; i < count; i++)
            entries[i] = (mhg_header){keys[i], TEXT("")};
        copies = copy_headers(entries, count);
    }
    free(entries);
    if (!copies)
        return false;
    envoy_set_metadata(filter, NAMESPACE, copies, count);
    free(copies);
    return true;
}

static bool set_metadata(envoy_filter *filter, const mhg_check *check) {
    mhg_header entries[MHG_MAX_HEADERS];
    char text[4 * MHG_MAX_TEXT];
    mhg_buffer names = {text, sizeof text, 0};
    size_t count;
    if (!empty_metadata(filter) ||
        mhg_check_variables(check, TEXT(""), entries, MHG_MAX_HEADERS, &count, &names) != MHG_OK)
        return false;
    envoy_set_metadata(filter, NAMESPACE, entries, count);
    return true;
}

/* The changes are copied first, as they may point into the headers that they replace. */
static bool set_headers(envoy_filter *filter, envoy_header_type type, const mhg_header *changes,
                        size_t count) {
    if (!count)
        return true;
    mhg_header *copies = copy_headers(changes, count);
    bool is_done = copies != NULL;
    for (size_t i = 0; is_done && i < count; i++)
        is_done = envoy_set_header(filter, type, copies[i].name, copies[i].value);
    free(copies);
    return is_done;
}

static bool edit_headers(envoy_filter *filter, const mhg_check *check) {
    mhg_edit edits[MHG_MAX_HEADERS];
    mhg_header changes[MHG_MAX_HEADERS];
    size_t count;
    if (mhg_check_edits(check, edits, MHG_MAX_HEADERS, &count) != MHG_OK)
        return false;
    for (size_t i = 0; i < count; i++) {
        changes[i].name = edits[i].name;
        changes[i].value = edits[i].action == MHG_EDIT_SET ? edits[i].value : REMOVED;
    }
    return !count || set_headers(filter, ENVOY_REQUEST_HEADERS, changes, count);
}

static bool drop_mcp_trailers(envoy_filter *filter) {
    size_t count = envoy_header_count(filter, ENVOY_REQUEST_TRAILERS), dropped = 0;
    if (!count)
        return true;
    mhg_header *trailers = scratch(count * sizeof *trailers);
    if (!trailers || !envoy_headers(filter, ENVOY_REQUEST_TRAILERS, trailers))
        return false;
    for (size_t i = 0; i < count; i++)
        if (mhg_is_mcp_header(trailers[i].name))
            trailers[dropped++] = (mhg_header){trailers[i].name, REMOVED};
    return set_headers(filter, ENVOY_REQUEST_TRAILERS, trailers, dropped);
}

static void record_refusal(envoy_filter *filter, const struct filter_config *config,
                           const mhg_check *check) {
    set_metadata(filter, check);

    mhg_refusal refusal;
    mhg_check_refusal(check, &refusal);
    envoy_increment_counter(filter, config->refusals, &refusal.reason, 1, 1);

    char text[MHG_MAX_TEXT];
    mhg_buffer line = {text, sizeof text, 0};
    mhg_check_log_line(check, &line);
    log_line(NULL, MHG_LOG_WARNING, (mhg_str){text, line.len});
}

bool carry_out_verdict(envoy_filter *filter, const struct filter_config *config,
                       const mhg_guard *guard, mhg_check *check, mhg_result result) {
    /* In this order, since the last two steps spoil the check. */
    if (result == MHG_PASS && set_metadata(filter, check) && edit_headers(filter, check) &&
        (mhg_guard_mode(guard) != MHG_MODE_ON || drop_mcp_trailers(filter))) {
        envoy_increment_counter(filter, config->passes, NULL, 0, 1);
        return true;
    }
    if (result != MHG_REFUSED)
        mhg_check_fail(check, guard, MHG_FAULT_INTERNAL);
    record_refusal(filter, config, check);
    return mhg_check_forwards(check);
}
