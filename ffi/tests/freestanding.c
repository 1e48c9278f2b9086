/* A whole program with no C library: it checks a true and a false request, and exits with 0. */

#include <mcp_header_guard.h>

#define TEXT(literal)                                                                              \
    { literal, sizeof(literal) - 1 }

/* All that the library needs of its surroundings. */

void *memmove(void *to, const void *from, size_t len) {
    for (size_t i = 0; i < len; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : len - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t len) {
    return memmove(to, from, len);
}

void *memset(void *to, int byte, size_t len) {
    for (size_t i = 0; i < len; i++) {
        ((char *)to)[i] = (char)byte;
    }
    return to;
}

int memcmp(const void *left, const void *right, size_t len) {
    int difference = 0;
    for (size_t i = 0; i < len && difference == 0; i++) {
        difference = ((const unsigned char *)left)[i] - ((const unsigned char *)right)[i];
    }
    return difference;
}

int bcmp(const void *left, const void *right, size_t len) {
    return memcmp(left, right, len);
}

static bool checks_two_requests(void) {
    static const mhg_str path[] = {TEXT("region")};
    static const mhg_annotation region = {TEXT("Region"), {path, 1}, MHG_TYPE_STRING};
    static const mhg_tool tool = {TEXT("query"), .annotations = &region, .annotation_count = 1};
    static mhg_header headers[] = {{TEXT("Content-Type"), TEXT("application/json")},
                                   {TEXT("Mcp-Param-Region"), TEXT("eu")}};
    static const mhg_request request = {TEXT("POST"), headers, 2};
    static const mhg_str body = TEXT("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\","
                                     "\"params\":{\"name\":\"query\","
                                     "\"arguments\":{\"region\":\"eu\"}}}");
    static char memory[16 << 10], storage[128 << 10];
    static mhg_settings settings;
    static mhg_check check;
    const mhg_guard *guard;

    if (mhg_settings_init(&settings) != MHG_OK ||
        mhg_guard_init(&settings, &tool, 1, memory, sizeof memory, &guard, NULL) != MHG_OK ||
        mhg_check_whole(&check, guard, &request, body, storage, sizeof storage) != MHG_PASS) {
        return false;
    }
    headers[1].value = (mhg_str)TEXT("us");
    return mhg_check_whole(&check, guard, &request, body, storage, sizeof storage) == MHG_REFUSED;
}

#if defined(__x86_64__)
__attribute__((force_align_arg_pointer)) void _start(void) {
    __asm__ volatile("syscall" : : "a"(60), "D"(checks_two_requests() ? 0L : 1L));
}
#elif defined(__aarch64__)
void _start(void) {
    __asm__ volatile("mov x0, %0; mov x8, 93; svc 0" : : "r"(checks_two_requests() ? 0L : 1L));
}
#endif
