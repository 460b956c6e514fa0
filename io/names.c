#include "names.h"

#include <string.h>

#include "base/context.h"
#include "base/utf8.h"
#include "decimal.h"

enum {
    BLOCK_BYTES = 1 << 16
};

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
        size_t width = lr_next_character(text + byte, length - byte).length;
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
    char name[64];
    char *digits = stpcpy(stpcpy(name, stem), "_");
    for (int64_t position = 0; names && position < count; position++) {
        const char *end = lr_format_count(digits, (uint64_t)position + 1);
        names[position] = lr_keep_name(store, name, (size_t)(end - name));
        if (!names[position] || lr_should_stop(store->pool.context))
            return NULL;
    }
    return names;
}
