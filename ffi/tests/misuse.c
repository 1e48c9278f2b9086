/* NULL, short buffers and calls out of order return a code, and never leave a pass behind. */

#include "support.h"

static const mhg_header headers[] = {MODERN, HEADER("Mcp-Name", "=?base64?cXVlcnk=?=")};
static const mhg_request request = {TEXT("POST"), headers, COUNT(headers)};
static const char truth[] = CALL("query", "");
static const mhg_str no_text = {NULL, 1};

static void expect_no_verdict(const mhg_check *check, mhg_result code) {
    mhg_buffer text = {0};
    mhg_pass pass;
    mhg_refusal refusal;
    mhg_str value;
    size_t count;

    EXPECT(!mhg_check_forwards(check));
    EXPECT(mhg_check_pass(check, &pass) == code);
    EXPECT(mhg_check_refusal(check, &refusal) == code);
    EXPECT(mhg_check_verified(check, NULL, 0, &count) == code && count == 0);
    EXPECT(mhg_check_edits(check, NULL, 0, &count) == code && count == 0);
    EXPECT(mhg_check_reply(check, &text) == code);
    EXPECT(mhg_check_message(check, &text) == code);
    EXPECT(mhg_check_log_line(check, &text) == code);
    EXPECT(mhg_check_variable(check, str("verdict"), &value) == code);
    EXPECT(mhg_check_variables(check, str(""), NULL, 0, &count, &text) == code && count == 0);
}

static void expect_not_begun(mhg_check *check, mhg_result code) {
    EXPECT(mhg_check_feed(check, str(truth)) == code);
    EXPECT(mhg_check_finish(check) == code);
    EXPECT(mhg_check_complete(check, NULL, 0) == code);
    expect_no_verdict(check, code);
}

static void a_failed_start_forgets_the_last_pass(trial run, const mhg_guard *guard) {
    const mhg_header no_value[] = {{TEXT("Mcp-Name"), no_text}};
    const mhg_header no_name[] = {{{NULL, 0}, TEXT("a")}};
    const struct {
        const mhg_guard *guard;
        const mhg_request *request;
        void *storage;
    } starts[] = {
        {NULL, &request, run.storage},
        {guard, NULL, run.storage},
        {guard, &request, NULL},
        {guard, &(mhg_request){no_text, NULL, 0}, run.storage},
        {guard, &(mhg_request){TEXT("POST"), NULL, 1}, run.storage},
        {guard, &POST(no_value), run.storage},
        {guard, &POST(no_name), run.storage},
    };
    for (size_t i = 0; i < COUNT(starts); i++) {
        EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
        EXPECT(mhg_check_begin(run.check, starts[i].guard, starts[i].request, starts[i].storage,
                               run.storage_len) == MHG_ERROR_NULL);
        expect_not_begun(run.check, MHG_ERROR_ORDER);

        EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
        EXPECT(mhg_check_whole(run.check, starts[i].guard, starts[i].request, str(truth),
                               starts[i].storage, run.storage_len) == MHG_ERROR_NULL);
        expect_not_begun(run.check, MHG_ERROR_ORDER);
    }
    EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
    EXPECT(mhg_check_fail(run.check, guard, 0) == MHG_ERROR_ARGUMENT);
    expect_not_begun(run.check, MHG_ERROR_ORDER);
}

