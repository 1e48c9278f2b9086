/* The memory of a check, and how a request finds it again.
 *
 * A context has storage enough for any request, of which a usual one touches no page. Each worker
 * reuses some, since measuring a request and allocating for it would add a third to its check. */

#include "mcp_guard.h"

#define MAX_SPARES 64

static mcp_guard_ctx_t *spares[MAX_SPARES];
static ngx_uint_t spare_count;

static void release_ctx(void *data) {
    mcp_guard_ctx_t *ctx = data;
    mhg_guard_release(ctx->guard);
    if (spare_count < MAX_SPARES) {
        spares[spare_count++] = ctx;
    } else {
        ngx_free(ctx);
    }
}

static mcp_guard_ctx_t *take_ctx(size_t storage_len, ngx_log_t *log) {
    mcp_guard_ctx_t *ctx = spare_count > 0 ? spares[--spare_count] : NULL;
    if (ctx == NULL || ctx->storage_len < storage_len) {
        ngx_free(ctx);
        ctx = ngx_alloc(sizeof *ctx + storage_len, log);
        if (ctx == NULL) {
            return NULL;
        }
        ctx->storage_len = storage_len;
    }
    ngx_memzero(ctx, offsetof(mcp_guard_ctx_t, storage_len));
    return ctx;
}

mcp_guard_ctx_t *mcp_guard_create_ctx(ngx_http_request_t *r, const mhg_source *source) {
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, 0);
    if (cleanup == NULL) {
        return NULL;
    }
    const mhg_guard *guard = mhg_source_acquire(source);
    mcp_guard_ctx_t *ctx = take_ctx(mhg_guard_storage_len(guard, NULL), r->connection->log);
    if (ctx == NULL) {
        mhg_guard_release(guard);
        return NULL;
    }
    ctx->request = r;
    ctx->source = source;
    ctx->guard = guard;
    cleanup->handler = release_ctx;
    cleanup->data = ctx;
    ngx_http_set_ctx(r, ctx, ngx_http_mcp_guard_module);
    return ctx;
}

/* The latest check of this request. A redirect clears the module's context, but not the pool's
 * clean-up entries, of which the newest comes first. */
mcp_guard_ctx_t *mcp_guard_find_ctx(ngx_http_request_t *r) {
    mcp_guard_ctx_t *ctx = ngx_http_get_module_ctx(r, ngx_http_mcp_guard_module);
    if (ctx != NULL || !r->internal) {
        return ctx;
    }
    for (ngx_pool_cleanup_t *entry = r->pool->cleanup; entry != NULL; entry = entry->next) {
        ctx = entry->data;
        if (entry->handler == release_ctx && ctx->request == r) {
            return ctx;
        }
    }
    return NULL;
}
