/* Verdicts, and all that can be read from them. */

#include "support.h"

static const mhg_header respelled[] = {MODERN, HEADER("mcp-name", "=?base64?cXVlcnk=?="),
                                       HEADER("Mcp-Param-Region", "s3cret"),
                                       HEADER("Mcp-Param-Shard", "42.0")};
static const mhg_header legacy[] = {JSON, HEADER("MCP-Protocol-Version", "2025-11-25")};
static const char truth[] = CALL("query", "\"region\":\"s3cret\",\"where\":{\"shard\":42}");
static const char lie[] = CALL("query", "\"region\":\"h1dden\",\"where\":{\"shard\":42}");

#define LEGACY_CALL(tool, arguments)                                                               \
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\","                                     \
    "\"params\":{\"arguments\":{" arguments "},\"name\":\"" tool "\"}}"

static bool sets(mhg_edit edit, const char *name, const char *value) {
    return edit.action == MHG_EDIT_SET && is(edit.name, name) && is(edit.value, value);
}

static void a_pass_has_canonical_headers(trial run) {
    EXPECT(whole(&run, guard_with(NULL, NULL), POST(respelled), truth) == MHG_PASS);
    EXPECT(mhg_check_forwards(run.check));

    mhg_pass pass;
    EXPECT(mhg_check_pass(run.check, &pass) == MHG_OK && pass.era == MHG_ERA_MODERN);
    EXPECT(is(pass.version, VERSION) && is(pass.method, "tools/call") && is(pass.name, "query"));

    size_t count;
    mhg_header verified[MHG_MAX_HEADERS];
    EXPECT(mhg_check_verified(run.check, verified, COUNT(verified), &count) == MHG_OK);
    EXPECT(count == 4 && is(verified[3].name, "Mcp-Param-Shard") && is(verified[3].value, "42"));

    mhg_edit edits[MHG_MAX_HEADERS];
    EXPECT(mhg_check_edits(run.check, edits, COUNT(edits), &count) == MHG_OK && count == 2);
    EXPECT(sets(edits[0], "Mcp-Name", "query") && sets(edits[1], "Mcp-Param-Shard", "42"));
}

static void variables_are_listed_and_found(trial run) {
    static const char *const expected[][2] = {
        {"verdict", "pass"},      {"era", "modern"},
        {"version", VERSION},     {"method", "tools/call"},
        {"name", "query"},        {"id", "7"},
        {"tool", "query"},        {"read_only", "true"},
        {"destructive", "false"}, {"method_label", "tools/call"},
        {"tool_label", "query"},  {"param_region", "s3cret"},
        {"param_shard", "42"},
    };
    EXPECT(whole(&run, guard_with(NULL, NULL), POST(respelled), truth) == MHG_PASS);

    mhg_buffer names = new_buffer(MHG_MAX_TEXT);
    mhg_header listed[COUNT(expected)];
    size_t count;
    EXPECT(mhg_check_variables(run.check, str("A."), listed, COUNT(listed), &count, &names) ==
           MHG_OK);
    EXPECT(count == COUNT(expected) && holds(names, "A.verdictA.era") && holds(names, "_shard"));
    for (size_t i = 0; i < count; i++) {
        mhg_str name = {listed[i].name.data + 2, listed[i].name.len - 2};
        EXPECT(is(name, expected[i][0]) && is(listed[i].value, expected[i][1]));
        EXPECT(is(variable(run.check, expected[i][0]), expected[i][1]));
    }
    EXPECT(!variable(run.check, "reason").data && !variable(run.check, "param_dry_run").data);
    free(names.data);
}

static bool lists(const mhg_check *check, const char *expected) {
    char text[MHG_MAX_TEXT];
    mhg_header listed[MHG_MAX_HEADERS];
    mhg_buffer names;
    names.data = text, names.capacity = sizeof text;
    size_t count;
    EXPECT(mhg_check_variables(check, str(" "), listed, COUNT(listed), &count, &names) == MHG_OK);
    return is((mhg_str){text, names.len}, expected);
}

