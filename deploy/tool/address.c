#include "deploy/tool/address.h"

#include <ctype.h>
#include <stdio.h>

#include "deploy/tool/complain.h"
#include "node/base/integer.h"

static bool is_host(struct bytes host) {
    for (size_t i = 0; i < host.size; i++)
        if (!isalnum((unsigned char)host.data[i]) &&
            (host.data[i] == 0 || strchr(".-_:%", host.data[i]) == NULL))
            return false;
    return host.size > 0 && host.size <= MAX_HOST_BYTES;
}

bool address_make(struct address *address, struct bytes host, struct bytes port) {
    int64_t number;
    if (!is_host(host) || !integer_parse(port, &number) || number < 1 || number > MAX_PORT)
        return false;
    *address = (struct address){0};
    memcpy(address->host, host.data, host.size);
    memcpy(address->port, port.data, port.size);
    snprintf(address->text, sizeof address->text, strchr(address->host, ':') ? "[%.*s]:%d" : "%.*s:%d",
             (int)host.size, host.data, (int)number);
    return true;
}

static bool parse(struct address *address, const char *text) {
    const char *colon = strrchr(text, ':');
    if (colon == NULL)
        return false;
    struct bytes host = {text, (size_t)(colon - text)};
    if (host.size >= 2 && text[0] == '[' && colon[-1] == ']')
        host = (struct bytes){text + 1, host.size - 2};
    return address_make(address, host, bytes_from_text(colon + 1));
}

bool address_take_argument(struct address *address, const char *text) {
    return parse(address, text) || complain("\"%s\" is not HOST:PORT", text);
}

bool address_equal(const struct address *a, const struct address *b) {
    return strcmp(a->text, b->text) == 0;
}
