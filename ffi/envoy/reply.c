/* Answers a refused request. */
#include "module.h"

#include <stdio.h>

#define JSON_CONTENT ((mhg_header){TEXT("content-type"), TEXT("application/json")})

struct reply {
    mhg_refusal refusal;
    mhg_str body;
    char text[MHG_MAX_TEXT];
};

static void write_reply(struct reply *reply, const mhg_check *check) {
    mhg_buffer body = {reply->text, sizeof reply->text, 0};
    mhg_check_refusal(check, &reply->refusal);
    mhg_check_reply(check, &body);
    reply->body = (mhg_str){body.data, body.len};
}

void send_reply(envoy_filter *filter, const mhg_check *check) {
    struct reply reply;
    write_reply(&reply, check);
    mhg_header headers[] = {JSON_CONTENT, {TEXT("allow"), reply.refusal.allow}};
    envoy_send_response(filter, reply.refusal.status, headers, reply.refusal.allow.len ? 2 : 1,
                        reply.body, reply.refusal.reason);
}

/* Later versions of HTTP can end one stream and keep the connection. */
bool closes_on_early_reply(envoy_filter *filter) {
    mhg_str protocol;
    return envoy_attribute(filter, ENVOY_REQUEST_PROTOCOL, &protocol) &&
           (equals(protocol, TEXT("HTTP/1.1")) || equals(protocol, TEXT("HTTP/1.0")));
}

/* Content-Length tells the client that the reply is whole. */
void send_reply_unended(envoy_filter *filter, const mhg_check *check) {
    struct reply reply;
    write_reply(&reply, check);
    char status[8], len[24];
    mhg_header headers[] = {
        {TEXT(":status"), {status, snprintf(status, sizeof status, "%d", reply.refusal.status)}},
        {TEXT("content-length"), {len, snprintf(len, sizeof len, "%zu", reply.body.len)}},
        JSON_CONTENT,
        {TEXT("allow"), reply.refusal.allow},
    };
    envoy_send_response_headers(filter, headers, reply.refusal.allow.len ? 4 : 3, false);
    envoy_send_response_data(filter, reply.body, false);
}

void end_reply(envoy_filter *filter) {
    envoy_send_response_data(filter, TEXT(""), true);
}
