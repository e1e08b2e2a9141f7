/* What shows without running. Only the plainest race is an error. All else is a warning, so that a cleverer
 * checker never refuses a program that an earlier one took. */
#include "language/checker.h"
#include "plan/evaluate.h"

#include <glib/gi18n.h>

void th_foresee_value(ThChecker *checker, const ThSyntax *syntax, const ThExpr *expr, ThType type)
{
    ThEvaluator evaluator = {0};
    ThValue value;
    ThCell cell;
    ThOutcome outcome = type == TH_STRING ? th_evaluate(&evaluator, expr, &value)
                                          : th_evaluate_cell(&evaluator, expr, type, &cell);

    if (outcome == TH_FAILED)
        th_report_warning(checker->diagnostics, th_site_of(checker, syntax), "%s", evaluator.error);
    g_free(evaluator.error);
}

bool th_is_constant(const ThExpr *expr, int64_t *integer)
{
    ThEvaluator evaluator = {0};
    bool known = expr && th_evaluate_integer(&evaluator, expr, integer) == TH_KNOWN;

    g_free(evaluator.error);
    return known;
}

static bool is_out_of_bounds(const ThSection *section, int d)
{
    int64_t extent = INT64_MAX, lo = 0, hi = 0;

    th_is_constant(section->variable->shape[d], &extent);
    if (th_is_constant(section->lo[d], &lo) &&
        (lo < 0 || lo > extent || (lo == extent && !(section->slices >> d & 1))))
        return true;
    return th_is_constant(section->hi[d], &hi) && (hi < lo || hi > extent);
}

/* Whether its value could differ between the runs of a body of that depth. */
static bool varies(const ThExpr *expr, int depth)
{
    if (!expr || expr->op <= TH_OP_PARAMETER)
        return false;
    if (expr->op == TH_OP_EXTENT)
        return expr->section->variable->depth >= depth;
    if (expr->op == TH_OP_INDEX)
        return expr->slot >= depth;
    return expr->op <= TH_OP_REDUCE || varies(expr->left, depth) || varies(expr->right, depth);
}

/* The fan, if any, whose every instance writes the same elements through this section. */
static const ThStep *fan_that_races(const ThSection *section)
{
    for (const ThBody *body = section->step->owner; body->depth > section->variable->depth;
         body = body->block->owner) {
        if (body->block->kind == TH_STEP_GROUP)
            continue;
        bool differs = body->block->kind != TH_STEP_FAN;
        for (int d = 0; d < section->variable->rank; d++)
            differs |= varies(section->lo[d], body->depth) || varies(section->hi[d], body->depth);
        return differs ? NULL : body->block;
    }
    return NULL;
}

void th_foresee_section(ThChecker *checker, const ThSyntax *syntax, const ThSection *section)
{
    const ThStep *fan = section->writes ? fan_that_races(section) : NULL;
    ThSite site = th_site_of(checker, syntax);

    if (fan)
        th_report_warning(
            checker->diagnostics, site,
            _("every instance of fan '%s' writes this, which is a race if there are two or more"), fan->id);
    for (int d = 0; d < section->variable->rank; d++) {
        if (is_out_of_bounds(section, d)) {
            th_report_warning(checker->diagnostics, site, _("this is out of the bounds of '%s'"),
                              syntax->text);
            break;
        }
    }
}

/* Of the nodes that name a variable without subscripts: the last to write it, and its readers since. */
typedef struct {
    const ThStep *writer;
    GPtrArray *readers;
} Uses;

static void free_uses(void *data)
{
    g_ptr_array_unref(((Uses *)data)->readers);
    g_free(data);
}

static bool writes_variable(const ThChecker *checker, const ThDeclaration *variable)
{
    for (guint i = 0; i < checker->mentions->len; i++) {
        const ThSection *section = g_array_index(checker->mentions, ThMention, i).section;
        if (section->variable == variable && section->writes)
            return true;
    }
    return false;
}

static bool require_order(ThChecker *checker, const ThMention *mention, const ThStep *earlier,
                          bool earlier_writes)
{
    const ThStep *step = checker->step;

    if (!earlier || th_step_reaches(earlier, step))
        return true;
    ThDiagnostic *race =
        th_report_error(checker->diagnostics, mention->site,
                        earlier_writes ? _("race: node '%s' uses '%s', which node '%s' writes; "
                                           "an arc between them would say which goes first")
                                       : _("race: node '%s' writes '%s', which node '%s' reads; "
                                           "an arc between them would say which goes first"),
                        step->id, mention->section->variable->name, earlier->id);
    race->other_line = earlier->line;
    race->rival = g_strdup(earlier->id);
    return false;
}

static void take_mention(ThChecker *checker, const ThMention *mention, Uses *uses)
{
    const ThStep *step = checker->step;
    GPtrArray *readers = uses->readers;

    if (uses->writer == step || (readers->len > 0 && readers->pdata[readers->len - 1] == step))
        return;

    bool ordered = require_order(checker, mention, uses->writer, true);
    if (!writes_variable(checker, mention->section->variable)) {
        g_ptr_array_add(readers, (void *)step);
        return;
    }
    for (guint i = 0; ordered && i < readers->len; i++)
        ordered = require_order(checker, mention, readers->pdata[i], false);
    g_ptr_array_set_size(readers, 0);
    uses->writer = step;
}

void th_foresee_races(ThChecker *checker, GHashTable **seen)
{
    if (!*seen)
        *seen = g_hash_table_new_full(NULL, NULL, NULL, free_uses);

    for (guint i = 0; i < checker->mentions->len; i++) {
        const ThMention *mention = &g_array_index(checker->mentions, ThMention, i);
        if (!mention->is_bare)
            continue;
        Uses *uses = g_hash_table_lookup(*seen, mention->section->variable);
        if (!uses) {
            uses = g_new(Uses, 1);
            *uses = (Uses){.readers = g_ptr_array_new()};
            g_hash_table_insert(*seen, mention->section->variable, uses);
        }
        take_mention(checker, mention, uses);
    }
}
