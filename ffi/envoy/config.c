/* The hooks by which Envoy configures a filter or a route. NULL makes it reject the configuration.
 */
#include "module.h"

#include <stdio.h>
#include <stdlib.h>

ENVOY_EXPORT const char *envoy_dynamic_module_on_program_init(void) {
    mhg_str version = mhg_version();
    char line[64];
    snprintf(line, sizeof line, "mcp-header-guard %.*s", (int)version.len, version.data);
    log_line(NULL, MHG_LOG_INFO, (mhg_str){line, strlen(line)});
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
        (config->profile = open_profile(json, false)))
        return config;
    free(config);
    return NULL;
}

ENVOY_EXPORT void ENVOY_HOOK(config_destroy)(struct filter_config *config) {
    close_profile(config->profile);
    free(config);
}

ENVOY_EXPORT const void *ENVOY_HOOK(per_route_config_new)(mhg_str name, mhg_str json) {
    (void)name;
    return open_profile(json, true);
}

ENVOY_EXPORT void ENVOY_HOOK(per_route_config_destroy)(struct profile *profile) {
    close_profile(profile);
}
