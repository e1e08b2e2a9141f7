/* Finding each step's ports, in one pass over the graph. */
#include "editing/ports.h"

#include "editing/names.h"

typedef struct {
    ThPorts *ports;
    GHashTable *scope; /* From a name to its declaration. */
    GHashTable *ranks; /* From a declaration to its rank, plus one. */
    ThPort model;      /* What the ports of the text in hand have in common. */
} Walk;

static void free_port(void *port)
{
    g_free(((ThPort *)port)->section);
    g_free(port);
}

static GPtrArray *list_of(GHashTable *lists, ThElement *step, GDestroyNotify free_item)
{
    if (!g_hash_table_contains(lists, step))
        g_hash_table_insert(lists, step, g_ptr_array_new_with_free_func(free_item));
    return g_hash_table_lookup(lists, step);
}

static ThPort *add_port(ThPorts *ports, ThPort port)
{
    GPtrArray *list = list_of(ports->by_step, port.step, free_port);

    g_ptr_array_add(list, g_memdup2(&port, sizeof port));
    if (port.is_written && port.declaration && port.kind != TH_PORT_TERMINAL && port.kind != TH_PORT_INDEX)
        g_hash_table_add(ports->written, port.declaration);
    return list->pdata[list->len - 1];
}

const GPtrArray *th_ports_of(const ThPorts *ports, const ThElement *step)
{
    static const GPtrArray none;
    const GPtrArray *list = g_hash_table_lookup(ports->by_step, step);

    return list ? list : &none;
}

bool th_ports_mention(const ThPorts *ports, const ThElement *step, const ThElement *declaration)
{
    GPtrArray *mentions = g_hash_table_lookup(ports->mentions, step);
    return mentions && g_ptr_array_find(mentions, declaration, NULL);
}

const char *th_port_name(const ThPort *port)
{
    return port->arg ? th_element_text_of(port->arg, "name") : "result";
}

/* A reduction's part is like its target. */
static const ThElement *typed_declaration(const ThElement *declaration, int *n_dropped)
{
    for (int depth = 0; declaration && declaration->tag == TH_TAG_REDUCE && depth < TH_MAX_BLOCK_DEPTH;
         depth++) {
        g_autoptr(ThParse) parse = th_parse(th_element_text_of(declaration, "into"), TH_GRAMMAR_EXPRESSION);
        const ThSyntax *target = parse->root ? parse->root->first : NULL;
        if (!target || target->kind != TH_SYNTAX_NAME)
            return NULL;
        *n_dropped += th_count_indices(target);
        declaration = th_find_declaration(declaration->parent, target->text);
    }
    return declaration;
}

int th_declared_rank(const ThElement *declaration)
{
    int n_dropped = 0;
    const ThElement *typed = typed_declaration(declaration, &n_dropped);
    g_auto(GStrv) extents = typed && th_element_get(typed, "shape") ? th_list_extents(typed) : NULL;

    return extents ? MAX((int)g_strv_length(extents) - n_dropped, 0) : 0;
}

const char *th_declared_type(const ThElement *declaration)
{
    const ThElement *typed = typed_declaration(declaration, &(int){0});

    return !typed ? "" : th_tag_is_step(typed->tag) ? "int64" : th_element_text_of(typed, "type");
}

static int rank_of(Walk *walk, const ThElement *declaration)
{
    if (!g_hash_table_contains(walk->ranks, declaration))
        g_hash_table_insert(walk->ranks, (void *)declaration,
                            GINT_TO_POINTER(th_declared_rank(declaration) + 1));
    return GPOINTER_TO_INT(g_hash_table_lookup(walk->ranks, declaration)) - 1;
}

static ThPort port_for_whole(ThPortKind kind, bool is_written, ThElement *step, ThElement *declaration)
{
    const char *name = th_declared_name(declaration);

    return (ThPort){kind,
                    is_written,
                    step,
                    declaration,
                    g_strdup(name ? name : ""),
                    th_declared_type(declaration),
                    th_declared_rank(declaration)};
}

ThPort *th_ports_add_passage(ThPorts *ports, ThPortKind kind, ThElement *block, ThElement *declaration)
{
    ThPort way_out = port_for_whole(kind, true, block, declaration);

    way_out.way_in = add_port(ports, port_for_whole(kind, false, block, declaration));
    return add_port(ports, way_out);
}

static void resolve_names(Walk *walk, const ThSyntax *syntax)
{
    ThElement *declaration =
        syntax->kind == TH_SYNTAX_NAME ? g_hash_table_lookup(walk->scope, syntax->text) : NULL;

    if (declaration) {
        g_hash_table_insert(walk->ports->declarations, (void *)syntax, declaration);
        g_ptr_array_add(list_of(walk->ports->mentions, walk->model.step, NULL), declaration);
    }
    for (const ThSyntax *child = syntax->first; child; child = child->next)
        resolve_names(walk, child);
}

