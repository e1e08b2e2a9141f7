/* What shows when all the places that name one variable are held together. */
#include "language/checker.h"

#include <glib/gi18n.h>

/* The editor checks after every edit, and a generated program may name a variable in thousands of places. */
#define MOST_PAIRS 100000

typedef struct {
    ThChecker *checker;
    int n_pairs_left;
} Review;

/* Moves both steps out to the body that holds them both. An `if` on the way may keep either from running. */
static bool meet(const ThStep **first, const ThStep **second, bool *is_conditional)
{
    while ((*first)->owner != (*second)->owner) {
        const ThStep **deeper = (*first)->owner->depth >= (*second)->owner->depth ? first : second;
        *deeper = (*deeper)->owner->block;
        *is_conditional |= (*deeper)->kind == TH_STEP_IF;
    }
    return *first != *second;
}

/* Whether the body runs at most once in the life of something of that depth. */
static bool runs_once(const ThBody *body, int depth)
{
    for (; body->depth > depth; body = body->block->owner) {
        if (body->block->kind != TH_STEP_GROUP && body->block->kind != TH_STEP_IF)
            return false;
    }
    return true;
}

static bool is_before(const ThSection *read, const ThSection *write)
{
    const ThStep *reader = read->step, *writer = write->step;
    bool is_conditional = false;

    return meet(&reader, &writer, &is_conditional) && th_step_reaches(reader, writer) &&
           runs_once(reader->owner, read->variable->depth);
}

static void foresee_missing_write(Review *review, const GPtrArray *reads, const GPtrArray *writes)
{
    for (guint i = 0; i < reads->len && review->n_pairs_left > 0; i++) {
        const ThMention *read = reads->pdata[i];
        guint n_later = 0;
        for (; n_later < writes->len &&
               is_before(read->section, ((ThMention *)writes->pdata[n_later])->section);
             n_later++)
            review->n_pairs_left--;
        if (n_later < writes->len)
            continue;
        th_report_warning(
            review->checker->diagnostics, read->site,
            read->section->variable->is_result ? _("nothing writes '%s', so this reads 0")
            : writes->len == 0
                ? _("nothing writes '%s', so this reads 0; if that is meant, give it init=\"0\"")
                : _("all that writes '%s' comes after this, so it reads 0; if that is meant, give "
                    "it init=\"0\""),
            read->section->variable->name);
        return;
    }
}

/* Returns false unless it is known without running. */
static bool find_span(const ThSection *section, int d, ThSpan *span)
{
    *span = (ThSpan){0, INT64_MAX};
    if ((section->lo[d] && !th_is_constant(section->lo[d], &span->lo)) ||
        (section->hi[d] && !th_is_constant(section->hi[d], &span->hi)) || span->lo == INT64_MAX)
        return false;
    span->hi = section->slices >> d & 1 ? span->hi : span->lo + 1;
    return true;
}

static bool must_overlap(const ThSection *a, const ThSection *b)
{
    for (int d = 0; d < a->variable->rank; d++) {
        ThSpan first, second;
        if ((!a->lo[d] && !a->hi[d]) || (!b->lo[d] && !b->hi[d]))
            continue;
        if (!find_span(a, d, &first) || !find_span(b, d, &second) ||
            MAX(first.lo, second.lo) >= MIN(first.hi, second.hi))
            return false;
    }
    return true;
}

static bool always_runs(const ThChecker *checker, const ThBody *body)
{
    while (body->block && body->block->kind == TH_STEP_GROUP)
        body = body->block->owner;
    return !body->block && th_is_first_file(checker);
}

