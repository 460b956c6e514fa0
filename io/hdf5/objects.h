/* Groups, datasets, attributes and lists of strings. All of it needs the lock. */
#ifndef LR_HDF5_OBJECTS_H
#define LR_HDF5_OBJECTS_H

#include "file.h"

typedef struct lr_strings {
    int64_t count;
    const char **items; /* in the file's name store */
} lr_strings;

lr_h5_name lr_h5_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* An object's path without the first slash, for messages. */
lr_h5_name lr_h5_path(hid_t object);
lr_h5_name lr_h5_member_path(hid_t parent, const char *name);

bool lr_h5_is_group(hid_t object);

/* Whether there is a link at the path. A parent that is not a group has none. */
bool lr_h5_has(const lr_h5 *file, hid_t parent, const char *path);

/* Whether a dataset's values lie in other files. */
bool lr_h5_is_external(hid_t dataset);

/* Opens what must be there, within this file, and be of that kind, or of any for H5I_BADID. */
linrail_status lr_h5_member(const lr_h5 *file, hid_t parent, const char *name, H5I_type_t kind,
                            hid_t *member);

/* Calls `visit` for each member, in the order of their names, until it returns false. */
typedef bool (*lr_h5_visitor)(void *data, const char *name);
void lr_h5_visit_members(hid_t group, lr_h5_visitor visit, void *data);

/* Adds a name to a list for a message, as long as that stays short. */
void lr_h5_list_name(lr_h5_name *list, const char *name);

H5T_class_t lr_h5_class(hid_t dataset);
bool lr_h5_has_variable_length(hid_t type);

/* The length of a dataset that must have one dimension, and a size that the file could hold. */
linrail_status lr_h5_length(const lr_h5 *file, hid_t dataset, int64_t *length);

/* An attribute's one string, or "". */
lr_h5_name lr_h5_text(hid_t object, const char *attribute);

/* The type of the strings that we write, and that of a compound's one field, or else `type`. */
hid_t lr_h5_string_type(void);
hid_t lr_h5_field_type(const char *field, hid_t type);

/* Frees what HDF5 allocated when it read values of variable length. */
void lr_h5_reclaim(hid_t type, hid_t space, void *values);

/* Reads a list, or one field of a list of compounds. The caller frees the integers. */
linrail_status lr_h5_read_integers(const lr_h5 *file, hid_t dataset, const char *field,
                                   int64_t *count, int64_t **values);
linrail_status lr_h5_read_strings(const lr_h5 *file, hid_t dataset, const char *field,
                                  lr_strings *strings);

/* An attribute's strings; none if it is missing or of another type. */
linrail_status lr_h5_read_string_attribute(const lr_h5 *file, hid_t object, const char *attribute,
                                           lr_strings *strings);

/* The type of a dataset's values, or of one field of them. */
hid_t lr_h5_value_type(hid_t dataset, const char *field);

lr_h5_name lr_h5_field_name(hid_t compound, int position);

#endif
