/* Logs and answers a refusal.
 *
 * The only way to stop nginx in the middle of a body is to fail with a status. So every refusal
 * does that, which also leaves discarding the body and lingering to nginx, and two filters put the
 * JSON-RPC error in place of the built-in page. They touch no other response. */

#include "mcp_guard.h"

static ngx_http_output_header_filter_pt next_header_filter;
static ngx_http_output_body_filter_pt next_body_filter;

/* The level is that of nginx's own `deny` and `limit_req`. */
void mcp_guard_log_refusal(ngx_http_request_t *r, const mcp_guard_ctx_t *ctx) {
    char text[MHG_MAX_TEXT];
    mhg_buffer line = {text, sizeof text, 0};
    if (mhg_check_log_line(&ctx->check, &line) == MHG_OK) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0, "mcp_guard: %*s", line.len, line.data);
    }
}

/* Returns the status to finalize the request with. */
ngx_int_t mcp_guard_refuse(ngx_http_request_t *r, mcp_guard_ctx_t *ctx) {
    mcp_guard_log_refusal(r, ctx);
    r->error_page = 1; /* as if one had been tried: no `error_page` may take the request on */

    ngx_buf_t *buffer = ngx_create_temp_buf(r->pool, MHG_MAX_TEXT);
    if (buffer == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }
    mhg_buffer reply = {(char *)buffer->pos, MHG_MAX_TEXT, 0};
    if (mhg_check_reply(&ctx->check, &reply) != MHG_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }
    buffer->last += reply.len;
    buffer->last_buf = r == r->main;
    buffer->last_in_chain = 1;
    ctx->reply = buffer;

    /* A stand-in for the real status: on 400, nginx would close the connection. */
    return NGX_HTTP_FORBIDDEN;
}

static ngx_int_t header_filter(ngx_http_request_t *r) {
    const mcp_guard_ctx_t *ctx = ngx_http_get_module_ctx(r, ngx_http_mcp_guard_module);
    mhg_refusal refusal;
    if (ctx == NULL || ctx->reply == NULL || mhg_check_refusal(&ctx->check, &refusal) != MHG_OK) {
        return next_header_filter(r);
    }

    r->err_status = r->headers_out.status = refusal.status;
    r->headers_out.content_length_n = ngx_buf_size(ctx->reply);
    ngx_str_set(&r->headers_out.content_type, "application/json");
    r->headers_out.content_type_len = r->headers_out.content_type.len;
    if (refusal.status == NGX_HTTP_REQUEST_ENTITY_TOO_LARGE) {
        r->keepalive = 0;
    }

    if (refusal.allow.len > 0) {
        ngx_table_elt_t *allow = ngx_list_push(&r->headers_out.headers);
        if (allow == NULL) {
            return NGX_ERROR;
        }
        *allow = (ngx_table_elt_t){
            .hash = 1,
            .key = ngx_string("Allow"),
            .value = {refusal.allow.len, (u_char *)refusal.allow.data},
        };
    }
    return next_header_filter(r);
}

static ngx_int_t body_filter(ngx_http_request_t *r, ngx_chain_t *in) {
    mcp_guard_ctx_t *ctx = ngx_http_get_module_ctx(r, ngx_http_mcp_guard_module);
    if (ctx == NULL || ctx->reply == NULL) {
        return next_body_filter(r, in);
    }

    /* The built-in page comes in one call. */
    for (; in != NULL; in = in->next) {
        in->buf->pos = in->buf->last;
    }
    ngx_chain_t out = {ctx->reply, NULL};
    ctx->reply = NULL;
    return next_body_filter(r, &out);
}

void mcp_guard_init_reply_filters(void) {
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = header_filter;
    next_body_filter = ngx_http_top_body_filter;
    ngx_http_top_body_filter = body_filter;
}
