/* Feeds the body to the check: as it arrives, before nginx may spill it to a file, or else from
 * wherever nginx has stored it. */

#include "mcp_guard.h"

#define FILE_CHUNK_LEN 65536

static ngx_http_request_body_filter_pt next_body_filter;

static mhg_str text_of(const ngx_buf_t *buffer) {
    return (mhg_str){(const char *)buffer->pos, buffer->last - buffer->pos};
}

/* Not inlined, so that its buffer is not on the stack of every request. */
__attribute__((noinline)) static mhg_result feed_file(mhg_check *check, const ngx_buf_t *buffer) {
    u_char chunk[FILE_CHUNK_LEN];
    ngx_file_t file = *buffer->file; /* reading moves the offset, which is also the body's length */
    mhg_result result = MHG_OK;

    for (off_t at = buffer->file_pos; at < buffer->file_last && result == MHG_OK;) {
        size_t wanted = (size_t)ngx_min(buffer->file_last - at, FILE_CHUNK_LEN);
        ssize_t len = ngx_read_file(&file, chunk, wanted, at);
        if (len <= 0) {
            return MHG_ERROR_SYSTEM;
        }
        result = mhg_check_feed(check, (mhg_str){(const char *)chunk, (size_t)len});
        at += len;
    }
    return result;
}

static mhg_result feed_chain(mhg_check *check, const ngx_chain_t *link) {
    mhg_result result = MHG_OK;
    for (; link != NULL && result == MHG_OK; link = link->next) {
        result = link->buf->in_file ? feed_file(check, link->buf)
                                    : mhg_check_feed(check, text_of(link->buf));
    }
    return result;
}

static mhg_result scan_stored_body(const ngx_http_request_t *r, mhg_check *check) {
    mhg_result result = feed_chain(check, r->request_body->bufs);
    return result == MHG_OK ? mhg_check_finish(check) : result;
}

/* An earlier location gave up on the body, or streamed it (`proxy_request_buffering off`). */
static ngx_flag_t is_stored_in_part(const ngx_http_request_t *r) {
    return r->request_body->rest > 0 || r->request_body_no_buffering;
}

/* Whether the body lies in memory in one piece, as that of a small call does. */
static ngx_flag_t get_whole_body(const ngx_http_request_t *r, mhg_str *body) {
    const ngx_chain_t *link = r->request_body != NULL ? r->request_body->bufs : NULL;
    *body = link != NULL ? text_of(link->buf) : (mhg_str){NULL, 0};
    return r->request_body == NULL ||
           (!is_stored_in_part(r) && (link == NULL || (link->next == NULL && !link->buf->in_file)));
}

static mhg_result or_refusal(mcp_guard_ctx_t *ctx, mhg_result result) {
    return result < 0 ? mhg_check_fail(&ctx->check, ctx->lease.guard, MHG_FAULT_INTERNAL) : result;
}

/* MHG_OK or MHG_REFUSED. */
mhg_result mcp_guard_begin_check(ngx_http_request_t *r, mcp_guard_ctx_t *ctx) {
    mhg_request request;
    if (mcp_guard_list_headers(r, ctx, &request) != NGX_OK) {
        return or_refusal(ctx, MHG_ERROR_SYSTEM);
    }
    return or_refusal(ctx, mhg_check_begin(&ctx->check, ctx->lease.guard, &request, ctx->storage,
                                           ctx->lease.storage_len));
}

static mhg_result check_whole_body(ngx_http_request_t *r, mcp_guard_ctx_t *ctx, mhg_str body) {
    mhg_request request;
    if (mcp_guard_list_headers(r, ctx, &request) != NGX_OK) {
        return MHG_ERROR_SYSTEM;
    }
    return mhg_check_whole(&ctx->check, ctx->lease.guard, &request, body, ctx->storage,
                           ctx->lease.storage_len);
}

static mhg_result check_stored_body(ngx_http_request_t *r, mcp_guard_ctx_t *ctx) {
    if (mcp_guard_begin_check(r, ctx) != MHG_OK) {
        return MHG_REFUSED;
    }
    if (is_stored_in_part(r)) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "mcp_guard: an earlier location read the body without keeping all of it");
        return MHG_ERROR_SYSTEM;
    }
    return scan_stored_body(r, &ctx->check);
}

/* MHG_PASS or MHG_REFUSED. Unless the body was scanned as it came, this is the whole check. */
mhg_result mcp_guard_finish_check(ngx_http_request_t *r, mcp_guard_ctx_t *ctx) {
    mhg_str body;
    mhg_result result;
    if (ctx->scanning) {
        ctx->scanning = 0;
        result = mhg_check_finish(&ctx->check);
    } else if (get_whole_body(r, &body)) {
        result = check_whole_body(r, ctx, body);
    } else {
        result = check_stored_body(r, ctx);
    }

    if (result == MHG_FEED_AGAIN && r->request_body != NULL) {
        result = scan_stored_body(r, &ctx->check);
    }
    return or_refusal(ctx, result == MHG_FEED_AGAIN ? MHG_ERROR_ORDER : result);
}

static ngx_int_t body_filter(ngx_http_request_t *r, ngx_chain_t *in) {
    mcp_guard_ctx_t *ctx = ngx_http_get_module_ctx(r, ngx_http_mcp_guard_module);

    /* Once refused, a body that is still coming is not stored: it may have no end. */
    if (ctx != NULL && ctx->scanning && feed_chain(&ctx->check, in) != MHG_OK &&
        r->request_body->rest > 0 && ctx->lease.enforces) {
        ctx->judged = 1;
        r->keepalive = 0;
        return mcp_guard_refuse(r, ctx);
    }
    return next_body_filter(r, in);
}

void mcp_guard_init_body_filter(void) {
    next_body_filter = ngx_http_top_request_body_filter;
    ngx_http_top_request_body_filter = body_filter;
}