static void a_setting_selects_the_listed_variables(trial run) {
    const mhg_guard *guard = guard_with("variables", "PARAM_Shard, tool param_dry_run");
    EXPECT(whole(&run, guard, POST(respelled), truth) == MHG_PASS);
    EXPECT(lists(run.check, " tool param_shard") && is(variable(run.check, "Era"), "modern"));
    EXPECT(whole(&run, guard, POST(respelled), lie) == MHG_REFUSED);
    EXPECT(lists(run.check, " verdict reason id"));

    mhg_str name;
    for (size_t i = 0; mhg_variable_at(i, &name) == MHG_OK; i++) {
        EXPECT(mhg_guard_lists_variable(guard, name) == (is(name, "tool") || is(name, "reason")));
    }
    EXPECT(mhg_guard_lists_variable(guard, str("param_shard")));
    EXPECT(!mhg_guard_lists_variable(guard, str("param_region")));

    guard = guard_with("variables", "param_*");
    EXPECT(whole(&run, guard, POST(respelled), truth) == MHG_PASS);
    EXPECT(lists(run.check, " param_region param_shard"));
    EXPECT(!mhg_guard_lists_variable(guard, str("region")));
}

static void only_a_tool_call_has_a_tool_and_only_known_methods_are_labels(trial run) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    const char *prompt =
        "{\"jsonrpc\":\"2.0\",\"method\":\"prompts/get\",\"params\":{\"name\":\"query\"}}";
    EXPECT(whole(&run, guard, POST(legacy), prompt) == MHG_PASS);
    EXPECT(is(variable(run.check, "name"), "query") && !variable(run.check, "tool").data);
    EXPECT(is(variable(run.check, "method_label"), "prompts/get"));
    EXPECT(!variable(run.check, "tool_label").data && !variable(run.check, "read_only").data);
    EXPECT(is(variable(run.check, "id"), "null"));
    EXPECT(whole(&run, guard, POST(legacy), "{\"jsonrpc\":\"2.0\",\"method\":\"x\"}") == MHG_PASS);
    EXPECT(is(variable(run.check, "method_label"), "_OTHER"));
}

static void hints_assume_the_worst_and_only_a_listed_tool_is_a_label(trial run) {
    static const char *const expected[][3] = {
        {LEGACY_CALL("twins", ""), "false", "twins"},
        {LEGACY_CALL("awkward", ""), "true", "awkward"},
        {LEGACY_CALL("unheard_of", ""), "true", "_OTHER"},
    };
    const mhg_guard *guard = guard_with("unknown_tools", "pass");
    for (size_t i = 0; i < COUNT(expected); i++) {
        EXPECT(whole(&run, guard, POST(legacy), expected[i][0]) == MHG_PASS);
        EXPECT(is(variable(run.check, "read_only"), "false"));
        EXPECT(is(variable(run.check, "destructive"), expected[i][1]));
        EXPECT(is(variable(run.check, "tool_label"), expected[i][2]));
    }
}

/* The library leaves storage as it finds it, which is sound only if it writes before it reads. */
static void what_the_storage_held_makes_no_difference(trial run) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    const char *late_name = LEGACY_CALL("query", "\"region\":\"s\\u0033cret\"");
    for (int byte = 0; byte < 256; byte++) {
        memset(run.check, byte, sizeof *run.check);
        memset(run.storage, byte, run.storage_len);
        EXPECT(whole(&run, guard, POST(legacy), late_name) == MHG_PASS);
        EXPECT(is(variable(run.check, "param_region"), "s3cret"));
        EXPECT(!variable(run.check, "param_shard").data);
    }
}

static void a_legacy_version_is_only_a_claim(trial run) {
    const char *body = LEGACY_CALL("query", "\"dry_run\":true");
    EXPECT(whole(&run, guard_with(NULL, NULL), POST(legacy), body) == MHG_PASS);

    mhg_pass pass;
    EXPECT(mhg_check_pass(run.check, &pass) == MHG_OK);
    EXPECT(pass.era == MHG_ERA_LEGACY && is(pass.version, "2025-11-25"));
    EXPECT(is(variable(run.check, "era"), "legacy") && !variable(run.check, "version").data);
    EXPECT(is(variable(run.check, "param_dry_run"), "true"));
}

static void two_headers_never_share_a_variable(trial run) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    const char *both = LEGACY_CALL("awkward", "\"a\":\"low\",\"b\":\"hyphen\",\"tenant\":\"t\"");
    EXPECT(whole(&run, guard, POST(legacy), both) == MHG_PASS);
    EXPECT(is(variable(run.check, "param_a_b"), "hyphen"));
    EXPECT(is(variable(run.check, "param_tenant_id"), "t"));

    EXPECT(whole(&run, guard, POST(legacy), LEGACY_CALL("awkward", "\"a\":\"low\"")) == MHG_PASS);
    EXPECT(!variable(run.check, "param_a_b").data);
}

