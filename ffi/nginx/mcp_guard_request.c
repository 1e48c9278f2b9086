/* The rewrite-phase handler: begins a check, waits for the body, and acts on the verdict.
 *
 * It runs first in every location that a request visits, guarded or not, so it also sees a request
 * that nginx redirects before its check is over. */

#include "mcp_guard.h"

/* NGX_DECLINED if the request goes on, or else the status to finalize it with. */
static ngx_int_t act_on_verdict(ngx_http_request_t *r, mcp_guard_ctx_t *ctx, mhg_result result) {
    if (result == MHG_PASS && mcp_guard_edit_headers(r, ctx) != NGX_OK) {
        result = mhg_check_fail(&ctx->check, ctx->lease.guard, MHG_FAULT_INTERNAL);
    }
    ctx->judged = 1;
    mcp_guard_flush_variables(r);
    if (result != MHG_PASS) {
        if (!mhg_check_forwards(&ctx->check)) {
            return mcp_guard_refuse(r, ctx);
        }
        mcp_guard_log_refusal(r, ctx);
    }
    ctx->forwards = 1;
    return NGX_DECLINED;
}

/* Runs inside ngx_http_read_client_request_body if the body is all there, or else later. */
static void on_body_read(ngx_http_request_t *r) {
    mcp_guard_ctx_t *ctx = mcp_guard_find_ctx(r);
    ctx->has_body = 1;
    r->write_event_handler = ngx_http_core_run_phases;
    if (!ctx->waiting) {
        return;
    }
    ngx_int_t rc = act_on_verdict(r, ctx, mcp_guard_finish_check(r, ctx));
    if (rc == NGX_DECLINED) {
        ngx_http_core_run_phases(r);
    } else {
        ngx_http_finalize_request(r, rc);
    }
}

/* Such a body is checked in one call once nginx has stored it, which costs less than a stream. */
static ngx_flag_t came_with_the_head(const ngx_http_request_t *r) {
    return r->http_version < NGX_HTTP_VERSION_20 && !r->headers_in.chunked &&
           r->headers_in.content_length_n <= r->header_in->last - r->header_in->pos;
}

static ngx_int_t check_request(ngx_http_request_t *r, const mhg_source *source, ngx_str_t method) {
    mcp_guard_ctx_t *ctx = mcp_guard_create_ctx(r, source);
    if (ctx == NULL) {
        return NGX_ERROR;
    }
    ctx->method = method;

    if (r->request_body == NULL) {
        if (!came_with_the_head(r)) {
            if (mcp_guard_begin_check(r, ctx) != MHG_OK) {
                return act_on_verdict(r, ctx, MHG_REFUSED);
            }
            ctx->scanning = 1;
        }
        ngx_int_t rc = ngx_http_read_client_request_body(r, on_body_read);
        if (rc >= NGX_HTTP_SPECIAL_RESPONSE) {
            return rc;
        }
        if (!ctx->has_body) {
            ctx->waiting = 1;
            ngx_http_finalize_request(r, NGX_DONE);
            return NGX_DONE;
        }
        r->main->count--; /* the reading's hold on the request */
    }
    return act_on_verdict(r, ctx, mcp_guard_finish_check(r, ctx));
}

/* Reading the body failed (a bad chunk, `client_max_body_size`), and `error_page` is about to take
 * the part that did arrive elsewhere. nginx answers with its built-in page instead. */
static ngx_int_t stop_redirect(ngx_http_request_t *r) {
    r->error_page = 1;
    r->keepalive = 0;
    return r->err_status >= NGX_HTTP_BAD_REQUEST ? (ngx_int_t)r->err_status : NGX_HTTP_BAD_REQUEST;
}

/* Only a subrequest that takes a body along (`mirror`) has anything to check. */
static ngx_flag_t subrequest_needs_check(ngx_http_request_t *r, const mhg_source *source) {
    const mcp_guard_ctx_t *main_ctx = mcp_guard_find_ctx(r->main);
    return r->request_body != NULL && r->request_body->bufs != NULL &&
           (main_ctx == NULL || main_ctx->lease.source != source);
}

/* nginx refused the request before it reached a guarded location, and now fetches its error page
 * from one. */
static ngx_flag_t fetches_error_page(const ngx_http_request_t *r) {
    return r->err_status >= NGX_HTTP_BAD_REQUEST && r->method == NGX_HTTP_GET &&
           r->request_body == NULL;
}

static ngx_int_t guard_location(ngx_http_request_t *r) {
    const mcp_guard_loc_conf_t *conf = ngx_http_get_module_loc_conf(r, ngx_http_mcp_guard_module);
    const mcp_guard_ctx_t *earlier = mcp_guard_find_ctx(r);

    if (earlier != NULL && !earlier->forwards && earlier->lease.enforces) {
        return stop_redirect(r);
    }
    if (conf->source == NULL || (earlier != NULL && earlier->lease.source == conf->source)) {
        return NGX_DECLINED;
    }
    if (r != r->main && !subrequest_needs_check(r, conf->source)) {
        return NGX_DECLINED;
    }
    if (earlier == NULL && fetches_error_page(r)) {
        return ngx_http_discard_request_body(r) == NGX_OK ? NGX_DECLINED : stop_redirect(r);
    }
    return check_request(r, conf->source, earlier != NULL ? earlier->method : r->method_name);
}

/* Where no location matches, the rewrite module would run the server's rules a second time: it
 * skips them only as the first handler of the phase, and we have taken that place. */
static void skip_repeated_server_rules(ngx_http_request_t *r) {
    const ngx_http_core_srv_conf_t *server = ngx_http_get_module_srv_conf(r, ngx_http_core_module);
    if (r->loc_conf != server->ctx->loc_conf) {
        return;
    }
    const ngx_http_core_main_conf_t *core = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    ngx_uint_t rewrite_module = core->phase_engine.handlers[r->phase_handler].next - 1;
    if ((ngx_uint_t)r->phase_handler + 1 == rewrite_module) {
        r->phase_handler++;
    }
}

ngx_int_t mcp_guard_handler(ngx_http_request_t *r) {
    ngx_int_t rc = guard_location(r);
    if (rc == NGX_DECLINED) {
        skip_repeated_server_rules(r);
    }
    return rc;
}
