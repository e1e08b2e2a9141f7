/* Checking a fan's reductions, and the routines that join their parts. */
#include "language/checker.h"

#include <glib/gi18n.h>

const char *const th_reduction_names[] = {"sum", "min", "max", NULL};

static const ThSection *check_target(ThChecker *checker, const ThElement *element)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "into", TH_GRAMMAR_EXPRESSION);
    const ThExpr *target = parse && parse->root ? th_check_section(checker, parse->root->first, true) : NULL;

    if (target && target->section->variable->is_open)
        return th_reject(checker, parse->root->first,
                         _("a reduction cannot go into '%s', whose size may change"),
                         target->section->variable->name);
    return target ? target->section : NULL;
}

void th_check_reduction_targets(ThChecker *checker, const ThElement *element, ThStep *fan)
{
    fan->reducers = th_plan_new0(checker->plan, ThReducer, th_element_count(element, TH_TAG_REDUCE));
    TH_FOR_CHILDREN (child, element) {
        if (child->tag == TH_TAG_REDUCE)
            fan->reducers[fan->n_reducers++].target = check_target(checker, child);
    }
}

/* The dimension of which the arg alone is the extent, or -1. */
static int dimension_given_by(const ThRoutine *routine, const ThDeclaration *scalar)
{
    for (const ThDeclaration *array = routine->args; array < routine->args + routine->n_args; array++) {
        for (int d = 0; d < array->rank; d++) {
            if (array->shape[d] && array->shape[d]->op == TH_OP_PARAMETER &&
                array->shape[d]->slot == scalar->slot)
                return d;
        }
    }
    return -1;
}

static bool find_roles(const ThRoutine *routine, const ThDeclaration *part, int *roles)
{
    int n_left = 0, n_right = 0;

    for (const ThDeclaration *arg = routine->args; arg < routine->args + routine->n_args; arg++) {
        if ((roles[arg->slot] = dimension_given_by(routine, arg)) >= 0)
            continue;
        bool is_left = routine->returns ? n_left == 0 : arg->intent == TH_INTENT_INOUT;
        if (arg->type != part->type || arg->rank != part->rank || arg->binding.is_routine ||
            (arg->intent != TH_INTENT_IN && (routine->returns || !is_left)))
            return false;
        roles[arg->slot] = is_left ? TH_ROLE_LEFT : TH_ROLE_RIGHT;
        ++*(is_left ? &n_left : &n_right);
    }
    return n_left == 1 && n_right == 1 &&
           (!routine->returns || (part->rank == 0 && routine->result == part->type));
}

static void check_joining_routine(ThChecker *checker, ThSite site, ThReducer *reducer, ThStep *joining)
{
    const ThDeclaration *part = reducer->part;
    const ThRoutine *routine = th_enlist_routine(checker, th_element_get(site.element, site.attribute));
    if (!routine)
        return;

    int *roles = th_plan_new0(checker->plan, int, routine->n_args);
    reducer->roles = roles;
    joining->kind = TH_STEP_CALL;
    joining->routine = routine;
    if (!routine->pure)
        th_report_error(checker->diagnostics, site,
                        _("a reduction needs a pure routine, and '%s' is not one"), routine->name);
    else if (!find_roles(routine, part, roles))
        th_report_error(
            checker->diagnostics, site,
            part->rank == 0
                ? _("'%s' must take two %s values, and return the result or leave it in an 'inout' one")
                : _("'%s' must take two %s arrays of rank %d, one 'inout' and one 'in', and besides only "
                    "their extents"),
            routine->name, th_type_names[part->type], part->rank);
}

/* What leaves a min or a max as it is. */
static ThValue neutral_value(ThReduction operation, ThType type)
{
    bool is_signed = !th_type_is_unsigned(type);
    uint64_t greatest = UINT64_MAX >> (64 - 8 * MIN(th_type_size(type), 8) + is_signed);

    if (!th_type_is_integer(type))
        return th_real(operation == TH_REDUCE_MIN ? INFINITY : -INFINITY);
    return operation == TH_REDUCE_MIN ? th_unsigned(greatest)
                                      : th_integer(is_signed ? -(int64_t)greatest - 1 : 0);
}

static void check_operation(ThChecker *checker, ThSite site, ThReducer *reducer, ThDeclaration *part)
{
    const char *name = th_element_get(site.element, site.attribute);
    int operation = 0;

    while (th_reduction_names[operation] && !g_str_equal(th_reduction_names[operation], name))
        operation++;
    if (!th_reduction_names[operation]) {
        th_report_error(checker->diagnostics, site, _("'%s' is not sum, min, max or a routine"), name);
        th_suggest(checker->diagnostics, name, th_reduction_names);
        th_suggest_key(checker->diagnostics, name, checker->routines);
    } else if (!th_type_is_number(part->type)) {
        th_report_error(checker->diagnostics, site,
                        _("only numbers have a %s; name a routine that joins two"), name);
    } else if (operation != TH_REDUCE_SUM && th_type_is_complex(part->type)) {
        th_report_error(checker->diagnostics, site, _("complex values have no %s"), name);
    } else if (operation != TH_REDUCE_SUM) {
        reducer->operation = (ThReduction)operation;
        part->init = th_new_constant(checker, neutral_value(reducer->operation, part->type));
    }
}

bool th_check_reduction(ThChecker *checker, const ThElement *element, ThBody *body, ThDeclaration *part)
{
    const char *by = th_element_get(element, "by");
    ThReducer *reducer = body->block->reducers;

    while (reducer->part)
        reducer++;
    reducer->part = part;
    *part = (ThDeclaration){.name = th_plan_strdup(checker->plan, th_element_text_of(element, "name")),
                            .line = element->line,
                            .intent = TH_INTENT_INOUT,
                            .reducer = reducer,
                            .is_result = true};
    if (!reducer->target || !by)
        return false;
    part->type = reducer->target->variable->type;
    part->rank = reducer->target->rank;

    g_autofree char *id = g_strconcat(body->block->id, ".", part->name, NULL);
    ThStep *joining = th_plan_new0(checker->plan, ThStep, 1);
    ThSite site = {element, "by", 0, (int)strlen(by)};
    *joining = (ThStep){TH_STEP_STORE, th_plan_strdup(checker->plan, id), element->line, .owner = body,
                        .position = -1};
    reducer->joining = joining;
    th_number_step(checker, joining);
    if (g_hash_table_contains(checker->routines, by))
        check_joining_routine(checker, site, reducer, joining);
    else
        check_operation(checker, site, reducer, part);
    return true;
}
