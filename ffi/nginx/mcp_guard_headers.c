/* Shows the request's headers to the library, and applies the edits of a pass. */

#include "mcp_guard.h"

ngx_int_t mcp_guard_list_headers(ngx_http_request_t *r, mcp_guard_ctx_t *ctx,
                                 mhg_request *request) {
    const ngx_list_part_t *first = &r->headers_in.headers.part;
    size_t count = 0;
    for (const ngx_list_part_t *part = first; part != NULL; part = part->next) {
        count += part->nelts;
    }

    mhg_header *header = count <= MCP_GUARD_USUAL_HEADERS
                             ? ctx->headers
                             : ngx_palloc(r->pool, count * sizeof *header);
    if (header == NULL) {
        return NGX_ERROR;
    }
    *request = (mhg_request){mcp_guard_str(ctx->method), header, count};

    for (const ngx_list_part_t *part = first; part != NULL; part = part->next) {
        const ngx_table_elt_t *lines = part->elts;
        for (ngx_uint_t i = 0; i < part->nelts; i++) {
            *header++ = (mhg_header){mcp_guard_str(lines[i].key), mcp_guard_str(lines[i].value)};
        }
    }
    return NGX_OK;
}

static ngx_flag_t is_edited(const ngx_table_elt_t *line, const mhg_edit *edits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (line->key.len == edits[i].name.len &&
            ngx_strncasecmp(line->key.data, (u_char *)edits[i].name.data, line->key.len) == 0) {
            return 1;
        }
    }
    return 0;
}

/* Adds a line to a list without moving it, by growing the last part or linking another. */
static ngx_int_t keep_line(ngx_list_t *list, ngx_table_elt_t *line) {
    ngx_list_part_t *last = list->last;
    if (last->nelts == 0) {
        last->elts = line;
    } else if ((ngx_table_elt_t *)last->elts + last->nelts != line) {
        last = ngx_pcalloc(list->pool, sizeof *last);
        if (last == NULL) {
            return NGX_ERROR;
        }
        last->elts = line;
        list->last->next = last;
        list->last = last;
    }
    /* The last part counts as full, since what follows it in memory is not ours to push into. */
    list->nalloc = ++last->nelts;
    return NGX_OK;
}

/* nginx has no call to remove a request header, and forwards even one whose hash is 0. So the list
 * is linked anew around the edited lines. The others stay put: `headers_in` points to them. */
static ngx_int_t remove_edited(ngx_list_t *list, const mhg_edit *edits, size_t count) {
    const ngx_list_part_t first = list->part;
    list->part = (ngx_list_part_t){0};
    list->last = &list->part;

    for (const ngx_list_part_t *part = &first; part != NULL; part = part->next) {
        ngx_table_elt_t *lines = part->elts;
        for (ngx_uint_t i = 0; i < part->nelts; i++) {
            if (!is_edited(&lines[i], edits, count) && keep_line(list, &lines[i]) != NGX_OK) {
                return NGX_ERROR;
            }
        }
    }
    return list->part.nelts > 0 ? NGX_OK : ngx_list_init(list, list->pool, count, list->size);
}

static ngx_int_t add_line(ngx_list_t *list, mhg_str name, mhg_str value) {
    /* Other modules expect a NUL after the name and the value, as nginx's parser leaves them. */
    u_char *text = ngx_pnalloc(list->pool, name.len + 1 + value.len + 1 + name.len);
    ngx_table_elt_t *line = text != NULL ? ngx_list_push(list) : NULL;
    if (line == NULL) {
        return NGX_ERROR;
    }
    *line = (ngx_table_elt_t){
        .key = {name.len, text},
        .value = {value.len, text + name.len + 1},
        .lowcase_key = ngx_sprintf(text, "%*s%Z%*s%Z", name.len, name.data, value.len, value.data),
    };
    line->hash = ngx_hash_strlow(line->lowcase_key, text, name.len);
    return NGX_OK;
}

ngx_int_t mcp_guard_edit_headers(ngx_http_request_t *r, const mcp_guard_ctx_t *ctx) {
    ngx_list_t *list = &r->headers_in.headers;
    mhg_edit edits[MHG_MAX_HEADERS];
    size_t count;

    if (mhg_check_edits(&ctx->check, edits, MHG_MAX_HEADERS, &count) != MHG_OK) {
        return NGX_ERROR;
    }
    if (count == 0) {
        return NGX_OK;
    }
    /* The proxy module goes by this when a server offers to switch protocols. */
    if (r->headers_in.upgrade != NULL && is_edited(r->headers_in.upgrade, edits, count)) {
        r->headers_in.upgrade = NULL;
    }
    if (remove_edited(list, edits, count) != NGX_OK) {
        return NGX_ERROR;
    }
    for (size_t i = 0; i < count; i++) {
        if (edits[i].action == MHG_EDIT_SET &&
            add_line(list, edits[i].name, edits[i].value) != NGX_OK) {
            return NGX_ERROR;
        }
    }
    return NGX_OK;
}
