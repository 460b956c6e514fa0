/* Genomes that show only in the genes' names, as in GRCh38_ENSG00000243485 and mm10___Xkr4. */
#include "counts.h"

enum {
    MOST_PREFIXES = 8,   /* more are parts of the genes' own names */
    GENES_PER_STRAY = 10 /* a few added genes may lack a prefix */
};

typedef struct name_prefix {
    lr_span text;
    int64_t genes;
    bool is_sure; /* it stands before an Ensembl id, or before both an id and its symbol */
    const char *genome;
} name_prefix;

typedef struct prefix_census {
    const char **names;
    int count;
    name_prefix prefixes[MOST_PREFIXES];
} prefix_census;

/* Without the underscores that end it; empty if there is none. */
static lr_span prefix_of(const char *name) {
    const char *end = strstr(name, "_ENS");
    if (!end)
        end = strchr(name, '_');
    while (end && end > name && end[-1] == '_')
        end--;
    return (lr_span){name, end ? end : name};
}

static bool bears(const char *name, lr_span prefix) {
    size_t length = lr_span_length(prefix);
    return strncmp(name, prefix.begin, length) == 0 && name[length] == '_';
}

static name_prefix *find_prefix(prefix_census *census, lr_span text) {
    for (name_prefix *known = census->prefixes; known < census->prefixes + census->count; known++)
        if (lr_span_length(known->text) == lr_span_length(text) && bears(text.begin, known->text))
            return known;
    return NULL;
}

/* Whether nearly all genes share a few prefixes. Those of a single gene are dropped. */
static bool take_census(const linrail_counts_file *file, const char **names,
                        prefix_census *census) {
    *census = (prefix_census){.names = names};
    int64_t genes = 0;
    for (int64_t feature = 0; names && feature < file->rows.columns; feature++) {
        if (!lr_has_gene_type(&file->labels, feature))
            continue;
        genes++;
        lr_span text = prefix_of(names[feature]);
        name_prefix *prefix = find_prefix(census, text);
        if (text.begin == text.end || (!prefix && census->count == MOST_PREFIXES))
            continue;
        if (!prefix) {
            prefix = &census->prefixes[census->count++];
            prefix->text = text;
        }
        const char *symbol = file->labels.features[feature];
        prefix->genes++;
        prefix->is_sure |= strstr(names[feature], "_ENS") ||
                           (strcmp(symbol, names[feature]) != 0 && bears(symbol, text));
    }
    int shared = 0;
    int64_t strays = genes;
    for (int prefix = 0; prefix < census->count; prefix++) {
        if (census->prefixes[prefix].genes == 1)
            continue;
        strays -= census->prefixes[prefix].genes;
        census->prefixes[shared++] = census->prefixes[prefix];
    }
    census->count = shared;
    return shared > 0 && strays * GENES_PER_STRAY <= genes;
}

static linrail_status label_genomes(linrail_counts_file *file, prefix_census *census) {
    for (name_prefix *each = census->prefixes; each < census->prefixes + census->count; each++)
        each->genome = lr_keep_name(&file->store, each->text.begin, lr_span_length(each->text));
    const char **genomes = lr_new_names(&file->store, file->rows.columns);
    if (file->store.pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t feature = 0; feature < file->rows.columns; feature++) {
        const name_prefix *prefix = find_prefix(census, prefix_of(census->names[feature]));
        genomes[feature] = prefix ? prefix->genome : "";
    }
    file->labels.genomes = genomes;
    return LINRAIL_OK;
}

linrail_status lr_infer_genomes(lr_task *task, linrail_counts_file *file) {
    prefix_census census;
    if (file->labels.genomes || !(take_census(file, file->labels.ids, &census) ||
                                  take_census(file, file->labels.features, &census)))
        return LINRAIL_OK;
    int sure = 0;
    for (int prefix = 0; prefix < census.count; prefix++)
        sure += census.prefixes[prefix].is_sure;
    if (sure > 1 || file->options.genome)
        return label_genomes(file, &census);
    if (census.count > 1)
        lr_task_warn(task,
                     "the genes have prefixes such as %s and %s; if those are genomes, choose one "
                     "with --genome (the option genome)",
                     lr_quote(census.prefixes[0].text).text,
                     lr_quote(census.prefixes[1].text).text);
    return LINRAIL_OK;
}
