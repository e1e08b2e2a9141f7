/* Turning static data that routines share into variables of the graph. */
#include "editing/calls.h"
#include "editing/fixes.h"
#include "editing/names.h"
#include "model/document.h"

#define SOME_LENGTH "256"

/* Returns the routine's arg for it, which it declares unless there is one. */
static ThElement *declare_arg(ThHistory *history, ThElement *routine, const ThElement *offered)
{
    ThElement *arg = th_element_find(routine, TH_TAG_ARG, "static", th_element_text_of(offered, "static"));
    g_autoptr(GHashTable) taken = th_name_set_new();
    bool needs_length =
        th_element_get(offered, "intent") && g_str_equal(th_element_text_of(offered, "type"), "string");

    TH_FOR_CHILDREN (other, routine)
        g_hash_table_add(taken, g_strdup(th_element_text_of(other, "name")));
    return arg ? arg
               : th_edit_add(history, routine, TH_TAG_ARG, "name",
                             th_take_unique_name(taken, th_element_text_of(offered, "name")), "type",
                             th_element_get(offered, "type"), "shape", th_element_get(offered, "shape"),
                             "intent", th_element_get(offered, "intent"), "length",
                             needs_length ? SOME_LENGTH : NULL, "static", th_element_get(offered, "static"),
                             NULL);
}

/* Each routine's arg, by the name of the static data. The keys are in `order` too. */
static GHashTable *declare_args(ThHistory *history, ThElement *program, const char *offer, GPtrArray *order)
{
    GHashTable *args =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GRegex) regex = g_regex_new("'(\\w+)'.*?(<arg .*/>)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, offer, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        g_autoptr(ThDocument) offered = th_document_parse("", fields[2], strlen(fields[2]), NULL);
        ThElement *routine = th_element_find(program, TH_TAG_ROUTINE, "name", fields[1]);
        ThElement *arg = routine && offered ? declare_arg(history, routine, offered->root) : NULL;
        char *name = arg ? (char *)th_element_get(arg, "static") : NULL;
        if (name && !g_hash_table_contains(args, name)) {
            g_hash_table_insert(args, name, g_ptr_array_new());
            g_ptr_array_add(order, name);
        }
        if (name)
            g_ptr_array_add(g_hash_table_lookup(args, name), arg);
    }
    return args;
}

static const ThElement *arg_of(const ThElement *node, const GPtrArray *args)
{
    const ThElement *routine = node->tag == TH_TAG_NODE ? th_routine_of(node) : NULL;

    for (guint i = 0; routine && i < args->len; i++) {
        if (((const ThElement *)args->pdata[i])->parent == routine)
            return args->pdata[i];
    }
    return NULL;
}

/* Each instance of a fan has its own, if it has all the calls of several routines. But the data must last
 * from turn to turn of a loop; and one routine's own last through the run. */
static ThElement *choose_body(ThElement *graph, const GPtrArray *nodes, const GPtrArray *args)
{
    ThElement *body = nodes->len > 1 && args->len > 1 ? ((ThElement *)nodes->pdata[0])->parent : graph;

    for (guint i = 0; i < nodes->len; i++) {
        while (body != graph && (body->tag != TH_TAG_FAN || !th_element_is_within(nodes->pdata[i], body)))
            body = body->parent;
    }
    return body;
}

/* The variable that some call passes for the data already, or NULL. */
static char *find_passed(ThElement *graph, const char *static_name)
{
    TH_FOR_SUBTREE (node, graph) {
        g_autoptr(ThParse) parse = th_parse(th_element_text_of(node, "call"), TH_GRAMMAR_CALL);
        const ThElement *routine = th_routine_called(node, parse->root);
        g_autoptr(GArray) pairs = routine ? th_match_call(routine, parse->root) : NULL;
        for (guint i = 0; pairs && i < pairs->len; i++) {
            const ThPassed *passed = &g_array_index(pairs, ThPassed, i);
            if (passed->syntax && g_str_equal(th_element_text_of(passed->arg, "static"), static_name))
                return th_text_of(th_element_text_of(node, "call"), passed->syntax);
        }
    }
    return NULL;
}

static ThElement *pass_datum(ThHistory *history, ThElement *graph, const GPtrArray *args, const char *passed)
{
    const ThElement *model = args->pdata[0];
    g_autoptr(GHashTable) taken = th_declared_names(graph->parent);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autofree char *name = g_strdup(passed);

    TH_FOR_SUBTREE (node, graph) {
        if (arg_of(node, args))
            g_ptr_array_add(nodes, node);
    }
    if (!name && nodes->len > 0) {
        name = g_strdup(th_take_unique_name(taken, th_element_get(model, "name")));
        th_edit_add(history, choose_body(graph, nodes, args), TH_TAG_VARIABLE, "name", name, "type",
                    th_element_get(model, "type"), "shape", th_element_get(model, "shape"), NULL);
    }
    for (guint i = 0; i < nodes->len; i++) {
        g_autoptr(ThCallText) call = th_split_call(nodes->pdata[i]);
        if (!call)
            continue;
        th_call_text_set(call, th_call_text_find(call, th_element_get(arg_of(nodes->pdata[i], args), "name")),
                         name);
        th_edit_set_call(history, nodes->pdata[i], call);
    }
    return nodes->len > 0 ? nodes->pdata[0] : NULL;
}

ThElement *th_edit_pass_static_data(ThHistory *history, ThElement *program, const char *offer)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autoptr(GHashTable) args = declare_args(history, program, offer, order);
    g_autoptr(GPtrArray) passed = g_ptr_array_new_with_free_func(g_free);
    ThElement *graph = th_element_child(program, TH_TAG_GRAPH), *node = NULL;

    /* Changing a call fills in all its args, so this comes first. */
    for (guint i = 0; i < order->len; i++)
        g_ptr_array_add(passed, find_passed(graph, order->pdata[i]));
    for (guint i = 0; i < order->len; i++)
        node = pass_datum(history, graph, g_hash_table_lookup(args, order->pdata[i]), passed->pdata[i]);
    return node;
}
