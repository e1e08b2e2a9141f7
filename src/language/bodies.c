/* Checking a body: its variables, its blocks and its arcs. */
#include "language/checker.h"

#include <glib/gi18n.h>

static ThBody *check_body(ThChecker *checker, const ThElement *parent, ThStep *block);

static void collect_ids(ThChecker *checker, const ThElement *parent)
{
    TH_FOR_CHILDREN (element, parent) {
        const char *id = th_tag_is_step(element->tag) ? th_check_name(checker, element, "id") : NULL;
        const ThElement *other = id ? g_hash_table_lookup(checker->ids, id) : NULL;
        if (other)
            th_report_error(checker->diagnostics, th_site(element, "id"), _("the id '%s' is already used"),
                            id)
                ->other_line = other->line;
        else if (id)
            g_hash_table_insert(checker->ids, (char *)id, element);
        collect_ids(checker, element);
    }
}

static void undeclare(ThChecker *checker, const ThElement *element, const char *attribute)
{
    const char *name = th_element_get(element, attribute);
    const ThSymbol *symbol = name ? g_hash_table_lookup(checker->names, name) : NULL;

    if (symbol && symbol->element == element)
        g_hash_table_remove(checker->names, name);
}

static bool declares_variable(const ThElement *element)
{
    return element->tag == TH_TAG_VARIABLE ||
           (element->tag == TH_TAG_REDUCE && element->parent->tag == TH_TAG_FAN);
}

static void check_variable(ThChecker *checker, const ThElement *element, ThBody *body)
{
    ThDeclaration *variable = &body->variables[body->n_variables++];
    bool sound = element->tag == TH_TAG_REDUCE ? th_check_reduction(checker, element, body, variable)
                                               : th_check_declaration(checker, element, variable);

    variable->depth = body->depth;
    variable->slot = body->n_slots++;
    checker->step = variable->making = th_making_of(checker, variable, body);
    sound &= th_check_shape(checker, element, variable);

    g_autoptr(ThParse) init = th_parse_attribute(checker, element, "init", TH_GRAMMAR_EXPRESSION);
    if (sound && init && init->root) {
        g_autofree char *what = g_strdup_printf("'%s'", variable->name);
        variable->init = th_check_stored(checker, init->root->first, variable->type, what);
    }

    /* Declared last, since neither its shape nor its first value may use it. */
    ThSymbol *symbol = th_declare(checker, element, "name");
    if (symbol && sound)
        symbol->declaration = variable;
}

static void check_range(ThChecker *checker, const ThElement *element, ThStep *step)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, "range", TH_GRAMMAR_RANGE);
    int i = 0;

    if (!parse || !parse->root)
        return;
    for (const ThSyntax *bound = parse->root->first; bound; bound = bound->next)
        step->range[i++] = th_check_integer(checker, bound);
    if (step->range[2] && step->range[2]->op == TH_OP_CONSTANT && step->range[2]->constant.integer == 0)
        th_report_warning(checker->diagnostics, th_site_of(checker, parse->root->last),
                          _("the step of the range is zero"));
}

static void check_test(ThChecker *checker, const ThElement *element, const char *attribute, ThStep *step)
{
    g_autoptr(ThParse) parse = th_parse_attribute(checker, element, attribute, TH_GRAMMAR_EXPRESSION);

    if (parse && parse->root && (step->test = th_check_number(checker, parse->root->first)))
        th_foresee_value(checker, parse->root->first, step->test, TH_STRING);
}

static void check_if(ThChecker *checker, const ThElement *element, ThStep *step)
{
    check_test(checker, element, "test", step);
    for (int i = 0; i < 2; i++) {
        const ThElement *branch = th_element_child(element, i == 0 ? TH_TAG_THEN : TH_TAG_ELSE);
        if (branch)
            step->bodies[i] = check_body(checker, branch, step);
    }
}

static void check_block(ThChecker *checker, const ThElement *element, ThStep *step)
{
    if (step->owner->depth == TH_MAX_BLOCK_DEPTH) {
        th_report_error(checker->diagnostics, th_site(element, NULL),
                        _("blocks are nested more than %d deep"), TH_MAX_BLOCK_DEPTH);
        return;
    }
    if (step->kind == TH_STEP_IF) {
        check_if(checker, element, step);
        return;
    }
    if (step->kind == TH_STEP_LOOP && !th_element_get(element, "range") && !th_element_get(element, "while"))
        th_report_error(checker->diagnostics, th_site(element, NULL),
                        _("a loop needs a 'range' or a 'while', or it would never end"));

    check_range(checker, element, step);
    if (step->kind == TH_STEP_FAN)
        th_check_reduction_targets(checker, element, step);
    ThSymbol *index = th_declare(checker, element, "index");
    if (index) {
        index->is_index = true;
        index->depth = step->owner->depth + 1;
        step->index = th_plan_strdup(checker->plan, th_element_get(element, "index"));
    }
    check_test(checker, element, "while", step);
    step->bodies[0] = check_body(checker, element, step);
    undeclare(checker, element, "index");
}

