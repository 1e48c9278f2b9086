/* Checks a true request and a false one against the tools in a file. See docs/c-api.md. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mcp_header_guard.h>

static const char body[] =
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"run_query\","
    "\"arguments\":{\"region\":\"eu-west1\"},"
    "\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\"}}}";

static mhg_str str(const char *text) {
    return (mhg_str){text, strlen(text)};
}

static void check_request(const mhg_source *source, const char *claimed_region) {
    const mhg_header headers[] = {
        {str("Content-Type"), str("application/json")},
        {str("MCP-Protocol-Version"), str("2026-07-28")},
        {str("Mcp-Method"), str("tools/call")},
        {str("Mcp-Name"), str("run_query")},
        {str("Mcp-Param-Region"), str(claimed_region)},
    };
    const mhg_request request = {str("POST"), headers, sizeof headers / sizeof *headers};

    const mhg_guard *guard = mhg_source_acquire(source);
    size_t storage_len = mhg_guard_storage_len(guard, &request);
    void *storage = malloc(storage_len);

    mhg_check check;
    mhg_result result = mhg_check_whole(&check, guard, &request, str(body), storage, storage_len);
    if (result == MHG_PASS) {
        /* A proxy would apply mhg_check_edits, and forward the request. */
        mhg_str region;
        if (mhg_check_variable(&check, str("param_region"), &region) == MHG_OK) {
            printf("passed, for the region %.*s\n", (int)region.len, region.data);
        } else {
            puts("passed, but the tools file does not vouch for a region");
        }
    } else if (result == MHG_REFUSED) {
        char text[MHG_MAX_TEXT];
        mhg_buffer reply = {text, sizeof text, 0};
        mhg_refusal refusal;
        mhg_check_refusal(&check, &refusal);
        mhg_check_reply(&check, &reply);
        printf("%d %.*s\n", refusal.status, (int)reply.len, reply.data);
    } else {
        mhg_str cause = mhg_result_text(result);
        fprintf(stderr, "%.*s\n", (int)cause.len, cause.data);
    }

    free(storage);
    mhg_guard_release(guard);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: check TOOLS_FILE\n", stderr);
        return 2;
    }

    char text[MHG_MAX_TEXT];
    mhg_buffer error = {text, sizeof text, 0};
    mhg_settings settings;
    mhg_source *source;
    mhg_settings_init(&settings);
    if (mhg_settings_set(&settings, str("tools"), str(argv[1]), &error) != MHG_OK ||
        mhg_source_open(&settings, NULL, &source, &error) != MHG_OK) {
        fprintf(stderr, "%.*s\n", (int)error.len, error.data);
        return 1;
    }

    check_request(source, "eu-west1");
    check_request(source, "us-west1");
    mhg_source_close(source);
    return 0;
}
