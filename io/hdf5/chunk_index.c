/* Where a dataset's chunks lie. HDF5 1.10 tells that only by walking the whole index for each
 * chunk, so this reads the index itself, in the form that nearly all files have: a version 1
 * B-tree, named by a version 3 layout message. Anything unexpected leaves the finding of chunks to
 * HDF5. */
#include <string.h>

#include "array.h"

enum {
    HEADER_CAPACITY = 2048,
    LAYOUT_MESSAGE = 8,
    NODE_HEAD_BYTES = 24,
    MOST_CHILDREN = 64,
    LONGEST_ENTRY = 40, /* size, filter mask, three coordinates and an address */
    DEEPEST_LEVEL = 12,
    NOT_FOUND = -1
};

static int64_t little_endian(const unsigned char *bytes, int count) {
    uint64_t value = 0;
    while (count > 0)
        value = value << 8 | bytes[--count];
    return (int64_t)value;
}

/* The messages in the first block of an object's header, of either version. */
typedef struct message_list {
    int64_t begin;
    int64_t size;
    int type_bytes;
    int head_bytes;
} message_list;

static message_list find_messages(const unsigned char *header) {
    if (header[0] == 1)
        return (message_list){16, little_endian(header + 8, 4), 2, 8};
    if (memcmp(header, "OHDR\2", 5) != 0)
        return (message_list){0};
    int flags = header[5];
    int size_at = 6 + (flags & 32 ? 16 : 0) + (flags & 16 ? 4 : 0); /* past times and limits */
    int size_bytes = 1 << (flags & 3);
    return (message_list){size_at + size_bytes, little_endian(header + size_at, size_bytes), 1,
                          flags & 4 ? 6 : 4};
}

static int64_t find_root(const lr_array *array, int64_t header_address) {
    unsigned char header[HEADER_CAPACITY + LONGEST_ENTRY] = {0};
    if (lr_h5_read_at(array->file, header_address, header, HEADER_CAPACITY) < 0)
        return NOT_FOUND;
    message_list list = find_messages(header);
    int64_t end = list.begin + lr_min(list.size, HEADER_CAPACITY - list.begin);
    for (int64_t next = list.begin; next + list.head_bytes < end;) {
        const unsigned char *body = header + next + list.head_bytes;
        if (little_endian(header + next, list.type_bytes) == LAYOUT_MESSAGE) {
            bool is_known = body[0] == 3 && body[1] == H5D_CHUNKED && body[2] == array->rank + 1;
            return is_known ? little_endian(body + 3, 8) : NOT_FOUND;
        }
        next += list.head_bytes + little_endian(header + next + list.type_bytes, 2);
    }
    return NOT_FOUND;
}

/* Chunks come in order, which also keeps a damaged tree from being walked twice. */
static bool note_chunk(const lr_array *array, const unsigned char *key, int64_t address,
                       int64_t *latest) {
    int64_t place[2] = {0, 0};
    for (int64_t axis = 0; axis < array->rank; axis++) {
        int64_t start = little_endian(key + 8 + 8 * axis, 8);
        if (start < 0 || start >= array->shape[axis] || start % array->block_shape[axis] != 0)
            return false;
        place[axis] = start / array->block_shape[axis];
    }
    int64_t block = place[0] * array->blocks_across + place[1];
    if (block <= *latest || address <= 0 || address >= array->file->size)
        return false;
    *latest = block;
    array->extents[block] =
        (lr_extent){address, (uint32_t)little_endian(key, 4), (uint32_t)little_endian(key + 4, 4)};
    return true;
}

static bool walk_node(const lr_array *array, int64_t address, int level_above, int64_t *latest) {
    unsigned char node[NODE_HEAD_BYTES + MOST_CHILDREN * LONGEST_ENTRY] = {0};
    if (address <= 0 || address >= array->file->size ||
        lr_h5_read_at(array->file, address, node, sizeof node) < 0)
        return false;
    int level = node[5];
    int64_t children = little_endian(node + 6, 2);
    if (memcmp(node, "TREE\1", 5) != 0 || level >= level_above || children == 0 ||
        children > MOST_CHILDREN)
        return false;
    int64_t key_bytes = 8 + 8 * ((int64_t)array->rank + 1);
    for (int64_t child = 0; child < children; child++) {
        const unsigned char *key = node + NODE_HEAD_BYTES + child * (key_bytes + 8);
        int64_t target = little_endian(key + key_bytes, 8);
        if (!(level > 0 ? walk_node(array, target, level, latest)
                        : note_chunk(array, key, target, latest)))
            return false;
    }
    return true;
}

bool lr_index_chunks(const lr_array *array) {
    LR_SCOPED list = H5Fget_create_plist(array->file->root);
    size_t address_bytes = 0;
    hsize_t user_block = 0;
    hobj_ref_t header_address = 0;
    H5Pget_sizes(list, &address_bytes, NULL);
    H5Pget_userblock(list, &user_block);
    H5Rcreate(&header_address, array->dataset, ".", H5R_OBJECT, H5I_INVALID_HID);
    lr_h5_forgive();
    int64_t latest = NOT_FOUND;
    return address_bytes == 8 && user_block == 0 && header_address > 0 &&
           walk_node(array, find_root(array, (int64_t)header_address), DEEPEST_LEVEL, &latest);
}
