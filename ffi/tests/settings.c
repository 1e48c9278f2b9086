/* Settings, and static catalogs that are at fault. */

#include "support.h"

static uint64_t body_limit_of(const mhg_settings *settings) {
    mhg_source *source;
    EXPECT(mhg_source_open(settings, NULL, &source, NULL) == MHG_OK);
    const mhg_guard *guard = mhg_source_acquire(source);
    uint64_t limit = mhg_guard_body_limit(guard);
    mhg_guard_release(guard);
    mhg_source_close(source);
    return limit;
}

static void the_library_has_the_version_of_the_header(void) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", MHG_VERSION_MAJOR, MHG_VERSION_MINOR,
             MHG_VERSION_PATCH);
    EXPECT(is(mhg_version(), version));
}

static void each_result_has_its_words(void) {
    for (mhg_result code = MHG_ERROR_SYSTEM - 1; code <= MHG_ABSENT + 1; code++) {
        bool is_known = code >= MHG_ERROR_SYSTEM && code <= MHG_ABSENT;
        EXPECT(is(mhg_result_text(code), "unknown result code") != is_known);
    }
}

static void settings_are_copied_by_assignment(void) {
    mhg_settings outer = settings_with("body_limit", "2k");
    mhg_settings inner = outer;
    EXPECT(mhg_settings_set(&inner, str("mode"), str(" Report\r\n"), NULL) == MHG_OK);
    EXPECT(mhg_settings_mode(&outer) == MHG_MODE_ON &&
           mhg_settings_mode(&inner) == MHG_MODE_REPORT);
    EXPECT(body_limit_of(&inner) == 2048);
}

static void a_bad_setting_is_named(mhg_buffer error) {
    static const char *const bad[][3] = {
        {"mode", "loud", "mode must be on, report or off; got \"loud\""},
        {"log_values", "", "log_values must be on or off"},
        {"derive", "a\nb", "derive must be off, legacy or all; got \"a\\nb\""},
        {"versions", "\xff", "UTF-8"},
        {"tool", "x",
         "\"tool\" is no setting; there are mode, tools, log_values, variables, versions"},
        {"variables", " , ", "at least one"},
        {"variables", "verdict mcp_tool", "without the proxy's prefix"},
        {"variables", "param_Dry-Run", "param_dry_run"},
    };
    mhg_settings settings = settings_with("mode", "report");
    for (size_t i = 0; i < COUNT(bad); i++) {
        EXPECT(mhg_settings_set(&settings, str(bad[i][0]), str(bad[i][1]), &error) ==
               MHG_ERROR_SETTING);
        EXPECT(holds(error, bad[i][2]) && mhg_settings_mode(&settings) == MHG_MODE_REPORT);
    }

    static const char long_path[4097];
    EXPECT(mhg_settings_set(&settings, str("tools"), (mhg_str){long_path, sizeof long_path},
                            &error) == MHG_ERROR_SETTING);
    EXPECT(holds(error, "at most 4,096 bytes") && error.len == error.capacity);
}

static void settings_must_be_initialized(void) {
    static mhg_settings zeroed;
    EXPECT(mhg_settings_init(NULL) == MHG_ERROR_NULL && mhg_settings_mode(NULL) == MHG_MODE_ON);
    EXPECT(mhg_settings_set(NULL, str("mode"), str("on"), NULL) == MHG_ERROR_NULL);
    EXPECT(mhg_settings_set(&zeroed, str("mode"), str("on"), NULL) == MHG_ERROR_ORDER);
    EXPECT(mhg_settings_set_json(NULL, str("{}"), NULL) == MHG_ERROR_NULL);
}