static void null_returns_a_code(trial run, const mhg_guard *guard) {
    mhg_str value;
    size_t count;
    expect_not_begun(NULL, MHG_ERROR_NULL);
    EXPECT(mhg_check_begin(NULL, guard, &request, run.storage, 1) == MHG_ERROR_NULL);
    EXPECT(mhg_check_whole(run.check, guard, &request, no_text, run.storage, 1) == MHG_ERROR_NULL);
    EXPECT(mhg_check_headers_for(NULL, guard, str(truth), run.storage, 1) == MHG_ERROR_NULL);
    EXPECT(mhg_check_headers_for(run.check, guard, no_text, run.storage, 1) == MHG_ERROR_NULL);
    EXPECT(mhg_check_fail(NULL, guard, MHG_FAULT_INTERNAL) == MHG_ERROR_NULL);
    EXPECT(mhg_reason_at(0, NULL) == MHG_ERROR_NULL && !mhg_is_mcp_header(no_text));
    EXPECT(mhg_guard_mode(NULL) == MHG_MODE_ON && mhg_guard_body_limit(NULL) == 0);
    EXPECT(mhg_guard_storage_len(NULL, &request) == 0);

    EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
    EXPECT(mhg_check_pass(run.check, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_check_verified(run.check, NULL, 1, &count) == MHG_ERROR_NULL);
    EXPECT(mhg_check_edits(run.check, NULL, 0, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_check_variable(run.check, no_text, &value) == MHG_ERROR_NULL);
    EXPECT(mhg_check_variable(run.check, str("name"), NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_check_variables(run.check, str(""), NULL, 0, &count, NULL) == MHG_ERROR_NULL);

    EXPECT(whole(&run, guard, request, "") == MHG_REFUSED);
    EXPECT(mhg_check_refusal(run.check, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_check_reply(run.check, NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_check_log_line(run.check, &(mhg_buffer){NULL, 1, 0}) == MHG_ERROR_NULL);
}

static void calls_out_of_order_return_a_code(trial run, const mhg_guard *guard) {
    memset(run.check, 0, sizeof *run.check);
    expect_not_begun(run.check, MHG_ERROR_ORDER);

    mhg_check_begin(run.check, guard, &request, run.storage, run.storage_len);
    EXPECT(mhg_check_feed(run.check, str(truth)) == MHG_OK);
    expect_no_verdict(run.check, MHG_ERROR_ORDER);
    EXPECT(mhg_check_complete(run.check, NULL, 0) == MHG_ERROR_ORDER);
    EXPECT(mhg_check_finish(run.check) == MHG_REFUSED);

    mhg_pass pass;
    mhg_refusal refusal;
    EXPECT(mhg_check_pass(run.check, &pass) == MHG_ERROR_ORDER);
    EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
    EXPECT(mhg_check_refusal(run.check, &refusal) == MHG_ERROR_ORDER);
}

static void bytes_that_went_unchecked_spoil_the_check(trial run, const mhg_guard *guard) {
    EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
    EXPECT(mhg_check_feed(run.check, str("more")) == MHG_ERROR_ORDER);
    EXPECT(!mhg_check_forwards(run.check));

    mhg_check_begin(run.check, guard, &request, run.storage, run.storage_len);
    EXPECT(mhg_check_feed(run.check, str(truth)) == MHG_OK);
    EXPECT(mhg_check_feed(run.check, no_text) == MHG_ERROR_NULL);
    EXPECT(mhg_check_finish(run.check) == MHG_REFUSED);
}

static void short_buffers_are_filled_and_no_more(trial run, const mhg_guard *guard) {
    size_t count;
    mhg_header *one = malloc(sizeof *one);
    EXPECT(whole(&run, guard, request, truth) == MHG_PASS);
    EXPECT(mhg_check_verified(run.check, one, 1, &count) == MHG_ERROR_SHORT_BUFFER && count == 1);
    EXPECT(mhg_check_edits(run.check, NULL, 0, &count) == MHG_ERROR_SHORT_BUFFER && count == 0);

    mhg_buffer text = new_buffer(5), roomy = new_buffer(MHG_MAX_TEXT);
    EXPECT(mhg_check_variables(run.check, str("p"), one, 1, &count, &text) ==
               MHG_ERROR_SHORT_BUFFER &&
           count == 0);
    EXPECT(mhg_check_variables(run.check, str(""), one, 1, &count, &roomy) ==
               MHG_ERROR_SHORT_BUFFER &&
           count == 1);
    free(roomy.data);
    free(one);

    EXPECT(whole(&run, guard, request, "") == MHG_REFUSED);
    EXPECT(mhg_check_reply(run.check, &text) == MHG_ERROR_SHORT_BUFFER && holds(text, "{\"jso"));
    EXPECT(mhg_check_log_line(run.check, &text) == MHG_ERROR_SHORT_BUFFER && holds(text, "refus"));
    free(text.data);
}

static void short_storage_never_gives_a_wrong_verdict(trial run, const mhg_guard *guard) {
    size_t enough = mhg_guard_storage_len(guard, &request);
    for (size_t len = 0; len <= enough; len++) {
        trial cramped = {run.check, malloc(len), len};
        mhg_result result = whole(&cramped, guard, request, truth);
        EXPECT(result == MHG_PASS ? len > 0 : result == MHG_ERROR_SHORT_BUFFER && len < enough);
        EXPECT(mhg_check_forwards(run.check) == (result == MHG_PASS));
        free(cramped.storage);
    }
}

void test_misuse(void) {
    const mhg_guard *guard = guard_with(NULL, NULL);
    trial run = new_trial(guard, &request);
    a_failed_start_forgets_the_last_pass(run, guard);
    null_returns_a_code(run, guard);
    calls_out_of_order_return_a_code(run, guard);
    bytes_that_went_unchecked_spoil_the_check(run, guard);
    short_buffers_are_filled_and_no_more(run, guard);
    short_storage_never_gives_a_wrong_verdict(run, guard);
    end_trial(run);
}
