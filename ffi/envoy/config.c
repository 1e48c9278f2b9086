/* Turns the configuration of a filter or a route into a catalog that follows its file. */
#include "module.h"

#include <stdlib.h>

void log_line(void *context, uint32_t level, mhg_str line) {
    (void)context;
    envoy_log_level envoy_level = level == MHG_LOG_ERROR     ? ENVOY_LOG_ERROR
                                  : level == MHG_LOG_WARNING ? ENVOY_LOG_WARN
                                                             : ENVOY_LOG_INFO;
    /* Envoy shows the source, but only with a line number. */
    envoy_log(envoy_level, line, TEXT("mcp_guard"), 1);
}

/* Logs the cause and returns NULL on failure, which makes Envoy reject the configuration. */
static mhg_source *open_source(mhg_str json) {
    mhg_source *source = NULL;
    const mhg_host host = {.log = log_line};
    char text[MHG_MAX_TEXT];
    mhg_buffer error = {text, sizeof text, 0};
    mhg_settings settings;
    mhg_result result = mhg_settings_init(&settings);
    if (result == MHG_OK)
        result = mhg_settings_set_json(&settings, json, &error);
    if (result == MHG_OK)
        result = mhg_source_open(&settings, &host, &source, &error);
    if (result == MHG_OK)
        result = mhg_source_follow(source, &host);
    if (result == MHG_OK)
        return source;

    log_line(NULL, MHG_LOG_ERROR, error.len ? (mhg_str){text, error.len} : mhg_result_text(result));
    mhg_source_close(source);
    return NULL;
}

const mhg_source *source_for(envoy_filter *filter, const struct filter_config *config) {
    const mhg_source *of_route = envoy_route_config(filter);
    return of_route ? of_route : config->source;
}

ENVOY_EXPORT const char *envoy_dynamic_module_on_program_init(void) {
    return ENVOY_ABI_VERSION;
}

ENVOY_EXPORT const void *ENVOY_HOOK(config_new)(envoy_config *envoy, mhg_str name, mhg_str json) {
    (void)name;
    struct filter_config *config = malloc(sizeof *config);
    if (!config)
        return NULL;
    mhg_str reason = TEXT("reason");
    if (envoy_define_counter(envoy, TEXT("mcp_guard.pass"), NULL, 0, &config->passes) ==
            ENVOY_METRICS_SUCCESS &&
        envoy_define_counter(envoy, TEXT("mcp_guard.refuse"), &reason, 1, &config->refusals) ==
            ENVOY_METRICS_SUCCESS &&
        (config->source = open_source(json)))
        return config;
    free(config);
    return NULL;
}

ENVOY_EXPORT void ENVOY_HOOK(config_destroy)(struct filter_config *config) {
    mhg_source_close(config->source);
    free(config);
}

ENVOY_EXPORT const void *ENVOY_HOOK(per_route_config_new)(mhg_str name, mhg_str json) {
    (void)name;
    return open_source(json);
}

ENVOY_EXPORT void ENVOY_HOOK(per_route_config_destroy)(mhg_source *source) {
    mhg_source_close(source);
}