static void static_tools_have_twins_and_blocks(trial run) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    EXPECT(whole(&run, guard, POST(legacy), LEGACY_CALL("twins", "\"A\":1")) == MHG_PASS);
    EXPECT(whole(&run, guard, POST(legacy), LEGACY_CALL("awkward", "\"A\":1")) == MHG_REFUSED);
    EXPECT(whole(&run, guard, POST(legacy), LEGACY_CALL("blocked", "")) == MHG_REFUSED);
    EXPECT(is(variable(run.check, "reason"), "tool_blocked"));
}

static void only_a_catalog_makes_a_tool_unknown(trial run) {
    const char *call = LEGACY_CALL("unheard_of", "");
    EXPECT(whole(&run, guard_with(NULL, NULL), POST(legacy), call) == MHG_REFUSED);

    mhg_settings settings = settings_with(NULL, NULL);
    const mhg_guard *guard;
    size_t len;
    EXPECT(mhg_guard_memory_len(NULL, 0, &len) == MHG_OK);
    void *memory = malloc(len);
    EXPECT(mhg_guard_init(&settings, NULL, 0, memory, len, &guard, NULL) == MHG_OK);
    EXPECT(whole(&run, guard, POST(legacy), call) == MHG_PASS);
    free(memory);

    mhg_source *source;
    EXPECT(mhg_source_open(&settings, NULL, &source, NULL) == MHG_OK);
    guard = mhg_source_acquire(source);
    EXPECT(whole(&run, guard, POST(legacy), call) == MHG_PASS);
    mhg_guard_release(guard);
    mhg_source_close(source);
}

static void a_refusal_has_a_reply_and_nothing_verified(trial run) {
    EXPECT(whole(&run, guard_with(NULL, NULL), POST(respelled), lie) == MHG_REFUSED);
    EXPECT(!mhg_check_forwards(run.check));

    mhg_refusal refusal;
    EXPECT(mhg_check_refusal(run.check, &refusal) == MHG_OK);
    EXPECT(refusal.status == 400 && refusal.code == -32020 && refusal.offset == -1);
    EXPECT(is(refusal.reason, "header_mismatch") && is(refusal.subject, "Mcp-Param-Region"));
    EXPECT(refusal.advice.len > 0 && refusal.allow.len == 0);

    mhg_buffer text = new_buffer(MHG_MAX_TEXT);
    EXPECT(mhg_check_reply(run.check, &text) == MHG_OK && holds(text, "\"id\":7,\"error\":{"));
    EXPECT(mhg_check_message(run.check, &text) == MHG_OK);
    EXPECT(holds(text, "h1dden") && !holds(text, "jsonrpc"));
    free(text.data);

    size_t count;
    EXPECT(mhg_check_verified(run.check, NULL, 0, &count) == MHG_OK && count == 0);
    EXPECT(is(variable(run.check, "verdict"), "refuse") && !variable(run.check, "name").data);
}

static void log_lines_hold_values_only_if_asked_to(trial run) {
    mhg_buffer line = new_buffer(MHG_MAX_TEXT);
    whole(&run, guard_with(NULL, NULL), POST(respelled), lie);
    EXPECT(mhg_check_log_line(run.check, &line) == MHG_OK);
    EXPECT(is((mhg_str){line.data, line.len},
              "refused: reason=header_mismatch status=400 method=\"tools/call\" tool=\"query\" "
              "id=7 subject=\"Mcp-Param-Region\""));

    whole(&run, guard_with("mode", "report"), POST(respelled), "{]");
    EXPECT(mhg_check_log_line(run.check, &line) == MHG_OK);
    EXPECT(is((mhg_str){line.data, line.len},
              "would refuse: reason=invalid_json status=400 offset=1"));

    const char *hostile = CALL("query", "\"region\":\"a\\nb\\\"\\u001b\"");
    whole(&run, guard_with("log_values", "on"), POST(respelled), hostile);
    EXPECT(mhg_check_log_line(run.check, &line) == MHG_OK);
    EXPECT(holds(line, "s3cret") && !holds(line, "\n") && !holds(line, "\033"));
    free(line.data);
}

