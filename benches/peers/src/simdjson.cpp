// Reads the mirrored values with simdjson's DOM parser. On-Demand would not validate all.

#include <simdjson.h>

namespace {

struct Text {
    const char *start;
    size_t len;
};

void read(simdjson::dom::element value, Text &out) {
    std::string_view text;
    if (value.get(text) == simdjson::SUCCESS) {
        out = {text.data(), text.size()};
    }
}

void read_member(simdjson::dom::element object, std::string_view key, Text &out) {
    simdjson::dom::element value;
    if (object[key].get(value) == simdjson::SUCCESS) {
        read(value, out);
    }
}

simdjson::dom::parser parser;

} // namespace

// The kernel that simdjson chose for this CPU.
extern "C" Text simdjson_kernel() {
    static const std::string name = simdjson::get_active_implementation()->name();
    return {name.data(), name.size()};
}

// The body must be padded. `out` takes jsonrpc, method, name, version and the argument.
extern "C" bool simdjson_read(Text body, Text argument, Text out[5]) {
    simdjson::dom::object message, params;
    if (parser.parse(body.start, body.len, false).get(message) != simdjson::SUCCESS) {
        return false;
    }
    for (auto [key, value] : message) {
        if (key == "jsonrpc") {
            read(value, out[0]);
        } else if (key == "method") {
            read(value, out[1]);
        } else if (key == "params" && value.get(params) == simdjson::SUCCESS) {
            for (auto [param, member] : params) {
                if (param == "name") {
                    read(member, out[2]);
                } else if (param == "_meta") {
                    read_member(member, "io.modelcontextprotocol/protocolVersion", out[3]);
                } else if (param == "arguments") {
                    read_member(member, {argument.start, argument.len}, out[4]);
                }
            }
        }
    }
    return true;
}
