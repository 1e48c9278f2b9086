/* Lays each route's settings over those of the filter that a request comes through.
 *
 * Envoy configures filters and routes apart, in any order, and never says which belong together.
 * So whenever one arrives it is merged with all of the other kind, and no request waits for a
 * catalog to load. Equal settings share one profile, which keeps the merges few. */
#include "module.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A route's settings over one filter's. Workers walk a route's merges without a lock, so one whose
 * filter has gone is only marked as vacant, with NULL. */
struct merge {
    struct merge *next;
    const struct profile *_Atomic filter;
    mhg_source *source;
};

struct profile {
    mhg_source *source;           /* for these settings alone */
    struct merge *_Atomic merges; /* only a route has any */
    struct profile *next;
    unsigned users;
    bool is_route;
    mhg_str json;
    char json_text[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for every change to a profile */
static struct profile *profiles;
static atomic_bool routes_have_settings;

/* Logs the cause and returns NULL on failure. */
static mhg_source *open_source(mhg_str inherited_json, mhg_str json, bool serves_requests) {
    mhg_source *source = NULL;
    const mhg_host host = {.log = log_line};
    char text[MHG_MAX_TEXT];
    mhg_buffer error = {text, sizeof text, 0};
    mhg_settings settings;
    mhg_result result = mhg_settings_init(&settings);
    if (result == MHG_OK)
        result = mhg_settings_set_json(&settings, inherited_json, &error);
    if (result == MHG_OK)
        result = mhg_settings_set_json(&settings, json, &error);
    if (result == MHG_OK)
        result = mhg_source_open(&settings, serves_requests ? &host : NULL, &source, &error);
    if (result == MHG_OK && serves_requests)
        result = mhg_source_follow(source, &host);
    if (result == MHG_OK)
        return source;

    log_line(NULL, MHG_LOG_ERROR, error.len ? (mhg_str){text, error.len} : mhg_result_text(result));
    mhg_source_close(source);
    return NULL;
}

static struct merge *find_merge(const struct profile *route, const struct profile *filter) {
    struct merge *merge = route->merges;
    while (merge && merge->filter != filter)
        merge = merge->next;
    return merge;
}

static bool add_merge(struct profile *route, const struct profile *filter) {
    struct merge *merge = find_merge(route, NULL);
    if (!merge) {
        if (!(merge = calloc(1, sizeof *merge)))
            return false;
        merge->next = route->merges;
        route->merges = merge;
    }
    if (!(merge->source = open_source(filter->json, route->json, true)))
        return false;
    merge->filter = filter;
    return true;
}

static void destroy(struct profile *profile) {
    for (struct profile **link = &profiles; *link;) {
        struct merge *merge = find_merge(*link, profile);
        if (merge) {
            merge->filter = NULL;
            mhg_source_close(merge->source);
            merge->source = NULL;
        }
        if (*link == profile)
            *link = profile->next;
        else
            link = &(*link)->next;
    }
    for (struct merge *merge = profile->merges, *next; merge; merge = next) {
        next = merge->next;
        mhg_source_close(merge->source);
        free(merge);
    }
    mhg_source_close(profile->source);
    free(profile);
}

static struct profile *create(mhg_str json, bool is_route) {
    struct profile *profile = calloc(1, sizeof *profile + json.len);
    if (!profile)
        return NULL;
    if (json.len)
        memcpy(profile->json_text, json.data, json.len);
    profile->json = (mhg_str){profile->json_text, json.len};
    profile->is_route = is_route;
    profile->next = profiles;
    profiles = profile;

    /* A route's own source only proves its settings, and keeps its catalog loaded for merges. */
    bool is_sound = (profile->source = open_source(TEXT(""), json, !is_route));
    for (struct profile *other = profiles; is_sound && other; other = other->next)
        if (other->is_route != is_route)
            is_sound = is_route ? add_merge(profile, other) : add_merge(other, profile);
    if (is_sound)
        return profile;
    destroy(profile);
    return NULL;
}

struct profile *open_profile(mhg_str json, bool is_route) {
    if (is_route)
        routes_have_settings = true;
    pthread_mutex_lock(&lock);
    struct profile *profile = profiles;
    while (profile && !(profile->is_route == is_route && equals(profile->json, json)))
        profile = profile->next;
    if (profile || (profile = create(json, is_route)))
        profile->users++;
    pthread_mutex_unlock(&lock);
    return profile;
}

void close_profile(struct profile *profile) {
    pthread_mutex_lock(&lock);
    if (!--profile->users)
        destroy(profile);
    pthread_mutex_unlock(&lock);
}

const mhg_source *source_for(envoy_filter *filter, const struct profile *of_filter) {
    const struct profile *of_route = routes_have_settings ? envoy_route_config(filter) : NULL;
    return of_route ? find_merge(of_route, of_filter)->source : of_filter->source;
}
