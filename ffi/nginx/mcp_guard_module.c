/* The module's directives and their inheritance. The library parses every value. */

#include "mcp_guard.h"

static const ngx_str_t setting_names[MCP_GUARD_SETTINGS] = {
    [MCP_GUARD_MODE] = ngx_string("mode"),
    [MCP_GUARD_TOOLS] = ngx_string("tools"),
    [MCP_GUARD_VERSIONS] = ngx_string("versions"),
    [MCP_GUARD_DERIVE] = ngx_string("derive"),
    [MCP_GUARD_UNKNOWN_TOOLS] = ngx_string("unknown_tools"),
    [MCP_GUARD_BODY_LIMIT] = ngx_string("body_limit"),
    [MCP_GUARD_NAMED_METHODS] = ngx_string("named_methods"),
    [MCP_GUARD_MIRROR] = ngx_string("mirror"),
    [MCP_GUARD_PLACEMENT] = ngx_string("placement"),
    [MCP_GUARD_LOG_VALUES] = ngx_string("log_values"),
};

/* nginx writes a list as arguments, the library with commas. */
static ngx_int_t join_arguments(ngx_conf_t *cf, ngx_str_t *joined) {
    const ngx_str_t *arguments = cf->args->elts;
    size_t room = 0;
    for (ngx_uint_t i = 1; i < cf->args->nelts; i++) {
        room += arguments[i].len + 1;
    }

    joined->data = ngx_pnalloc(cf->pool, room);
    if (joined->data == NULL) {
        return NGX_ERROR;
    }
    joined->len = room - 1;

    u_char *end = joined->data;
    for (ngx_uint_t i = 1; i < cf->args->nelts; i++) {
        end = ngx_sprintf(end, "%V,", &arguments[i]);
    }
    return NGX_OK;
}

static ngx_int_t parse_settings(ngx_conf_t *cf, const mcp_guard_loc_conf_t *conf,
                                mhg_settings *settings) {
    char text[MHG_MAX_TEXT];
    mhg_buffer error = {text, sizeof text, 0};

    mhg_settings_init(settings);
    for (ngx_uint_t i = 0; i < MCP_GUARD_SETTINGS; i++) {
        if (conf->settings[i].data != NULL &&
            mhg_settings_set(settings, mcp_guard_str(setting_names[i]),
                             mcp_guard_str(conf->settings[i]), &error) != MHG_OK) {
            ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "mcp_guard: %*s", error.len, error.data);
            return NGX_ERROR;
        }
    }
    return NGX_OK;
}

static char *set_directive(ngx_conf_t *cf, ngx_command_t *command, void *data) {
    mcp_guard_loc_conf_t *conf = data;
    ngx_str_t *value = &conf->settings[command->offset];

    if (value->data != NULL) {
        return "is duplicate";
    }
    if (join_arguments(cf, value) != NGX_OK) {
        return NGX_CONF_ERROR;
    }
    if (command->offset == MCP_GUARD_TOOLS && value->len > 0 &&
        ngx_conf_full_name(cf->cycle, value, 1) != NGX_OK) {
        return NGX_CONF_ERROR;
    }

    /* Parsed now as well as after merging, so that an error names this line. */
    mhg_settings settings;
    return parse_settings(cf, conf, &settings) == NGX_OK ? NGX_CONF_OK : NGX_CONF_ERROR;
}

static void *create_main_conf(ngx_conf_t *cf) {
    mcp_guard_main_conf_t *conf = ngx_pcalloc(cf->pool, sizeof *conf);
    return conf != NULL && mcp_guard_init_sources(cf, conf) == NGX_OK ? conf : NULL;
}

static void *create_loc_conf(ngx_conf_t *cf) {
    return ngx_pcalloc(cf->pool, sizeof(mcp_guard_loc_conf_t));
}