/* A reduction writes its target whatever its range, so that race is as plain as one between two nodes. */
static bool foresee_race(ThChecker *checker, const ThMention *write, const ThMention *use)
{
    const ThStep *writer = write->section->step, *user = use->section->step;
    bool is_conditional = false;

    if (!meet(&writer, &user, &is_conditional) || is_conditional || th_step_reaches(writer, user) ||
        th_step_reaches(user, writer) || !must_overlap(write->section, use->section))
        return false;
    bool is_plain = writer == write->section->step && writer->kind == TH_STEP_FAN &&
                    user->kind <= TH_STEP_COPY && write->is_bare && use->is_bare &&
                    always_runs(checker, user->owner);
    g_autofree char *first = th_step_describe(user, NULL);
    g_autofree char *second = th_step_describe(writer, NULL);
    ThDiagnostic *race =
        th_report(checker->diagnostics, is_plain ? TH_SEVERITY_ERROR : TH_SEVERITY_WARNING, use->site,
                  _("race: %s uses '%s', which %s writes; an arc between them would say which goes first"),
                  first, use->section->variable->name, second);
    race->other_line = writer->line;
    race->rival = user == use->section->step && user->kind <= TH_STEP_COPY ? g_strdup(writer->id) : NULL;
    return true;
}

static void foresee_races(Review *review, const GPtrArray *reads, const GPtrArray *writes)
{
    for (guint i = 0; i < writes->len; i++) {
        const ThMention *write = writes->pdata[i];
        for (guint j = 0; write->section->outermost_level != TH_NEVER_CONCURRENT && j < reads->len + i; j++) {
            const ThMention *use = j < reads->len ? reads->pdata[j] : writes->pdata[j - reads->len];
            if (--review->n_pairs_left < 0 || foresee_race(review->checker, write, use))
                return;
        }
    }
}

typedef struct {
    GPtrArray *reads, *writes; /* Of ThMention. */
} Uses;

static void free_uses(void *data)
{
    g_ptr_array_unref(((Uses *)data)->reads);
    g_ptr_array_unref(((Uses *)data)->writes);
    g_free(data);
}

/* An output cannot be given an `init`, so it is not held to be read too early. */
static bool may_lack_a_value(const ThDeclaration *variable, const Uses *uses)
{
    if (variable->init || variable->reducer || variable->intent == TH_INTENT_IN)
        return false;
    return !variable->is_result || (variable->intent == TH_INTENT_OUT && uses->writes->len == 0);
}

void th_foresee_dataflow(ThChecker *checker)
{
    g_autoptr(GHashTable) by_variable = g_hash_table_new_full(NULL, NULL, NULL, free_uses);
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    Review review = {checker, MOST_PAIRS};

    for (guint i = 0; i < checker->all_mentions->len; i++) {
        ThMention *mention = &g_array_index(checker->all_mentions, ThMention, i);
        Uses *uses = g_hash_table_lookup(by_variable, mention->section->variable);
        if (!uses) {
            uses = g_memdup2(&(Uses){g_ptr_array_new(), g_ptr_array_new()}, sizeof *uses);
            g_hash_table_insert(by_variable, mention->section->variable, uses);
            g_ptr_array_add(variables, mention->section->variable);
        }
        g_ptr_array_add(mention->section->writes ? uses->writes : uses->reads, mention);
    }
    for (guint i = 0; i < variables->len; i++) {
        const Uses *uses = g_hash_table_lookup(by_variable, variables->pdata[i]);
        if (may_lack_a_value(variables->pdata[i], uses))
            foresee_missing_write(&review, uses->reads, uses->writes);
        foresee_races(&review, uses->reads, uses->writes);
    }
}

void th_foresee_idle_reduction(ThChecker *checker, const ThElement *element, const ThReducer *reducer)
{
    for (guint i = checker->all_mentions->len; i-- > 0;) {
        const ThSection *section = g_array_index(checker->all_mentions, ThMention, i).section;
        if (section->variable == reducer->part && section->writes)
            return;
    }
    if (!th_element_get(element, "init"))
        th_report_warning(checker->diagnostics, th_site(element, "name"),
                          _("nothing in the fan writes '%s', so there is nothing to reduce"),
                          reducer->part->name);
}
