/* Choices of values and types, and the elements that hold them. */
#include "maker.h"

int take_departure(maker *making, int count) {
    int byte = take_below(&making->input, 256);
    return byte < 224 ? 0 : 1 + byte % count;
}

int64_t take_integer(maker *making, int64_t usual) {
    static const int64_t extremes[] = {
        0,       -1,      255,           1 << 14,   1 << 20,    (1 << 24) + 1, 1 << 25,
        1 << 28, 1 << 30, INT32_MAX - 1, INT32_MAX, UINT32_MAX, INT64_MAX,     INT64_MIN};
    switch (take_departure(making, 3)) {
    case 1:
        return usual + take_below(&making->input, 7) - 3;
    case 2:
        return take_below(&making->input, 256);
    case 3:
        return TAKE_ONE_OF(&making->input, extremes);
    default:
        return usual;
    }
}

word take_word(maker *making, const char *usual) {
    static const char *const known[] = {
        "",          "csr_matrix", "csc_matrix", "csr",     "csc",     "null",    "dataframe",
        "dict",      "_index",     "genome",     "hg",      "mm",      "Peaks",   "Gene Expression",
        "hg_ENSG01", "mm_ENSM01",  ".",          "/obs/..", "\033[2J", "\xff\xc2"};
    word result = {""};
    int departure = take_departure(making, 2);
    if (departure == 2) {
        size_t length = (size_t)take_below(&making->input, sizeof result.text);
        fuzz_bytes bytes = take_bytes(&making->input, length);
        memcpy(result.text, bytes.data, bytes.size);
    } else {
        snprintf(result.text, sizeof result.text, "%s",
                 departure ? TAKE_ONE_OF(&making->input, known) : usual);
    }
    return result;
}

