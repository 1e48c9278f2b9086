/* The $mcp_* variables, and nginx's cache of values that were read before the check. */

#include "mcp_guard.h"

static const ngx_str_t prefix = ngx_string("mcp_");

/* A rule that runs before the guard can never match, which its author should hear of. */
static void warn_if_read_early(ngx_http_request_t *r, const ngx_str_t *name) {
    static ngx_flag_t warned[2];
    static const char *const causes[] = {
        "in the rules of a server block, which run before the guard; "
        "move the rule into the location",
        "while nginx finds the location and applies client_max_body_size, which is before the "
        "guard; set that to 0, and limit the body with mcp_guard_body_limit",
    };
    const ngx_http_core_main_conf_t *core = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    ngx_int_t find_location = (ngx_int_t)core->phase_engine.location_rewrite_index - 1;
    ngx_uint_t cause = r->phase_handler == find_location;

    if (r->phase_handler <= find_location && r->headers_out.status == 0 && !warned[cause]) {
        warned[cause] = 1;
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0, "mcp_guard: $%V is empty %s", name,
                      causes[cause]);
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
        warn_if_read_early(r, name);
    }

    mhg_str key = {(const char *)name->data + prefix.len, name->len - prefix.len};
    mhg_str value;
    if (ctx != NULL && ctx->judged && mhg_check_variable(&ctx->check, key, &value) == MHG_OK) {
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
    mhg_str key;

    for (size_t i = 0; mhg_variable_at(i, &key) == MHG_OK; i++) {
        ngx_str_t *name = ngx_palloc(cf->pool, sizeof *name + prefix.len + key.len);
        if (name == NULL) {
            return NGX_ERROR;
        }
        *name = (ngx_str_t){prefix.len + key.len, (u_char *)(name + 1)};
        ngx_sprintf(name->data, "%V%*s", &prefix, key.len, key.data);
        if (add_variable(cf, name, NGX_HTTP_VAR_NOCACHEABLE) != NGX_OK) {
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

static ngx_flag_t starts_with(const ngx_str_t *name, const char *start) {
    size_t len = ngx_strlen(start);
    return name->len >= len && ngx_strncmp(name->data, start, len) == 0;
}

/* Ours, and those of the headers that a pass may edit. */
static ngx_flag_t depends_on_check(const ngx_http_variable_t *variable) {
    return variable->get_handler == get_variable || starts_with(&variable->name, "http_mcp_") ||
           (starts_with(&variable->name, "http_upgrade") &&
            variable->name.len == ngx_strlen("http_upgrade"));
}

/* Runs once the configuration is whole, so that no request has to look at names. */
ngx_int_t mcp_guard_index_variables(ngx_cycle_t *cycle) {
    mcp_guard_main_conf_t *main_conf =
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_mcp_guard_module);
    if (main_conf == NULL) {
        return NGX_OK;
    }
    const ngx_http_core_main_conf_t *core =
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_core_module);
    const ngx_http_variable_t *variables = core->variables.elts;
    ngx_array_t *indexes = &main_conf->dependent_variables;

    if (ngx_array_init(indexes, cycle->pool, core->variables.nelts, sizeof(ngx_uint_t)) != NGX_OK) {
        return NGX_ERROR;
    }
    for (ngx_uint_t i = 0; i < core->variables.nelts; i++) {
        if (depends_on_check(&variables[i])) {
            ((ngx_uint_t *)indexes->elts)[indexes->nelts++] = i;
        }
    }
    return NGX_OK;
}

static ngx_flag_t was_any_read(const ngx_http_request_t *r) {
    const mcp_guard_main_conf_t *main_conf =
        ngx_http_get_module_main_conf(r, ngx_http_mcp_guard_module);
    const ngx_uint_t *indexes = main_conf->dependent_variables.elts;
    for (ngx_uint_t i = 0; i < main_conf->dependent_variables.nelts; i++) {
        if (r->variables[indexes[i]].valid || r->variables[indexes[i]].not_found) {
            return 1;
        }
    }
    return 0;
}

/* nginx keeps a value once it is read, that of a `map` too. If one that a check changes was read
 * before it, a deny rule could go by the old value, so what may stem from it is dropped. */
void mcp_guard_flush_variables(ngx_http_request_t *r) {
    if (!was_any_read(r)) {
        return;
    }
    const ngx_http_core_main_conf_t *core = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    const ngx_http_variable_t *variables = core->variables.elts;
    for (ngx_uint_t i = 0; i < core->variables.nelts; i++) {
        if (depends_on_check(&variables[i]) || is_computed(&variables[i])) {
            r->variables[i].valid = 0;
            r->variables[i].not_found = 0;
        }
    }
}
