/* The elements of 10x and h5ad files. */
#include "maker.h"

typedef struct table_size {
    int cells;
    int genes;
} table_size;

typedef struct inner_path {
    char text[128];
} inner_path;

static inner_path join(const char *group, const char *name) {
    inner_path path;
    snprintf(path.text, sizeof path.text, "%.60s/%.60s", group, name);
    return path;
}

static void put_compressed_lines(maker *making, const char *group, int lines, int length) {
    int64_t offsets[MOST_VALUES] = {0};
    int64_t indices[MOST_VALUES];
    int64_t values[MOST_VALUES];
    int count = 0;
    for (int line = 0; line < lines; line++) {
        for (int index = line % 3; index < length; index += 2, count++) {
            indices[count] = index;
            values[count] = 1 + count;
        }
        offsets[line + 1] = count;
    }
    put_numbers(making, join(group, "data").text, values, count, 0);
    put_numbers(making, join(group, "indices").text, indices, count, 0);
    put_numbers(making, join(group, "indptr").text, offsets, lines + 1, 0);
}

static void put_10x_matrix(maker *making, const char *group, table_size size) {
    put_group(making, group);
    put_compressed_lines(making, group, size.cells, size.genes);
    put_numbers(making, join(group, "shape").text, (int64_t[]){size.genes, size.cells}, 2, 0);
    put_strings(making, join(group, "barcodes").text, "ACGT", size.cells);
}

static void make_10x_version_2(maker *making, table_size size) {
    for (int genomes = 1 + take_departure(making, 1); genomes > 0; genomes--) {
        word group = take_word(making, genomes == 1 ? "hg" : "mm");
        put_10x_matrix(making, group.text, size);
        put_strings(making, join(group.text, "genes").text, "ENSG01", size.genes);
        put_strings(making, join(group.text, "gene_names").text, "gene", size.genes);
    }
}

static void make_10x_version_3(maker *making, table_size size) {
    put_10x_matrix(making, "matrix", size);
    put_group(making, "matrix/features");
    put_strings(making, "matrix/features/name", "gene", size.genes);
    put_strings(making, "matrix/features/id", "ENSG01", size.genes);
    put_strings(making, "matrix/features/feature_type", "Gene Expression", size.genes);
    put_strings(making, "matrix/features/genome", "hg", size.genes);
}

static void put_matrix(maker *making, const char *path, table_size size, bool is_old) {
    int storage = take_below(&making->input, 3);
    if (storage == 2) {
        int64_t values[MOST_VALUES];
        for (int item = 0; item < MOST_VALUES; item++)
            values[item] = item % 5;
        put_numbers(making, path, values, size.cells, size.genes);
        return;
    }
    static const char *const encodings[2][2] = {{"csr_matrix", "csc_matrix"}, {"csr", "csc"}};
    put_group(making, path);
    put_text_attribute(making, path, is_old ? "h5sparse_format" : "encoding-type",
                       encodings[is_old][storage]);
    put_shape_attribute(making, path, is_old ? "h5sparse_shape" : "shape", size.cells, size.genes);
    put_compressed_lines(making, path, storage ? size.genes : size.cells,
                         storage ? size.cells : size.genes);
}

/* As strings, as codes of either generation, or as values that may be missing. */
static void put_column(maker *making, const char *table, const char *name, const char *stem,
                       int rows) {
    static const int64_t codes[MOST_VALUES];
    inner_path path = join(table, name);
    int form = take_below(&making->input, 5);
    if (form == 0) {
        put_strings(making, path.text, stem, rows);
    } else if (form == 1) {
        put_numbers(making, path.text, codes, rows, 0);
        put_group(making, join(table, "__categories").text);
        put_strings(making, join(join(table, "__categories").text, name).text, stem, 2);
        put_shape_attribute(making, join(join(table, "__categories").text, name).text, "ordered", 1,
                            0);
    } else if (form == 2) {
        put_group(making, path.text);
        put_strings(making, join(path.text, "values").text, stem, rows);
    } else {
        inner_path list = join(path.text, "categories");
        put_group(making, path.text);
        put_numbers(making, join(path.text, "codes").text, codes, rows, 0);
        if (form == 4)
            put_group(making, list.text);
        put_strings(making, form == 4 ? join(list.text, "values").text : list.text, stem, 2);
    }
}

static void put_table(maker *making, const char *path, int rows, bool is_old) {
    static const char *const columns[][2] = {{"feature_types", "Gene Expression"},
                                             {"feature_type", "Gene Expression"},
                                             {"genome", "hg"}};
    if (is_old) {
        put_records(making, path, "name", rows);
        return;
    }
    put_group(making, path);
    put_text_attribute(making, path, "_index", "_index");
    put_column(making, path, "_index", "name", rows);
    int column = take_below(&making->input, LR_COUNT(columns) + 1) - 1;
    if (column < 0)
        return;
    put_text_attribute(making, path, "column-order", columns[column][0]);
    put_column(making, path, columns[column][0], columns[column][1], rows);
}

static void make_h5ad(maker *making, table_size size, bool is_old) {
    int extras = take_below(&making->input, 8);
    put_matrix(making, "X", size, is_old);
    put_table(making, "obs", size.cells, is_old);
    put_table(making, "var", size.genes, is_old);
    if (extras & 1) {
        put_group(making, "layers");
        put_matrix(making, join("layers", take_word(making, "counts").text).text, size, is_old);
    }
    if (extras & 2) {
        if (!is_old)
            put_group(making, "raw");
        put_matrix(making, is_old ? "raw.X" : "raw/X", size, is_old);
        put_table(making, is_old ? "raw.var" : "raw/var", size.genes, is_old);
    }
    if (extras & 4) {
        put_group(making, "uns");
        put_strings(making, join("uns", take_word(making, "feature_types_categories").text).text,
                    "Gene Expression", 1 + take_below(&making->input, 2));
        put_records(making, "obsm", "point", size.cells);
    }
}

void make_counts_file(const char *path, fuzz_bytes input) {
    maker making = {.input = input};
    int flags = take_below(&making.input, 256);
    table_size size = {1 + take_below(&making.input, 8), 1};
    size.genes += take_below(&making.input, 8);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (flags & 4)
        H5Pset_libver_bounds(access, flags & 8 ? H5F_LIBVER_V110 : H5F_LIBVER_V18,
                             H5F_LIBVER_LATEST);
    if ((flags & 48) == 48)
        H5Pset_userblock(creation, 512);
    if (flags & 64)
        H5Pset_istore_k(creation, 1); /* deep trees of a few chunks */
    making.file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    REQUIRE(making.file >= 0);
    if (flags % 4 < 2)
        make_h5ad(&making, size, flags % 4 == 1);
    else
        (flags % 4 == 2 ? make_10x_version_2 : make_10x_version_3)(&making, size);
    REQUIRE(H5Fclose(making.file) >= 0);
    H5Pclose(creation);
    H5Pclose(access);
}
