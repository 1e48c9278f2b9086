/* What the files of the nginx module share. Every decision about a request is the library's. */

#ifndef MCP_GUARD_H
#define MCP_GUARD_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include <mcp_header_guard.h>

/* The directives; each is one of the library's settings. */
enum {
    MCP_GUARD_MODE,
    MCP_GUARD_TOOLS,
    MCP_GUARD_VERSIONS,
    MCP_GUARD_DERIVE,
    MCP_GUARD_UNKNOWN_TOOLS,
    MCP_GUARD_BODY_LIMIT,
    MCP_GUARD_NAMED_METHODS,
    MCP_GUARD_MIRROR,
    MCP_GUARD_PLACEMENT,
    MCP_GUARD_LOG_VALUES,
    MCP_GUARD_SETTINGS
};

typedef struct {
    ngx_str_t settings[MCP_GUARD_SETTINGS]; /* as written; no data where unset */
    const mhg_source *source;               /* NULL where the guard is off */
} mcp_guard_loc_conf_t;

typedef struct {
    ngx_array_t sources;
    ngx_event_t news;
    ngx_shm_t workers_started;       /* an ngx_atomic_t */
    ngx_array_t dependent_variables; /* the indexes of those that a check changes */
} mcp_guard_main_conf_t;

/* A request with more header lines than this takes an allocation. */
#define MCP_GUARD_USUAL_HEADERS 32

/* What a check borrows, and a later request can use again. */
typedef struct {
    const mhg_source *source;
    const mhg_guard *guard;
    ngx_uint_t period; /* in which the guard was acquired */
    ngx_flag_t enforces;
    size_t storage_len;
} mcp_guard_lease_t;

/* One check of one request. A redirect to a location with other settings starts another. */
typedef struct {
    ngx_http_request_t *request;
    ngx_str_t method;      /* as received: `error_page` turns the request's own into GET */
    ngx_buf_t *reply;      /* the refusal that is to replace nginx's error page */
    unsigned scanning : 1; /* the body goes through our filter as it arrives */
    unsigned has_body : 1; /* nginx has read it all */
    unsigned waiting : 1;  /* the phases have stopped until it has */
    unsigned judged : 1;   /* until then, `check` may still be that of another request */
    unsigned forwards : 1; /* the request may go on */
    mcp_guard_lease_t lease;
    mhg_header headers[MCP_GUARD_USUAL_HEADERS];
    mhg_check check;
    u_char storage[];
} mcp_guard_ctx_t;

extern ngx_module_t ngx_http_mcp_guard_module;

#pragma GCC visibility push(hidden)

static ngx_inline mhg_str mcp_guard_str(ngx_str_t text) {
    return (mhg_str){(const char *)text.data, text.len};
}

/* mcp_guard_sources.c */
ngx_int_t mcp_guard_init_sources(ngx_conf_t *cf, mcp_guard_main_conf_t *main_conf);
const mhg_source *mcp_guard_open_source(ngx_conf_t *cf, const mcp_guard_loc_conf_t *conf,
                                        const mhg_settings *settings);
ngx_int_t mcp_guard_follow_sources(ngx_cycle_t *cycle);

/* mcp_guard_context.c */
mcp_guard_ctx_t *mcp_guard_create_ctx(ngx_http_request_t *r, const mhg_source *source);
mcp_guard_ctx_t *mcp_guard_find_ctx(ngx_http_request_t *r);
void mcp_guard_end_period(void);

/* mcp_guard_request.c */
ngx_int_t mcp_guard_handler(ngx_http_request_t *r);

/* mcp_guard_body.c */
void mcp_guard_init_body_filter(void);
mhg_result mcp_guard_begin_check(ngx_http_request_t *r, mcp_guard_ctx_t *ctx);
mhg_result mcp_guard_finish_check(ngx_http_request_t *r, mcp_guard_ctx_t *ctx);

/* mcp_guard_headers.c */
ngx_int_t mcp_guard_list_headers(ngx_http_request_t *r, mcp_guard_ctx_t *ctx, mhg_request *request);
ngx_int_t mcp_guard_edit_headers(ngx_http_request_t *r, const mcp_guard_ctx_t *ctx);

/* mcp_guard_reply.c */
void mcp_guard_init_reply_filters(void);
void mcp_guard_log_refusal(ngx_http_request_t *r, const mcp_guard_ctx_t *ctx);
ngx_int_t mcp_guard_refuse(ngx_http_request_t *r, mcp_guard_ctx_t *ctx);

/* mcp_guard_variables.c */
ngx_int_t mcp_guard_add_variables(ngx_conf_t *cf);
ngx_int_t mcp_guard_index_variables(ngx_cycle_t *cycle);
void mcp_guard_flush_variables(ngx_http_request_t *r);

#pragma GCC visibility pop

#endif
