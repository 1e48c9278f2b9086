/* Preloaded into Envoy in place of ASan, which crashes when it is loaded ahead of Envoy's built-in
 * tcmalloc. Loaded here it replaces no function, so the module calls ASan's by name. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Where ASan keeps its shadow memory on x86-64. */
#define SHADOW_START ((void *)0x7fff7000)
#define SHADOW_LEN 0x100000001000

__attribute__((constructor)) static void start_asan(void) {
    /* tcmalloc picks its addresses at random, so it must do that while these are taken. */
    if (mmap(SHADOW_START, SHADOW_LEN, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
             0) == MAP_FAILED)
        abort();
    /* cppcheck-suppress unusedAllocatedMemory */
    void *volatile first_allocation = malloc(1);
    free(first_allocation);
    munmap(SHADOW_START, SHADOW_LEN);
    if (!dlopen(LIBASAN, RTLD_NOW))
        abort();
}
