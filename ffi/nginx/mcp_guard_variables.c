/* The $mcp_* variables, and nginx's cache of values that were read before the check. */

#include "mcp_guard.h"

static const ngx_str_t prefix = ngx_string("mcp_");
static const ngx_str_t header_prefix = ngx_string("http_mcp_");

/* A rule in a `server` block can never match, which its author should hear of. */
static void warn_if_read_by_server_rule(ngx_http_request_t *r, const ngx_str_t *name) {
    static ngx_flag_t warned;
    const ngx_http_core_main_conf_t *core = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    ngx_uint_t find_location = core->phase_engine.location_rewrite_index - 1;

    if (!warned && (ngx_uint_t)r->phase_handler < find_location && r->headers_out.status == 0) {
        warned = 1;
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "mcp_guard: $%V is empty in the rules of a server block, which run before "
                      "the guard; move the rule into the location",
                      name);
    }
}

static ngx_int_t get_variable(ngx_http_request_t *r, ngx_http_variable_value_t *variable,
                              uintptr_t data) {
    const ngx_str_t *name = (const ngx_str_t *)data;
    const mcp_guard_ctx_t *ctx = mcp_guard_find_ctx(r);
    if (ctx == NULL) {
        ctx = mcp_guard_find_ctx(r->main);
    }
    if (ctx == NULL) {
        warn_if_read_by_server_rule(r, name);
    }

    mhg_str key = {(const char *)name->data + prefix.len, name->len - prefix.len};
    mhg_str value;
    if (ctx != NULL && mhg_check_variable(&ctx->check, key, &value) == MHG_OK) {
        *variable =
            (ngx_http_variable_value_t){.valid = 1, .len = value.len, .data = (u_char *)value.data};
    } else {
        *variable = (ngx_http_variable_value_t){.not_found = 1};
    }
    return NGX_OK;
}

static ngx_int_t add_variable(ngx_conf_t *cf, ngx_str_t *name, ngx_uint_t flags) {
    ngx_http_variable_t *variable = ngx_http_add_variable(cf, name, flags);
    if (variable == NULL) {
        return NGX_ERROR;
    }
    variable->get_handler = get_variable;
    variable->data = (uintptr_t)name; /* for a prefix, nginx passes the whole name instead */
    return NGX_OK;
}

ngx_int_t mcp_guard_add_variables(ngx_conf_t *cf) {
    static ngx_str_t parameters = ngx_string("mcp_param_");
    static ngx_str_t names[] = {
        ngx_string("mcp_method"), ngx_string("mcp_name"),    ngx_string("mcp_version"),
        ngx_string("mcp_era"),    ngx_string("mcp_verdict"), ngx_string("mcp_reason"),
    };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (add_variable(cf, &names[i], NGX_HTTP_VAR_NOCACHEABLE) != NGX_OK) {
            return NGX_ERROR;
        }
    }
    return add_variable(cf, &parameters, NGX_HTTP_VAR_NOCACHEABLE | NGX_HTTP_VAR_PREFIX);
}

/* Whether a block such as `map` defines it, rather than `set` (weak) or a capture (no data). */
static ngx_flag_t is_computed(const ngx_http_variable_t *variable) {
    ngx_uint_t kind = variable->flags & (NGX_HTTP_VAR_CHANGEABLE | NGX_HTTP_VAR_WEAK);
    return kind == NGX_HTTP_VAR_CHANGEABLE && variable->data != 0 && variable->set_handler == NULL;
}

static ngx_flag_t depends_on_check(const ngx_http_variable_t *variable) {
    return variable->get_handler == get_variable ||
           (variable->name.len > header_prefix.len &&
            ngx_strncmp(variable->name.data, header_prefix.data, header_prefix.len) == 0);
}

/* nginx keeps a value once it is read, that of a `map` too. If $mcp_* or $http_mcp_* was read
 * before this check, a deny rule could go by the old value, so what may stem from it is dropped. */
void mcp_guard_flush_variables(ngx_http_request_t *r) {
    const ngx_http_core_main_conf_t *core = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    const ngx_http_variable_t *variables = core->variables.elts;
    ngx_http_variable_value_t *values = r->variables;

    ngx_flag_t stale = 0;
    for (ngx_uint_t i = 0; i < core->variables.nelts && !stale; i++) {
        stale = (values[i].valid || values[i].not_found) && depends_on_check(&variables[i]);
    }
    for (ngx_uint_t i = 0; i < core->variables.nelts && stale; i++) {
        if (depends_on_check(&variables[i]) || is_computed(&variables[i])) {
            values[i].valid = 0;
            values[i].not_found = 0;
        }
    }
}