static void json_sets_all_or_nothing(mhg_buffer error) {
    mhg_settings settings = settings_with(NULL, NULL);
    const char *good = "{\"mode\": false, \"body_limit\": 4.096e+03,"
                       " \"versions\": [\"2026-07-28\", \"2027-01-01\"]}";
    EXPECT(mhg_settings_set_json(&settings, str(" \n"), &error) == MHG_OK);
    EXPECT(mhg_settings_set_json(&settings, str(good), &error) == MHG_OK);
    EXPECT(mhg_settings_mode(&settings) == MHG_MODE_OFF);

    static const char *const bad[][2] = {
        {"{\"body_limit\": 1, \"derive\": 2}", "derive must be"},
        {"{\"tools\": null}", "\"tools\" must be a string"},
        {"[]", "must be a JSON object"},
    };
    for (size_t i = 0; i < COUNT(bad); i++) {
        EXPECT(mhg_settings_set_json(&settings, str(bad[i][0]), &error) == MHG_ERROR_SETTING);
        EXPECT(holds(error, bad[i][1]) && body_limit_of(&settings) == 4096);
    }
}

static mhg_result init_with(const mhg_settings *settings, mhg_annotation annotation, size_t lacking,
                            mhg_buffer *error) {
    const mhg_tool tool = {.name = TEXT("t"), .annotations = &annotation, .annotation_count = 1};
    const mhg_guard *guard;
    size_t len;
    EXPECT(mhg_guard_memory_len(&tool, 1, &len) == MHG_OK);
    len -= lacking < len ? lacking : len;

    void *memory = malloc(len);
    mhg_result result = mhg_guard_init(settings, &tool, 1, memory, len, &guard, error);
    EXPECT((guard != NULL) == (result == MHG_OK));
    mhg_guard_release(guard);
    free(memory);
    return result;
}

static void a_bad_static_tool_is_named(mhg_buffer error) {
    static const mhg_str keys[17] = {TEXT("k")};
    const struct {
        mhg_annotation annotation;
        mhg_result code;
        const char *cause;
    } bad[] = {
        {{TEXT("a b"), {keys, 1}, MHG_TYPE_ANY}, MHG_ERROR_CATALOG, "HTTP token"},
        {{TEXT("\xff"), {keys, 1}, MHG_TYPE_ANY}, MHG_ERROR_CATALOG, "UTF-8"},
        {{TEXT("K"), {keys, 17}, MHG_TYPE_ANY}, MHG_ERROR_CATALOG, "1 to 16 keys"},
        {{TEXT("K"), {NULL, 1}, MHG_TYPE_ANY}, MHG_ERROR_NULL, "NULL"},
        {{TEXT("K"), {keys, 1}, 4}, MHG_ERROR_ARGUMENT, "MHG_TYPE_"},
    };
    mhg_settings settings = settings_with(NULL, NULL);
    for (size_t i = 0; i < COUNT(bad); i++) {
        EXPECT(init_with(&settings, bad[i].annotation, 0, &error) == bad[i].code);
        EXPECT(holds(error, "tool \"t\": ") && holds(error, bad[i].cause));
    }

    const mhg_annotation good = {TEXT("K"), {keys, 16}, MHG_TYPE_ANY};
    EXPECT(init_with(&settings, good, 0, NULL) == MHG_OK);
    /* The length allows for any alignment, so a few bytes may be spare. */
    EXPECT(init_with(&settings, good, 128, NULL) == MHG_ERROR_SHORT_BUFFER);
    EXPECT(init_with(&settings, good, SIZE_MAX, NULL) == MHG_ERROR_SHORT_BUFFER);
    EXPECT(init_with(NULL, good, 0, NULL) == MHG_ERROR_NULL);
    settings = settings_with("mirror", "t/a=A:string");
    EXPECT(init_with(&settings, good, 0, &error) == MHG_ERROR_SETTING && holds(error, "mirror"));
    settings = settings_with("tools", "tools.json");
    EXPECT(init_with(&settings, good, 0, NULL) == MHG_ERROR_SETTING);
}

void test_settings(void) {
    mhg_buffer error = new_buffer(256);
    the_library_has_the_version_of_the_header();
    each_result_has_its_words();
    settings_are_copied_by_assignment();
    a_bad_setting_is_named(error);
    settings_must_be_initialized();
    json_sets_all_or_nothing(error);
    a_bad_static_tool_is_named(error);
    free(error.data);
}
