/* Characters of UTF-8. All of it is inline, since the plug-ins use it too. */
#ifndef LR_BASE_UTF8_H
#define LR_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct lr_character {
    uint32_t code;
    size_t length; /* in bytes; 0 if they are malformed */
} lr_character;

/* Reads no further than `available` bytes, nor past a NUL. */
static inline lr_character lr_next_character(const char *text, size_t available) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0x80)
        return (lr_character){*bytes, 1};
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes >= 0xf8 || length > available)
        return (lr_character){0};
    uint32_t code = *bytes & (0x7fU >> length);
    for (size_t byte = 1; byte < length; byte++) {
        if ((bytes[byte] & 0xc0) != 0x80)
            return (lr_character){0};
        code = code << 6 | (bytes[byte] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    bool is_sound = code >= least[length] && code <= 0x10ffff && !is_surrogate;
    return is_sound ? (lr_character){code, length} : (lr_character){0};
}

/* Whether a terminal would obey the character, and not show it. */
static inline bool lr_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

#endif
