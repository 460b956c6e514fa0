/* Which features count as genes: those of that type, and of one genome. */
#include <stdio.h>

#include "counts.h"

enum {
    MOST_LISTED = 8
};

/* The first few distinct names, and their list for a message. */
typedef struct distinct_names {
    int count;
    const char *names[MOST_LISTED];
    char text[MOST_LISTED * (sizeof(lr_quotation) + 2)];
} distinct_names;

static lr_span whole(const char *text) {
    return (lr_span){text, text + strlen(text)};
}

static void note_name(distinct_names *seen, const char *name) {
    for (int earlier = 0; earlier < seen->count; earlier++)
        if (strcmp(seen->names[earlier], name) == 0)
            return;
    if (!*name || seen->count == MOST_LISTED)
        return;
    size_t length = strlen(seen->text);
    snprintf(seen->text + length, sizeof seen->text - length, "%s%s", length > 0 ? ", " : "",
             lr_quote(whole(name)).text);
    seen->names[seen->count++] = name;
}

/* Whether the letters of `text`, in any case and whatever stands between them, are those of `word`.
 */
static bool spells(const char *text, const char *word) {
    for (; *text; text++) {
        char lower_case = (char)(*text | ' ');
        if (lower_case >= 'a' && lower_case <= 'z' && lower_case != *word++)
            return false;
    }
    return !*word;
}

bool lr_has_gene_type(const lr_labels *labels, int64_t feature) {
    const char *type = labels->types ? labels->types[feature] : "";
    return !*type || spells(type, "geneexpression") || spells(type, "gex");
}

static linrail_status check_genome(lr_task *task, const linrail_counts_file *file) {
    const lr_labels *labels = &file->labels;
    const char *wanted = file->options.genome;
    distinct_names genomes = {0};
    for (int64_t feature = 0; labels->genomes && feature < file->rows.columns; feature++) {
        if (wanted && *wanted && strcmp(labels->genomes[feature], wanted) == 0)
            return LINRAIL_OK;
        if (lr_has_gene_type(labels, feature))
            note_name(&genomes, labels->genomes[feature]);
    }
    if (wanted)
        return LR_REFUSE(task, LR_NO_LINE, "there is no genome %s; the file has %s",
                         lr_quote(whole(wanted)).text, genomes.count > 0 ? genomes.text : "none");
    if (genomes.count > 1)
        return LR_REFUSE(task, LR_NO_LINE,
                         "there are several genomes; choose one with --genome (the option "
                         "genome): %s",
                         genomes.text);
    return LINRAIL_OK;
}

static bool counts_as_gene(const linrail_counts_file *file, int64_t feature) {
    const char *genome = file->labels.genomes ? file->labels.genomes[feature] : "";
    if (file->options.genome && *genome && strcmp(genome, file->options.genome) != 0)
        return false;
    return file->options.all_features || lr_has_gene_type(&file->labels, feature);
}

static linrail_status refuse_types(lr_task *task, const linrail_counts_file *file) {
    distinct_names types = {0};
    for (int64_t feature = 0; file->labels.types && feature < file->rows.columns; feature++)
        note_name(&types, file->labels.types[feature]);
    return LR_REFUSE(task, LR_NO_LINE,
                     "no feature has the type \"Gene Expression\"; --all-features (all_features) "
                     "takes those that there are: %s",
                     types.text);
}

linrail_status lr_mark_genes(lr_task *task, linrail_counts_file *file) {
    LR_TRY(check_genome(task, file));
    uint8_t *is_gene = LR_NEW(&file->store.pool, uint8_t, file->rows.columns);
    if (!is_gene)
        return LINRAIL_OUT_OF_MEMORY;
    int64_t genes = 0;
    for (int64_t feature = 0; feature < file->rows.columns; feature++) {
        is_gene[feature] = counts_as_gene(file, feature);
        genes += is_gene[feature];
    }
    if (genes < file->rows.columns)
        file->counts.is_gene = is_gene;
    return genes > 0 ? LINRAIL_OK : refuse_types(task, file);
}
