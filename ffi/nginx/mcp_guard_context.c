/* The memory of a check, and how a request finds it again.
 *
 * A context has storage enough for any request, of which a usual one touches little. Each worker
 * reuses some, along with their guards: to measure a request, allocate for it and acquire a guard
 * would cost a good part of its check. A guard is reused only within a period. That ends with the
 * timer, or once a request gets another guard, so that no later one goes back to an older catalog.
 */

#include "mcp_guard.h"

#define MAX_SPARES 64

static struct {
    ngx_uint_t period;
    const mhg_guard *guard; /* that of the period; only compared */
    ngx_uint_t count;
    mcp_guard_ctx_t *items[MAX_SPARES];
} spares;

static void end_lease(mcp_guard_lease_t *lease) {
    mhg_guard_release(lease->guard);
    lease->guard = NULL;
    lease->source = NULL;
}

void mcp_guard_end_period(void) {
    spares.period++;
    for (ngx_uint_t i = 0; i < spares.count; i++) {
        end_lease(&spares.items[i]->lease);
    }
}

static void release_ctx(void *data) {
    mcp_guard_ctx_t *ctx = data;
    if (ctx->lease.period != spares.period || spares.count == MAX_SPARES) {
        end_lease(&ctx->lease);
    }
    if (spares.count < MAX_SPARES) {
        spares.items[spares.count++] = ctx;
    } else {
        ngx_free(ctx);
    }
}

/* Gives a spare, which may be NULL, the source's current guard and storage enough for it. */
static mcp_guard_ctx_t *renew(mcp_guard_ctx_t *ctx, const mhg_source *source, ngx_log_t *log) {
    const mhg_guard *guard = mhg_source_acquire(source);
    if (guard != spares.guard) {
        spares.guard = guard;
        spares.period++;
    }
    size_t needed = mhg_guard_storage_len(guard, NULL), storage_len = 0;
    if (ctx != NULL) {
        end_lease(&ctx->lease);
        storage_len = ctx->lease.storage_len;
    }
    if (ctx == NULL || storage_len < needed) {
        ngx_free(ctx);
        storage_len = needed;
        ctx = ngx_alloc(sizeof *ctx + storage_len, log);
    }
    if (ctx == NULL) {
        mhg_guard_release(guard);
        return NULL;
    }
    ngx_flag_t enforces = mhg_guard_mode(guard) != MHG_MODE_REPORT;
    ctx->lease = (mcp_guard_lease_t){source, guard, spares.period, enforces, storage_len};
    return ctx;
}

mcp_guard_ctx_t *mcp_guard_create_ctx(ngx_http_request_t *r, const mhg_source *source) {
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, 0);
    if (cleanup == NULL) {
        return NULL;
    }
    mcp_guard_ctx_t *ctx = spares.count > 0 ? spares.items[--spares.count] : NULL;
    if (ctx == NULL || ctx->lease.source != source || ctx->lease.period != spares.period) {
        ctx = renew(ctx, source, r->connection->log);
    }
    if (ctx == NULL) {
        return NULL;
    }
    ngx_memzero(ctx, offsetof(mcp_guard_ctx_t, lease));
    ctx->request = r;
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