/* Returns NULL if the attribute is absent or cannot be parsed. */
static ThParse *parse(Walk *walk, const ThElement *element, const char *attribute, ThGrammar grammar)
{
    walk->model.text = th_element_get(element, attribute);
    ThParse *result = walk->model.text ? th_parse(walk->model.text, grammar) : NULL;

    if (result)
        g_ptr_array_add(walk->ports->parses, result);
    if (result && result->root)
        resolve_names(walk, result->root);
    return result && result->root ? result : NULL;
}

static ThPort *add_section(Walk *walk, ThPortKind kind, bool is_written, const ThSyntax *name)
{
    ThPort port = walk->model;

    port.kind = kind;
    port.is_written = is_written;
    port.syntax = name;
    port.section = name ? th_text_of(port.text, name) : g_strdup("");
    port.declaration = name ? g_hash_table_lookup(walk->ports->declarations, name) : NULL;
    if (name && port.declaration) {
        port.type = th_declared_type(port.declaration);
        port.rank = MAX(rank_of(walk, port.declaration) - th_count_indices(name), 0);
    }
    if (kind == TH_PORT_ARGUMENT && port.arg && (!port.declaration || th_element_get(port.arg, "shape"))) {
        port.type = th_element_text_of(port.arg, "type");
        port.rank = rank_of(walk, port.arg);
    }
    return add_port(walk->ports, port);
}

static void add_operands(Walk *walk, ThPortKind kind, const ThSyntax *syntax)
{
    if (syntax->kind == TH_SYNTAX_NAME && g_hash_table_lookup(walk->ports->declarations, syntax))
        add_section(walk, kind, false, syntax);
    for (const ThSyntax *child = syntax->first; child; child = child->next)
        add_operands(walk, kind, child);
}

/* `argument` is NULL if it is missing. */
static void add_argument(Walk *walk, const ThSyntax *argument, const char *intent)
{
    if (argument && argument->kind != TH_SYNTAX_NAME) {
        add_operands(walk, TH_PORT_OPERAND, argument);
        return;
    }
    if (!g_str_equal(intent, "out"))
        add_section(walk, TH_PORT_ARGUMENT, false, argument);
    if (g_str_has_suffix(intent, "out"))
        add_section(walk, TH_PORT_ARGUMENT, true, argument);
    for (const ThSyntax *subscript = argument ? argument->first : NULL; subscript;
         subscript = subscript->next)
        add_operands(walk, TH_PORT_OPERAND, subscript);
}

/* The routine itself is no value, but its static data are. */
static void add_callback(Walk *walk, const ThSyntax *argument)
{
    g_autoptr(GArray) statics = th_match_callback(walk->model.step, argument);

    for (guint i = 0; i < statics->len; i++) {
        const ThPassed *passed = &g_array_index(statics, ThPassed, i);
        const char *intent = th_element_text_of(passed->arg, "intent");
        if (passed->syntax && !g_str_equal(intent, "out"))
            add_operands(walk, TH_PORT_OPERAND, passed->syntax);
        if (passed->syntax && passed->syntax->kind == TH_SYNTAX_NAME && g_str_has_suffix(intent, "out"))
            add_section(walk, TH_PORT_OPERAND, true, passed->syntax);
    }
}

static void add_node(Walk *walk, ThElement *node)
{
    const ThParse *call = parse(walk, node, "call", TH_GRAMMAR_CALL);
    const ThElement *routine = call ? th_routine_called(node, call->root) : NULL;
    g_autoptr(GArray) pairs = routine ? th_match_call(routine, call->root) : NULL;
    bool is_target_taken = false;

    for (guint i = 0; pairs && i < pairs->len; i++) {
        const ThPassed *passed = &g_array_index(pairs, ThPassed, i);
        walk->model.arg = passed->arg;
        walk->model.position = (int)i;
        is_target_taken |= th_takes_target(passed->arg);
        if (th_takes_routine(passed->arg))
            add_callback(walk, passed->syntax);
        else if (passed->syntax || !th_may_be_absent(passed->arg))
            add_argument(walk, passed->syntax, th_element_text_of(passed->arg, "intent"));
    }
    walk->model.arg = NULL;
    walk->model.position = TH_RESULT;
    walk->model.type = routine ? th_element_text_of(routine, "returns") : "";
    if (call && !routine)
        add_operands(walk, TH_PORT_OPERAND, call->root->last);
    if (call && !is_target_taken && (call->root->n_children == 2 || walk->model.type[0]))
        add_argument(walk, call->root->n_children == 2 ? call->root->first : NULL, "out");

    const ThParse *failed = parse(walk, node, "failed", TH_GRAMMAR_EXPRESSION);
    if (failed && failed->root->first->kind == TH_SYNTAX_NAME)
        add_section(walk, TH_PORT_OPERAND, true, failed->root->first);
}

static ThParse *add_header(Walk *walk, const ThElement *element, const char *attribute, ThGrammar grammar)
{
    ThParse *header = parse(walk, element, attribute, grammar);

    if (header && walk->model.step->tag != TH_TAG_GRAPH)
        add_operands(walk, TH_PORT_HEADER, header->root);
    return header;
}

