#include "names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCK_BYTES = 1 << 16
};

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static size_t character_length(const unsigned char *text, size_t available) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return 1;
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    if (*text < 0xc0 || *text >= 0xf8 || length > available)
        return 0;
    uint32_t code = *text & (0x7fU >> length);
    for (size_t byte = 1; byte < length; byte++) {
        if ((text[byte] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[byte] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool make_room(lr_name_store *store, size_t bytes) {
    if (bytes <= store->room)
        return true;
    size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    store->next = LR_NEW(&store->pool, char, (int64_t)capacity);
    store->room = store->next ? capacity : 0;
    return store->next != NULL;
}

const char *lr_keep_name(lr_name_store *store, const char *text, size_t length) {
    if (!make_room(store, 2 * length + 1))
        return NULL;
    char *name = store->next;
    char *end = name;
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t byte = 0; byte < length;) {
        size_t width = character_length(bytes + byte, length - byte);
        if (width == 0) {
            *end++ = (char)(0xc0 | bytes[byte] >> 6);
            *end++ = (char)(0x80 | (bytes[byte++] & 0x3f));
        }
        for (; width > 0; width--)
            *end++ = text[byte++];
    }
    *end++ = '\0';
    store->next = end;
    store->room -= (size_t)(end - name);
    return name;
}

const char **lr_new_names(lr_name_store *store, int64_t count) {
    return LR_NEW(&store->pool, const char *, count);
}

const char **lr_number_names(lr_name_store *store, const char *stem, int64_t count) {
    const char **names = lr_new_names(store, count);
    for (int64_t position = 0; names && position < count; position++) {
        char name[64];
        snprintf(name, sizeof name, "%s_%" PRId64, stem, position + 1);
        names[position] = lr_keep_name(store, name, strlen(name));
        if (!names[position])
            return NULL;
    }
    return names;
}
