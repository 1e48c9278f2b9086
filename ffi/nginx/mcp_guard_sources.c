/* Opens each distinct set of settings once, and keeps its catalog in step with its file.
 *
 * Sources are opened in the master, so that a broken file fails `nginx -t`. In each worker, a
 * thread of the library then loads each change. nginx's log is not for threads, so a timer fetches
 * the lines. */

#include "mcp_guard.h"

typedef struct {
    const mcp_guard_loc_conf_t *conf; /* of the first location with these settings */
    ngx_flag_t drops_underscores;
    ngx_flag_t drops_punctuation;
    mhg_source *source;
} shared_source_t;

static void log_line(void *context, uint32_t level, mhg_str line) {
    static const ngx_uint_t levels[] = {
        [MHG_LOG_ERROR] = NGX_LOG_ERR,
        [MHG_LOG_WARNING] = NGX_LOG_WARN,
        [MHG_LOG_INFO] = NGX_LOG_NOTICE,
    };
    /* Every worker sees the same change, so one logs it. An error may be one worker's alone. */
    if (ngx_worker == 0 || level == MHG_LOG_ERROR) {
        ngx_log_error(levels[level], ngx_cycle->log, 0, "mcp_guard: %*s", line.len, line.data);
    }
}

/* nginx drops a header whose name has more than letters, digits and hyphens. */
static mhg_str cure_for_header(void *context, mhg_str header) {
    const shared_source_t *shared = context;
    ngx_str_t cure = ngx_null_string;

    for (size_t i = 0; i < header.len; i++) {
        u_char byte = (u_char)header.data[i];
        if (byte == '_') {
            if (shared->drops_underscores) {
                ngx_str_set(&cure, "underscores_in_headers on");
            }
        } else if (byte != '-' && !isalnum(byte) && shared->drops_punctuation) {
            ngx_str_set(&cure, "ignore_invalid_headers off");
            break;
        }
    }
    return mcp_guard_str(cure);
}

static ngx_flag_t are_alike(const shared_source_t *one, const shared_source_t *other) {
    for (ngx_uint_t i = 0; i < MCP_GUARD_SETTINGS; i++) {
        const ngx_str_t *left = &one->conf->settings[i];
        const ngx_str_t *right = &other->conf->settings[i];
        if (left->len != right->len ||
            (left->len > 0 && ngx_memcmp(left->data, right->data, left->len) != 0)) {
            return 0;
        }
    }
    return one->drops_underscores == other->drops_underscores &&
           one->drops_punctuation == other->drops_punctuation;
}

const mhg_source *mcp_guard_open_source(ngx_conf_t *cf, const mcp_guard_loc_conf_t *conf,
                                        const mhg_settings *settings) {
    mcp_guard_main_conf_t *main_conf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_mcp_guard_module);
    const ngx_http_core_srv_conf_t *server =
        ngx_http_conf_get_module_srv_conf(cf, ngx_http_core_module);
    shared_source_t wanted = {
        .conf = conf,
        .drops_underscores = server->ignore_invalid_headers && !server->underscores_in_headers,
        .drops_punctuation = server->ignore_invalid_headers,
    };

    const shared_source_t *opened = main_conf->sources.elts;
    for (ngx_uint_t i = 0; i < main_conf->sources.nelts; i++) {
        if (are_alike(&opened[i], &wanted)) {
            return opened[i].source;
        }
    }

    shared_source_t *shared = ngx_array_push(&main_conf->sources);
    if (shared == NULL) {
        return NULL;
    }
    *shared = wanted;

    char text[MHG_MAX_TEXT];
    mhg_buffer error = {text, sizeof text, 0};
    mhg_host host = {shared, log_line, cure_for_header};
    if (mhg_source_open(settings, &host, &shared->source, &error) != MHG_OK) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0, "mcp_guard: %*s", error.len, error.data);
        return NULL;
    }
    return shared->source;
}

static void close_sources(void *data) {
    mcp_guard_main_conf_t *main_conf = data;
    const shared_source_t *opened = main_conf->sources.elts;
    for (ngx_uint_t i = 0; i < main_conf->sources.nelts; i++) {
        mhg_source_close(opened[i].source);
    }
    mcp_guard_end_period();
    ngx_shm_free(&main_conf->workers_started);
}

ngx_int_t mcp_guard_init_sources(ngx_conf_t *cf, mcp_guard_main_conf_t *main_conf) {
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(cf->pool, 0);
    main_conf->workers_started = (ngx_shm_t){.size = sizeof(ngx_atomic_t), .log = cf->cycle->log};
    if (cleanup == NULL || ngx_shm_alloc(&main_conf->workers_started) != NGX_OK) {
        return NGX_ERROR;
    }
    cleanup->handler = close_sources;
    cleanup->data = main_conf;
    return ngx_array_init(&main_conf->sources, cf->pool, 4, sizeof(shared_source_t));
}

static void take_up_news(ngx_event_t *timer) {
    mcp_guard_end_period();
    const ngx_array_t *sources = timer->data;
    shared_source_t *opened = sources->elts;
    for (ngx_uint_t i = 0; i < sources->nelts; i++) {
        mhg_source_news(opened[i].source, &(mhg_host){&opened[i], log_line, cure_for_header});
    }
    if (!ngx_exiting) {
        ngx_add_timer(timer, MHG_REFRESH_MS);
    }
}

/* Whether this worker takes the place of one that died. */
static ngx_flag_t is_replacement(const ngx_cycle_t *cycle, mcp_guard_main_conf_t *main_conf) {
    const ngx_core_conf_t *core = (ngx_core_conf_t *)ngx_get_conf(cycle->conf_ctx, ngx_core_module);
    ngx_atomic_t *started = (ngx_atomic_t *)main_conf->workers_started.addr;
    return (ngx_int_t)ngx_atomic_fetch_add(started, 1) >= core->worker_processes;
}

ngx_int_t mcp_guard_follow_sources(ngx_cycle_t *cycle) {
    mcp_guard_main_conf_t *main_conf =
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_mcp_guard_module);
    if (main_conf == NULL || main_conf->sources.nelts == 0 || ngx_process == NGX_PROCESS_HELPER) {
        return NGX_OK;
    }

    /* It inherits the catalogs of the last reload, which may be long out of date. */
    ngx_flag_t is_behind = is_replacement(cycle, main_conf);
    shared_source_t *opened = main_conf->sources.elts;
    for (ngx_uint_t i = 0; i < main_conf->sources.nelts; i++) {
        if (is_behind) {
            mhg_source_catch_up(opened[i].source,
                                &(mhg_host){&opened[i], log_line, cure_for_header});
        }
        if (mhg_source_follow(opened[i].source, NULL) != MHG_OK) {
            ngx_log_error(NGX_LOG_EMERG, cycle->log, 0,
                          "mcp_guard: cannot start the thread that follows the tools file");
            return NGX_ERROR;
        }
    }

    ngx_event_t *timer = &main_conf->news;
    timer->handler = take_up_news;
    timer->data = &main_conf->sources;
    timer->log = cycle->log;
    timer->cancelable = 1;
    ngx_add_timer(timer, MHG_REFRESH_MS);
    return NGX_OK;
}