static void add_reduction(Walk *walk, ThElement *reduction)
{
    const ThParse *into = parse(walk, reduction, "into", TH_GRAMMAR_EXPRESSION);

    if (!into || into->root->first->kind != TH_SYNTAX_NAME)
        return;
    ThPort *parts =
        add_port(walk->ports, port_for_whole(TH_PORT_REDUCTION, false, reduction->parent, reduction));
    add_section(walk, TH_PORT_REDUCTION, true, into->root->first)->way_in = parts;
}

/* A name cannot hide another, so the scope needs no stack. */
static void set_scope(Walk *walk, ThElement *body, bool is_entering)
{
    for (ThElement *element = body; element; element = element == body ? body->first_child : element->next) {
        const char *name =
            element == body || !th_tag_is_step(element->tag) ? th_declared_name(element) : NULL;
        if (name && is_entering && !g_hash_table_contains(walk->scope, name))
            g_hash_table_insert(walk->scope, (char *)name, element);
        else if (name && !is_entering && g_hash_table_lookup(walk->scope, name) == element)
            g_hash_table_remove(walk->scope, name);
    }
}

static void add_step(Walk *walk, ThElement *step)
{
    bool is_branch = step->tag == TH_TAG_THEN || step->tag == TH_TAG_ELSE;

    walk->model = (ThPort){.step = is_branch ? step->parent : step, .type = ""};
    if (step->tag == TH_TAG_NODE) {
        add_node(walk, step);
        return;
    }
    g_hash_table_insert(walk->ports->ranges, step, add_header(walk, step, "range", TH_GRAMMAR_RANGE));
    add_header(walk, step, "test", TH_GRAMMAR_EXPRESSION);
    set_scope(walk, step, true);
    add_header(walk, step, "while", TH_GRAMMAR_EXPRESSION);
    if (th_declared_name(step))
        add_port(walk->ports, port_for_whole(TH_PORT_INDEX, true, step, step));
    TH_FOR_CHILDREN (child, step) {
        if (child->tag == TH_TAG_REDUCE)
            add_reduction(walk, child);
        if (th_tag_is_variable(child->tag)) {
            add_header(walk, child, "shape", TH_GRAMMAR_SHAPE);
            add_header(walk, child, "init", TH_GRAMMAR_EXPRESSION);
        }
    }
    TH_FOR_CHILDREN (child, step) {
        if (child->tag >= TH_TAG_NODE && child->tag <= TH_TAG_ELSE)
            add_step(walk, child);
    }
    set_scope(walk, step, false);
}

static bool is_worth_showing(Walk *walk, const ThPort *port, GHashTable *seen)
{
    if (port->is_written || !port->declaration || port->kind == TH_PORT_REDUCTION)
        return true;
    if (rank_of(walk, port->declaration) == 0 &&
        !g_hash_table_contains(walk->ports->written, port->declaration) && !g_str_equal(port->type, "file") &&
        !g_str_equal(port->type, "object"))
        return false;
    return g_hash_table_add(seen, g_strdup(port->section)) || port->kind == TH_PORT_ARGUMENT;
}

static void fold_plain_scalars(void *step, void *list, void *walk)
{
    g_autoptr(GHashTable) seen = th_name_set_new();
    GPtrArray *ports = list;

    for (guint i = 0; i < ports->len;) {
        if (is_worth_showing(walk, ports->pdata[i], seen))
            i++;
        else
            g_ptr_array_remove_index(ports, i);
    }
}

static void add_terminals(ThPorts *ports, ThElement *graph)
{
    TH_FOR_CHILDREN (arg, graph->parent) {
        const char *intent = th_element_text_of(arg, "intent");
        if (arg->tag == TH_TAG_ARG && !g_str_equal(intent, "out"))
            add_port(ports, port_for_whole(TH_PORT_TERMINAL, true, graph, arg));
        if (arg->tag == TH_TAG_ARG && g_str_has_suffix(intent, "out"))
            add_port(ports, port_for_whole(TH_PORT_TERMINAL, false, graph, arg));
    }
    add_port(ports, (ThPort){TH_PORT_TERMINAL, true, graph, NULL, g_strdup(""), ""});
    add_port(ports, (ThPort){TH_PORT_TERMINAL, false, graph, NULL, g_strdup(""), ""});
}

ThPorts *th_ports_new(ThElement *graph)
{
    g_autoptr(GHashTable) scope = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    ThPorts *ports = g_new(ThPorts, 1);
    Walk walk = {ports, scope, ranks};

    *ports = (ThPorts){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new(NULL, NULL),
                       g_ptr_array_new_with_free_func((GDestroyNotify)th_parse_free),
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    set_scope(&walk, graph->parent, true);
    add_step(&walk, graph);
    g_hash_table_foreach(ports->by_step, fold_plain_scalars, &walk);
    add_terminals(ports, graph);
    return ports;
}

void th_ports_free(ThPorts *ports)
{
    g_hash_table_unref(ports->by_step);
    g_hash_table_unref(ports->declarations);
    g_hash_table_unref(ports->ranges);
    g_ptr_array_unref(ports->parses);
    g_hash_table_unref(ports->written);
    g_hash_table_unref(ports->mentions);
    g_free(ports);
}
