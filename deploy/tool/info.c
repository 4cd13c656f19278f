#include "deploy/tool/info.h"

#include <stdio.h>

#include "node/base/integer.h"

static struct bytes find(struct bytes list, const char *name, char after_name, char separator) {
    size_t name_size = strlen(name);
    for (const char *item = list.data, *end = list.data + list.size; item < end;) {
        const char *next = memchr(item, separator, (size_t)(end - item));
        size_t size = (size_t)((next != NULL ? next : end) - item);
        if (size > name_size && memcmp(item, name, name_size) == 0 && item[name_size] == after_name)
            return (struct bytes){item + name_size + 1, size - name_size - 1};
        item = next != NULL ? next + 1 : end;
    }
    return BYTES("");
}

struct bytes info_field(struct bytes info, const char *name) {
    struct bytes value = find(info, name, ':', '\n');
    if (value.size > 0 && value.data[value.size - 1] == '\r')
        value.size--;
    return value;
}

struct bytes info_part(struct bytes field, const char *name) {
    return find(field, name, '=', ',');
}

struct bytes info_nth(struct bytes info, const char *stem, int index) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", stem, index);
    return info_field(info, name);
}

int64_t info_integer(struct bytes value, int64_t otherwise) {
    int64_t number;
    return integer_parse(value, &number) ? number : otherwise;
}

bool info_is_primary(struct bytes info) {
    return bytes_is_word(info_field(info, "role"), "master");
}

bool info_is_linked(struct bytes info) {
    return bytes_is_word(info_field(info, "master_link_status"), "up");
}

bool info_address(struct bytes field, struct address *address) {
    return address_make(address, info_part(field, "ip"), info_part(field, "port"));
}

bool info_upstream(struct bytes info, struct address *address) {
    return address_make(address, info_field(info, "master_host"), info_field(info, "master_port"));
}
