#include "support.h"

static const mhg_str region[] = {TEXT("region")}, shard[] = {TEXT("where"), TEXT("shard")},
                     dry_run[] = {TEXT("dry_run")}, a[] = {TEXT("a")}, b[] = {TEXT("b")},
                     tenant[] = {TEXT("tenant")}, capital_a[] = {TEXT("A")};
static const mhg_annotation query[] = {
    {TEXT("Region"), {region, 1}, MHG_TYPE_STRING},
    {TEXT("Shard"), {shard, 2}, MHG_TYPE_INTEGER},
    {TEXT("Dry-Run"), {dry_run, 1}, MHG_TYPE_BOOLEAN},
};
static const mhg_annotation awkward[] = {
    {TEXT("A_B"), {a, 1}, MHG_TYPE_ANY},
    {TEXT("A-B"), {b, 1}, MHG_TYPE_ANY},
    {TEXT("tenant_id"), {tenant, 1}, MHG_TYPE_ANY},
};
static const mhg_path twin = {capital_a, 1};
static const mhg_tool tools[] = {
    {.name = TEXT("query"),
     .annotations = query,
     .annotation_count = COUNT(query),
     .read_only = true},
    {.name = TEXT("awkward"), .annotations = awkward, .annotation_count = COUNT(awkward)},
    {TEXT("twins"), awkward, 1, .twins = &twin, .twin_count = 1, .additive = true},
    {.name = TEXT("blocked"), .blocked = true},
};

mhg_str str(const char *text) {
    return (mhg_str){text, strlen(text)};
}

bool is(mhg_str text, const char *expected) {
    return text.data != NULL && text.len == strlen(expected) &&
           memcmp(text.data, expected, text.len) == 0;
}

bool holds(mhg_buffer buffer, const char *part) {
    return memmem(buffer.data, buffer.len, part, strlen(part)) != NULL;
}

mhg_buffer new_buffer(size_t capacity) {
    return (mhg_buffer){malloc(capacity), capacity, 0};
}

mhg_settings settings_with(const char *name, const char *value) {
    mhg_settings settings;
    EXPECT(mhg_settings_init(&settings) == MHG_OK);
    EXPECT(name == NULL || mhg_settings_set(&settings, str(name), str(value), NULL) == MHG_OK);
    return settings;
}

const mhg_guard *guard_with(const char *name, const char *value) {
    static char *memory;
    mhg_settings settings = settings_with(name, value);
    const mhg_guard *guard;
    size_t len;

    EXPECT(mhg_guard_memory_len(tools, COUNT(tools), &len) == MHG_OK);
    free(memory);
    memory = malloc(1 + len); /* misaligned on purpose */
    EXPECT(mhg_guard_init(&settings, tools, COUNT(tools), memory + 1, len, &guard, NULL) == MHG_OK);
    return guard;
}

trial new_trial(const mhg_guard *guard, const mhg_request *request) {
    size_t len = mhg_guard_storage_len(guard, request);
    return (trial){malloc(sizeof(mhg_check)), malloc(len), len};
}

mhg_result whole(trial *run, const mhg_guard *guard, mhg_request request, const char *body) {
    return mhg_check_whole(run->check, guard, &request, str(body), run->storage, run->storage_len);
}

void end_trial(trial run) {
    free(run.check);
    free(run.storage);
}

mhg_str variable(const mhg_check *check, const char *name) {
    mhg_str value;
    mhg_result result = mhg_check_variable(check, str(name), &value);
    EXPECT(result == (value.data != NULL ? MHG_OK : MHG_ABSENT));
    return value;
}

int main(void) {
    test_settings();
    test_checks();
    test_misuse();
    test_sources();
    puts("the C tests passed");
    return 0;
}