/* Returns the steps in file order, after the entry, and their elements likewise. */
static ThStep *list_steps(ThChecker *checker, const ThElement *parent, ThBody *body, GPtrArray *elements)
{
    g_ptr_array_add(elements, NULL);
    TH_FOR_CHILDREN (element, parent) {
        if (th_tag_is_step(element->tag))
            g_ptr_array_add(elements, element);
    }

    ThStep *steps = th_plan_new0(checker->plan, ThStep, elements->len);
    steps[0] = (ThStep){.kind = TH_STEP_ENTRY, .id = "", .line = parent->line, .owner = body};
    for (guint i = 1; i < elements->len; i++) {
        const ThElement *element = elements->pdata[i];
        const char *id = th_element_get(element, "id");
        steps[i] = (ThStep){
            /* A node's kind shows when its call is read. The blocks' tags and kinds are in the same order. */
            .kind = element->tag == TH_TAG_NODE ? TH_STEP_STORE
                                                : (ThStepKind)(TH_STEP_GROUP + (element->tag - TH_TAG_GROUP)),
            .id = th_plan_strdup(checker->plan, id ? id : ""),
            .line = element->line,
            .owner = body,
        };
    }
    return steps;
}

static ThBody *check_body(ThChecker *checker, const ThElement *parent, ThStep *block)
{
    ThBody *body = th_plan_new0(checker->plan, ThBody, 1);
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    g_autoptr(GHashTable) seen = NULL;

    body->graph = checker->graph;
    body->block = block;
    body->depth = block ? block->owner->depth + 1 : 0;
    body->n_slots = block ? 0 : checker->graph->n_args;
    body->variables =
        th_plan_new0(checker->plan, ThDeclaration,
                     th_element_count(parent, TH_TAG_VARIABLE) + (block ? block->n_reducers : 0));
    ThStep *steps = list_steps(checker, parent, body, elements);
    bool ordered = th_order_steps(checker, parent, body, steps, elements);

    TH_FOR_CHILDREN (element, parent) {
        if (declares_variable(element))
            check_variable(checker, element, body);
    }
    for (int i = 1; i < body->n_steps; i++) {
        const ThElement *element = elements->pdata[i];
        checker->step = body->steps[i];
        th_number_step(checker, body->steps[i]);
        g_array_set_size(checker->mentions, 0);
        (element->tag == TH_TAG_NODE ? th_check_node : check_block)(checker, element, body->steps[i]);
        if (element->tag == TH_TAG_NODE && ordered)
            th_foresee_races(checker, &seen);
    }
    TH_FOR_CHILDREN (element, parent) {
        if (declares_variable(element))
            undeclare(checker, element, "name");
    }
    const ThReducer *reducer = block ? block->reducers : NULL;
    TH_FOR_CHILDREN (element, parent) {
        if (reducer && element->tag == TH_TAG_REDUCE && checker->diagnostics->n_errors == 0)
            th_foresee_idle_reduction(checker, element, reducer++);
    }
    return body;
}

void th_number_step(ThChecker *checker, ThStep *step)
{
    g_ptr_array_add(checker->plan->steps, step);
    step->number = (int)checker->plan->steps->len;
}

static void report_unsized(void *variable, void *element, void *checker)
{
    th_report_error(((ThChecker *)checker)->diagnostics, th_site(element, "shape"),
                    _("nothing gives '%1$s' the extent '*': copy to the whole of it, as in %1$s = a[0:n], or "
                      "pass it for an arg that is allocatable"),
                    ((ThDeclaration *)variable)->name);
}

void th_check_graph(ThChecker *checker)
{
    const ThElement *element = th_element_child(checker->document->root, TH_TAG_GRAPH);
    ThGraph *graph = checker->graph;

    if (!element)
        return;
    collect_ids(checker, element);
    graph->body = check_body(checker, element, NULL);
    for (int i = 0; i < graph->n_args; i++)
        graph->args[i].making = th_making_of(checker, &graph->args[i], graph->body);
    if (checker->diagnostics->n_errors == 0)
        g_hash_table_foreach(checker->unsized, report_unsized, checker);
    if (checker->diagnostics->n_errors == 0)
        th_foresee_dataflow(checker);
}