/* Also runs for each `if` and `limit_except` block, which would otherwise be unguarded. */
static char *merge_loc_conf(ngx_conf_t *cf, void *outer, void *inner) {
    const mcp_guard_loc_conf_t *parent = outer;
    mcp_guard_loc_conf_t *conf = inner;

    for (ngx_uint_t i = 0; i < MCP_GUARD_SETTINGS; i++) {
        if (conf->settings[i].data == NULL) {
            conf->settings[i] = parent->settings[i];
        }
    }

    mhg_settings settings;
    if (parse_settings(cf, conf, &settings) != NGX_OK) {
        return NGX_CONF_ERROR;
    }
    if (conf->settings[MCP_GUARD_MODE].data == NULL ||
        mhg_settings_mode(&settings) == MHG_MODE_OFF) {
        return NGX_CONF_OK;
    }

    conf->source = mcp_guard_open_source(cf, conf, &settings);
    return conf->source != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
}

static ngx_int_t install_handlers(ngx_conf_t *cf) {
    ngx_http_core_main_conf_t *core = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);

    /* In any later phase, `return` and `rewrite ... last` would leave before the check. */
    ngx_http_handler_pt *handler = ngx_array_push(&core->phases[NGX_HTTP_REWRITE_PHASE].handlers);
    if (handler == NULL) {
        return NGX_ERROR;
    }
    *handler = mcp_guard_handler;

    mcp_guard_init_body_filter();
    mcp_guard_init_reply_filters();
    return NGX_OK;
}

static ngx_int_t init_module(ngx_cycle_t *cycle) {
    mhg_str version = mhg_version();
    ngx_log_error(NGX_LOG_NOTICE, cycle->log, 0, "mcp_guard: mcp-header-guard %*s", version.len,
                  version.data);
    return mcp_guard_index_variables(cycle);
}

#define DIRECTIVE(name, arguments, setting)                                                        \
    {                                                                                              \
        ngx_string(name), NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF | arguments,  \
            set_directive, NGX_HTTP_LOC_CONF_OFFSET, setting, NULL                                 \
    }

static ngx_command_t directives[] = {
    DIRECTIVE("mcp_guard", NGX_CONF_TAKE1, MCP_GUARD_MODE),
    DIRECTIVE("mcp_guard_tools", NGX_CONF_TAKE1, MCP_GUARD_TOOLS),
    DIRECTIVE("mcp_guard_versions", NGX_CONF_1MORE, MCP_GUARD_VERSIONS),
    DIRECTIVE("mcp_guard_derive", NGX_CONF_TAKE1, MCP_GUARD_DERIVE),
    DIRECTIVE("mcp_guard_unknown_tools", NGX_CONF_TAKE1, MCP_GUARD_UNKNOWN_TOOLS),
    DIRECTIVE("mcp_guard_body_limit", NGX_CONF_TAKE1, MCP_GUARD_BODY_LIMIT),
    DIRECTIVE("mcp_guard_named_methods", NGX_CONF_1MORE, MCP_GUARD_NAMED_METHODS),
    DIRECTIVE("mcp_guard_mirror", NGX_CONF_1MORE, MCP_GUARD_MIRROR),
    DIRECTIVE("mcp_guard_placement", NGX_CONF_TAKE1, MCP_GUARD_PLACEMENT),
    DIRECTIVE("mcp_guard_log_values", NGX_CONF_TAKE1, MCP_GUARD_LOG_VALUES),
    ngx_null_command,
};

static ngx_http_module_t http_module = {
    .preconfiguration = mcp_guard_add_variables,
    .postconfiguration = install_handlers,
    .create_main_conf = create_main_conf,
    .create_loc_conf = create_loc_conf,
    .merge_loc_conf = merge_loc_conf,
};

ngx_module_t ngx_http_mcp_guard_module = {
    NGX_MODULE_V1,           .ctx = &http_module,        .commands = directives,
    .type = NGX_HTTP_MODULE, .init_module = init_module, .init_process = mcp_guard_follow_sources,
};
