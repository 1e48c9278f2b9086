/* Memory for the work of one hook. */
#include "module.h"

#include <stdlib.h>

/* A check runs within one hook, so all requests of a worker use the same, cached, memory. Workers
 * last as long as Envoy, so it is never freed. */
void *scratch(size_t size) {
    static _Thread_local void *bytes;
    static _Thread_local size_t capacity;
    if (size > capacity) {
        free(bytes);
        bytes = malloc(size);
        capacity = bytes ? size : 0;
    }
    return bytes;
}

/* Text whose data is NULL stays so. */
static mhg_str copy_to(char **place, mhg_str text) {
    if (!text.data)
        return text;
    mhg_str copy = {memcpy(*place, text.data, text.len), text.len};
    *place += text.len;
    return copy;
}

mhg_header *copy_headers(const mhg_header *headers, size_t count) {
    size_t size = count * sizeof *headers;
    for (size_t i = 0; i < count; i++)
        size += headers[i].name.len + headers[i].value.len;
    mhg_header *copies = malloc(size);
    if (!copies)
        return NULL;
    char *place = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        copies[i].name = copy_to(&place, headers[i].name);
        copies[i].value = copy_to(&place, headers[i].value);
    }
    return copies;
}
