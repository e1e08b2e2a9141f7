/* Making the template of a bundle, for the next runs of a regular nest. protocol/bundle.h defines the terms.
 * Whatever it covers has no error that the unfolder would find, and no race within it. */
#pragma once

#include "coordinator/bundle/footprints.h"
#include "coordinator/bundle/nest.h"
#include "protocol/bundle.h"

/* The runs that are to come, and what surrounds them. */
typedef struct {
    const ThNest *nest;
    int64_t index, stride, count;
    const int64_t *indices; /* By depth. */
    const ThValue *parameters;
    ThVariable *(*find_variable)(const void *data, const ThDeclaration *declaration);
    const void *data;
} ThRuns;

typedef struct {
    const ThDeclaration *declaration;
    ThVariable *variable; /* NULL for one of the nest's own, which has a cell for each run of its body. */
    bool is_read, is_written, column_major;
    int64_t n_cells; /* If every repeat uses the same ones; or else 0. */
} ThTemplateArray;

/* Whether a bundle is given the variable's cells with their first value in them. */
static inline bool th_has_constant_start(const ThDeclaration *variable)
{
    return !variable->init || (variable->init->op == TH_OP_CONSTANT &&
                               th_value_store(variable->init->constant, variable->type, &(ThCell){{0}}));
}

/* A section that is an argument of an entry. */
typedef struct {
    guint array;
    bool writes;
    ThFootprint footprint;
} ThTemplateUse;

typedef struct {
    int phase;
    size_t first_word, n_words;
    guint first_use, n_uses;
    bool is_call;
} ThTemplateEntry;

typedef struct {
    const ThNest *nest;
    int64_t period, repeats; /* A repeat is so many runs. The repeats may be made fewer. */
    int64_t n_calls;         /* In each repeat, like the next. */
    int n_phases;
    GArray *run_starts; /* The phase in which each run of the first repeat starts. */
    GArray *entries;    /* In an order in which they could be made; and a loop's by phase. */
    GArray *uses;       /* Only a loop's are listed. */
    ThWriter words;
    GArray *arrays, *footprints;
} ThTemplate;

/* Returns NULL if there is none. One that cannot be repeated has about `n_calls`, and a number of runs that
 * is a power of two. */
ThTemplate *th_template_new(const ThRuns *runs, int64_t n_calls);
void th_template_free(ThTemplate *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThTemplate, th_template_free)

static inline const ThTemplateArray *th_template_array(const ThTemplate *template, guint place)
{
    return &g_array_index(template->arrays, ThTemplateArray, place);
}

static inline const ThFootprint *th_template_footprint(const ThTemplate *template, guint place)
{
    return &g_array_index(template->footprints, ThFootprint, place);
}

static inline int64_t th_template_count_runs(const ThTemplate *template)
{
    return template->period * template->repeats;
}

static inline int th_template_rank(const ThTemplateArray *array)
{
    return array->variable ? array->variable->rank : 1;
}

/* The least box that holds all the array's footprints, at all the repeats. Returns its rank. */
int th_template_hull(const ThTemplate *template, const ThTemplateArray *array, ThSpan *hull);
/* Whether no section of the array, or for NULL of any, moves. */
bool th_template_stays_put(const ThTemplate *template, const ThTemplateArray *array);