static void report_mode_forwards_all_and_edits_nothing(trial run) {
    const mhg_guard *guard = guard_with("mode", "report");
    size_t count;
    EXPECT(whole(&run, guard, POST(respelled), lie) == MHG_REFUSED);
    EXPECT(mhg_check_forwards(run.check) && !variable(run.check, "name").data);
    EXPECT(whole(&run, guard, POST(respelled), truth) == MHG_PASS);
    EXPECT(mhg_check_edits(run.check, NULL, 0, &count) == MHG_OK && count == 0);
    EXPECT(is(variable(run.check, "name"), "query"));

    EXPECT(whole(&run, guard_with("mode", "off"), POST(respelled), lie) == MHG_REFUSED);
    EXPECT(!mhg_check_forwards(run.check));
}

static void other_methods_lose_headers_or_are_refused(trial run) {
    mhg_request request = {TEXT("GET"), respelled, COUNT(respelled)};
    mhg_edit edits[MHG_MAX_HEADERS];
    size_t count;
    EXPECT(whole(&run, guard_with(NULL, NULL), request, "") == MHG_PASS);
    EXPECT(mhg_check_edits(run.check, edits, COUNT(edits), &count) == MHG_OK && count == 2);
    EXPECT(edits[1].action == MHG_EDIT_REMOVE && is(edits[1].name, "Mcp-Name"));

    mhg_refusal refusal;
    const mhg_guard *guard = guard_with("derive", "off");
    EXPECT(mhg_check_begin(run.check, guard, &request, run.storage, run.storage_len) ==
           MHG_REFUSED);
    EXPECT(mhg_check_refusal(run.check, &refusal) == MHG_OK);
    EXPECT(refusal.status == 405 && is(refusal.allow, "POST, HEAD, OPTIONS"));

    mhg_pass pass;
    EXPECT(whole(&run, guard, (mhg_request){TEXT("OPTIONS"), NULL, 0}, "") == MHG_PASS);
    EXPECT(mhg_check_pass(run.check, &pass) == MHG_OK);
    EXPECT(pass.era == MHG_ERA_NONE && pass.method.data == NULL);
}

/* Frees each chunk once it is fed. */
static mhg_result feed_and_finish(mhg_check *check, const char *body, size_t size) {
    for (size_t at = 0; at < strlen(body); at += size) {
        char *chunk = strndup(body + at, size);
        EXPECT(mhg_check_feed(check, str(chunk)) == MHG_OK);
        free(chunk);
    }
    return mhg_check_finish(check);
}

static mhg_result streamed(const mhg_guard *guard, mhg_request request, const char *body,
                           size_t size, int readings) {
    trial run = new_trial(guard, &request);
    EXPECT(mhg_check_begin(run.check, guard, &request, run.storage, run.storage_len) == MHG_OK);
    while (--readings > 0) {
        EXPECT(feed_and_finish(run.check, body, size) == MHG_FEED_AGAIN);
        EXPECT(!mhg_check_forwards(run.check));
    }
    mhg_result result = feed_and_finish(run.check, body, size);
    EXPECT(mhg_check_finish(run.check) == result);
    EXPECT(result != MHG_PASS || is(variable(run.check, "param_region"), "s3cret"));
    end_trial(run);
    return result;
}

static void any_chunking_gives_the_same_verdict(trial run) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    const char *late_name = LEGACY_CALL("query", "\"region\":\"s3cret\"");
    for (size_t size = 1; size <= sizeof truth; size++) {
        EXPECT(streamed(guard, POST(respelled), truth, size, 1) == MHG_PASS);
        EXPECT(streamed(guard, POST(respelled), lie, size, 1) == MHG_REFUSED);
        EXPECT(streamed(guard, POST(legacy), late_name, size, 2) == MHG_PASS);
    }

    mhg_str chunks[] = {{late_name, 9}, {NULL, 0}, str(late_name + 9)};
    for (int fed_before = 0; fed_before < 2; fed_before++) {
        mhg_check_begin(run.check, guard, &POST(legacy), run.storage, run.storage_len);
        EXPECT(!fed_before || feed_and_finish(run.check, late_name, 5) == MHG_FEED_AGAIN);
        EXPECT(mhg_check_complete(run.check, chunks, COUNT(chunks)) == MHG_PASS);
        EXPECT(is(variable(run.check, "param_region"), "s3cret"));
    }
}