static void new_group(maker *making, const char *path) {
    H5Gclose(H5Gcreate2(making->file, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

bool put_stand_in(maker *making, const char *path) {
    static const char *const targets[] = {"/",    "/X",      "/X/data",       "/obs",
                                          "/var", "/absent", "/matrix/shape", "/uns"};
    if (take_below(&making->input, 256) < 248)
        return false;
    const char *target = TAKE_ONE_OF(&making->input, targets);
    switch (take_below(&making->input, 8)) {
    case 0:
        H5Lcreate_soft(target, making->file, path, H5P_DEFAULT, H5P_DEFAULT);
        break;
    case 1:
        H5Lcreate_hard(making->file, target, making->file, path, H5P_DEFAULT, H5P_DEFAULT);
        break;
    case 2:
        H5Lcreate_external("absent.h5", target, making->file, path, H5P_DEFAULT, H5P_DEFAULT);
        break;
    case 3:
        new_group(making, path);
        break;
    case 4:
        put_strings(making, path, "stray", 2);
        break;
    case 5:
        put_numbers(making, path, (int64_t[MOST_VALUES]){1, 2}, 2, 0);
        break;
    case 6:
        put_records(making, path, "stray", 2);
        break;
    default:
        break;
    }
    return true;
}

void put_group(maker *making, const char *path) {
    if (!put_stand_in(making, path))
        new_group(making, path);
}

static hid_t take_number_type(maker *making) {
    const hid_t types[] = {H5T_STD_I32LE,  H5T_STD_I64LE,  H5T_STD_I8LE,   H5T_STD_U8LE,
                           H5T_STD_I16LE,  H5T_STD_U16LE,  H5T_STD_U32LE,  H5T_STD_U64LE,
                           H5T_STD_I32BE,  H5T_STD_U64BE,  H5T_STD_I16BE,  H5T_STD_I32LE,
                           H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_IEEE_F32BE, H5T_IEEE_F64BE};
    int departure = take_departure(making, 3);
    if (departure == 1) {
        hid_t boolean = H5Tenum_create(H5T_STD_I8LE);
        H5Tenum_insert(boolean, "FALSE", &(int8_t){0});
        H5Tenum_insert(boolean, "TRUE", &(int8_t){1});
        return boolean;
    }
    if (departure == 2) {
        hid_t half = H5Tcopy(H5T_IEEE_F32LE);
        H5Tset_fields(half, 15, 10, 5, 0, 10);
        H5Tset_size(half, 2);
        H5Tset_ebias(half, 15);
        return half;
    }
    return H5Tcopy(departure == 3 ? H5T_STD_B32LE : TAKE_ONE_OF(&making->input, types));
}

void put_numbers(maker *making, const char *path, const int64_t *values, int rows, int columns) {
    if (put_stand_in(making, path))
        return;
    int64_t changed[MOST_VALUES] = {0};
    int count = rows * (int)lr_max(columns, 1);
    memcpy(changed, values, (size_t)count * sizeof *values);
    for (int changes = take_departure(making, 3); changes > 0 && count > 0; changes--) {
        int item = take_below(&making->input, count);
        changed[item] = take_integer(making, values[item]);
    }
    put_dataset(making, path, take_number_type(making), H5Tcopy(H5T_NATIVE_INT64), changed, rows,
                columns);
}

static hid_t string_type(size_t size, int style) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_cset(type, style & 1 ? H5T_CSET_UTF8 : H5T_CSET_ASCII);
    H5Tset_strpad(type, (H5T_str_t)(style / 2));
    return type;
}

typedef struct string_types {
    hid_t stored;
    hid_t given; /* a `word`, or a pointer */
    bool is_variable;
} string_types;

static string_types take_string_types(maker *making) {
    int style = take_below(&making->input, 6);
    if (take_below(&making->input, 2) == 0)
        return (string_types){string_type(H5T_VARIABLE, style), string_type(H5T_VARIABLE, style),
                              true};
    size_t size = (size_t)lr_min(lr_max(take_integer(making, 20), 1), 1 << 14);
    return (string_types){string_type(size, style), string_type(sizeof(word), style & 1), false};
}

void put_strings(maker *making, const char *path, const char *stem, int count) {
    if (put_stand_in(making, path))
        return;
    word words[MOST_VALUES] = {0};
    const char *pointers[MOST_VALUES];
    for (int item = 0; item < MOST_VALUES; item++) {
        if (item < count)
            words[item] = take_word(making, stem);
        pointers[item] = words[item].text;
    }
    string_types types = take_string_types(making);
    put_dataset(making, path, types.stored, types.given,
                types.is_variable ? (const void *)pointers : words, count, 0);
}

typedef struct record {
    word name;
    const char *pointer;
    int64_t code;
} record;

static void add_field(hid_t compound, const char *name, hid_t type) {
    size_t offset = H5Tget_nmembers(compound) > 0 ? H5Tget_size(compound) : 0;
    H5Tset_size(compound, offset + H5Tget_size(type));
    H5Tinsert(compound, name, offset, type);
    H5Tclose(type);
}

void put_records(maker *making, const char *path, const char *stem, int count) {
    if (put_stand_in(making, path))
        return;
    record records[MOST_VALUES] = {0};
    for (int item = 0; item < count; item++) {
        records[item].name = take_word(making, stem);
        records[item].pointer = records[item].name.text;
        records[item].code = take_integer(making, 0);
    }
    word index = take_word(making, "index");
    word column = take_word(making, "feature_types");
    string_types strings = take_string_types(making);
    hid_t stored = H5Tcreate(H5T_COMPOUND, 1);
    hid_t given = H5Tcreate(H5T_COMPOUND, sizeof(record));
    H5Tinsert(given, *index.text ? index.text : "i",
              strings.is_variable ? offsetof(record, pointer) : 0, strings.given);
    H5Tclose(strings.given);
    H5Tinsert(given, column.text, offsetof(record, code), H5T_NATIVE_INT64);
    add_field(stored, *index.text ? index.text : "i", strings.stored);
    add_field(stored, column.text, take_number_type(making));
    if (take_below(&making->input, 2))
        add_field(stored, "a/pair", H5Tarray_create2(H5T_IEEE_F32LE, 1, &(hsize_t){2}));
    put_dataset(making, path, stored, given, records, count, 0);
}

/* Closes both types. */
static void put_attribute(maker *making, const char *path, const char *name, hid_t stored,
                          hid_t given, const void *values, hsize_t count) {
    int departure = take_departure(making, 4);
    count = departure == 2 ? (hsize_t)take_below(&making->input, 4) : count;
    hid_t space = departure == 3 ? H5Screate(H5S_NULL)
                  : count == 1   ? H5Screate(H5S_SCALAR)
                                 : H5Screate_simple(1, &count, NULL);
    hid_t attribute = H5Acreate_by_name(making->file, path, departure == 1 ? "other" : name,
                                        departure == 4 ? H5T_IEEE_F64LE : stored, space,
                                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, given, values);
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(stored);
    H5Tclose(given);
}

void put_text_attribute(maker *making, const char *path, const char *name, const char *text) {
    word words[3] = {take_word(making, text)};
    const char *pointers[3] = {words[0].text, "", "absent"};
    string_types types = take_string_types(making);
    put_attribute(making, path, name, types.stored, types.given,
                  types.is_variable ? (const void *)pointers : words, 1);
}

void put_shape_attribute(maker *making, const char *path, const char *name, int rows, int columns) {
    int64_t shape[3] = {take_integer(making, rows)};
    shape[1] = take_integer(making, columns);
    put_attribute(making, path, name, take_number_type(making), H5Tcopy(H5T_NATIVE_INT64), shape,
                  2);
}