static void a_refusal_sticks(trial run) {
    const mhg_guard *guard = guard_with("body_limit", "10");
    mhg_check_begin(run.check, guard, &POST(legacy), run.storage, run.storage_len);
    EXPECT(mhg_check_feed(run.check, str(truth)) == MHG_REFUSED);
    EXPECT(mhg_check_feed(run.check, str("")) == MHG_REFUSED);
    EXPECT(mhg_check_complete(run.check, NULL, 0) == MHG_REFUSED);
    EXPECT(mhg_check_finish(run.check) == MHG_REFUSED);
    EXPECT(is(variable(run.check, "reason"), "body_too_large"));
}

static void headers_made_for_a_body_pass(trial run) {
    const mhg_guard *guard = guard_with("mode", "report");
    mhg_edit edits[MHG_MAX_HEADERS];
    size_t count;
    EXPECT(mhg_check_headers_for(run.check, guard, str(truth), run.storage, run.storage_len) ==
           MHG_PASS);
    EXPECT(mhg_check_edits(run.check, edits, COUNT(edits), &count) == MHG_OK && count == 5);

    mhg_header made[6] = {JSON};
    for (size_t i = 0; i < count; i++) {
        made[1 + i] = (mhg_header){edits[i].name, edits[i].value};
    }
    trial second = new_trial(guard, &POST(made));
    EXPECT(whole(&second, guard, POST(made), truth) == MHG_PASS);
    end_trial(second);

    EXPECT(mhg_check_headers_for(run.check, guard, str("[]"), run.storage, run.storage_len) ==
           MHG_REFUSED);
}

static bool is_a_listed_reason(mhg_str reason) {
    mhg_str listed;
    for (size_t i = 0; mhg_reason_at(i, &listed) == MHG_OK; i++) {
        if (listed.len == reason.len && memcmp(listed.data, reason.data, reason.len) == 0) {
            return true;
        }
    }
    return false;
}

static void a_proxy_can_refuse_for_its_own_cause(trial run) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    const uint32_t statuses[][2] = {{MHG_FAULT_TOO_LARGE, 413},
                                    {MHG_FAULT_INTERNAL, 500},
                                    {MHG_FAULT_TRAILER, 400},
                                    {MHG_FAULT_EXPECTATION, 417},
                                    {MHG_FAULT_UPGRADE, 403}};
    for (size_t i = 0; i < COUNT(statuses); i++) {
        mhg_refusal refusal;
        EXPECT(whole(&run, guard, POST(respelled), truth) == MHG_PASS);
        EXPECT(mhg_check_fail(run.check, guard, statuses[i][0]) == MHG_REFUSED);
        EXPECT(mhg_check_refusal(run.check, &refusal) == MHG_OK && !mhg_check_forwards(run.check));
        EXPECT(refusal.status == statuses[i][1] && is_a_listed_reason(refusal.reason));
    }
    EXPECT(!is_a_listed_reason(str("pass")));
    EXPECT(mhg_is_mcp_header(str("MCP-Name")) && !mhg_is_mcp_header(str("Content-Digest")));
}

void test_checks(void) {
    static void (*const tests[])(trial) = {
        a_pass_has_canonical_headers,
        variables_are_listed_and_found,
        a_setting_selects_the_listed_variables,
        only_a_tool_call_has_a_tool_and_only_known_methods_are_labels,
        hints_assume_the_worst_and_only_a_listed_tool_is_a_label,
        what_the_storage_held_makes_no_difference,
        a_legacy_version_is_only_a_claim,
        two_headers_never_share_a_variable,
        static_tools_have_twins_and_blocks,
        only_a_catalog_makes_a_tool_unknown,
        a_refusal_has_a_reply_and_nothing_verified,
        log_lines_hold_values_only_if_asked_to,
        report_mode_forwards_all_and_edits_nothing,
        other_methods_lose_headers_or_are_refused,
        any_chunking_gives_the_same_verdict,
        a_refusal_sticks,
        headers_made_for_a_body_pass,
        a_proxy_can_refuse_for_its_own_cause,
    };
    for (size_t i = 0; i < COUNT(tests); i++) {
        trial run = new_trial(guard_with(NULL, NULL), NULL);
        tests[i](run);
        end_trial(run);
    }
}
