/* Working out the section, the variable and the arc that join two ports. */
#include "editing/wiring.h"

#include "editing/names.h"
#include "editing/steps.h"
#include "language/lexer.h"

#include <glib/gi18n.h>

static bool is_number(const char *type)
{
    return !g_strv_contains((const char *[]){"string", "file", "object", NULL}, type);
}

static bool changes_its_arg(const ThPort *port)
{
    return port->arg && g_str_equal(th_element_text_of(port->arg, "intent"), "inout");
}

/* A scalar that a routine only reads, or a result, may be converted. */
static bool types_fit(const ThPort *from, const ThPort *to, const char *wanted)
{
    bool is_converted =
        to->arg ? !th_element_get(to->arg, "shape") && !changes_its_arg(to) : !from->arg && from->rank == 0;

    return !from->type[0] || !wanted[0] || g_str_equal(from->type, wanted) ||
           (is_converted && is_number(wanted) &&
            (g_str_has_prefix(from->type, "float") ? !strstr(wanted, "int")
                                                   : strstr(from->type, "int") != NULL));
}

static bool can_be_promoted(const ThElement *declaration)
{
    return declaration->tag == TH_TAG_VARIABLE && declaration->parent->tag == TH_TAG_GRAPH &&
           !th_element_get(declaration, "init");
}

static bool is_read_only(const ThElement *declaration)
{
    return th_tag_is_step(declaration->tag) ||
           (declaration->tag == TH_TAG_ARG &&
            !g_str_has_suffix(th_element_text_of(declaration, "intent"), "out"));
}

char *th_judge_wiring(const ThPort *from, const ThPort *to)
{
    const char *wanted = to->arg                        ? th_element_text_of(to->arg, "type")
                         : to->kind == TH_PORT_TERMINAL ? to->type
                                                        : "";
    ThElement *first = from->step, *second = to->step;

    if (!from->is_written || to->is_written)
        return g_strdup(_("Join a port that writes to one that reads"));
    if (to->kind > TH_PORT_TERMINAL || first == second ||
        (from->kind == TH_PORT_OPERAND && !from->declaration) ||
        (to->kind == TH_PORT_TERMINAL &&
         (from->kind != TH_PORT_ARGUMENT ||
          (!to->declaration && from->declaration && !can_be_promoted(from->declaration)))))
        return g_strdup(_("These cannot be connected"));
    if (!types_fit(from, to, wanted))
        return g_strdup_printf(_("This is %s, but that takes %s"), from->type, wanted);
    if (from->declaration && changes_its_arg(to) && is_read_only(from->declaration))
        return g_strdup_printf(_("“%s” cannot be written"), from->section);
    if (from->declaration && to->kind != TH_PORT_TERMINAL &&
        th_find_declaration(to->step, th_declared_name(from->declaration)) != from->declaration)
        return g_strdup_printf(_("“%s” exists only within its block"), th_declared_name(from->declaration));
    return th_judge_arc(&first, &second) == TH_ARC_CYCLE ? g_strdup(_("That would make a cycle")) : NULL;
}

static void fill(ThHistory *history, const ThPort *port, const char *section)
{
    g_autoptr(ThCallText) call = port->kind == TH_PORT_ARGUMENT ? th_split_call(port->step) : NULL;

    if (call) {
        th_call_text_set(call, port->position, section);
        th_edit_set_call(history, port->step, call);
        return;
    }
    const char *text = th_element_text_of(port->step, "call");
    g_autofree char *changed =
        g_strdup_printf("%.*s%s%s", port->syntax->start, text, section, text + port->syntax->end);
    th_edit_set(history, port->step, "call", changed);
}

/* The blocks with an index that hold the step, and lie within `outer`; outermost first. */
static GPtrArray *indexed_blocks(const ThElement *step, const ThElement *outer)
{
    GPtrArray *blocks = g_ptr_array_new();

    for (ThElement *block = step->parent; block != outer && block->tag != TH_TAG_GRAPH;
         block = block->parent) {
        if (th_declared_name(block))
            g_ptr_array_insert(blocks, 0, block);
    }
    return blocks;
}

/* With the innermost indices, if there are enough to leave the rank that the port has. */
static char *section_for(const ThPort *port, const ThElement *declaration)
{
    g_autoptr(GPtrArray) blocks = indexed_blocks(port->step, NULL);
    GString *section = g_string_new(th_declared_name(declaration));
    int surplus = th_declared_rank(declaration) - port->rank;

    for (int i = 0; i < surplus && surplus <= (int)blocks->len; i++)
        g_string_append_printf(section, "%s%s%s", i == 0 ? "[" : ", ",
                               th_declared_name(blocks->pdata[(int)blocks->len - surplus + i]),
                               i == surplus - 1 ? "]" : "");
    return g_string_free(section, FALSE);
}

static bool is_open_name(const ThElement *node, const char *text)
{
    return th_is_name(text) && !th_find_declaration(node, text);
}

static void fill_extents(ThHistory *history, const ThPort *port, const ThElement *declaration)
{
    g_autoptr(ThCallText) call = port->arg ? th_split_call(port->step) : NULL;
    if (!call)
        return;

    g_auto(GStrv) wanted = th_list_extents(port->arg);
    g_auto(GStrv) given = th_list_extents(declaration);
    int surplus = (int)g_strv_length(given) - (int)g_strv_length(wanted);
    for (int d = 0; surplus >= 0 && wanted[d]; d++) {
        int position = th_call_text_find(call, wanted[d]);
        g_autofree char *found =
            g_strdup_printf("extent(%s, %d)", th_declared_name(declaration), surplus + d);
        if (position >= 0 && is_open_name(port->step, th_call_text_get(call, position)))
            th_call_text_set(call, position,
                             g_str_equal(given[surplus + d], "*") ? found : given[surplus + d]);
    }
    th_edit_set_call(history, port->step, call);
}

static void pass(ThHistory *history, const ThPort *port, const ThElement *declaration)
{
    g_autofree char *section = section_for(port, declaration);

    fill(history, port, section);
    fill_extents(history, port, declaration);
}

/* A name that another open port has would join that too, which is only welcome for a plain number. */
static char *choose_name(const ThPorts *ports, const ThPort *port, const ThPort *other)
{
    g_autoptr(GHashTable) taken = th_declared_names(th_element_root(port->step));
    bool is_shared = !port->is_written && port->rank == 0 && !changes_its_arg(port);

    TH_FOR_SUBTREE (element, th_element_root(port->step)) {
        const GPtrArray *list = th_ports_of(ports, element);
        for (guint i = 0; i < list->len && !is_shared; i++) {
            const ThPort *open = list->pdata[i];
            bool is_own = open == other || (open->step == port->step && open->position == port->position);
            if (!open->declaration && open->syntax && !is_own)
                g_hash_table_add(taken, g_strdup(open->syntax->text));
        }
    }
    return g_strdup(th_take_unique_name(taken, port->syntax && !port->declaration ? port->syntax->text
                                               : port->arg                        ? th_port_name(port)
                                                           : th_element_text_of(port->step, "id")));
}

/* Each fan or pipe between the port and the variable adds a dimension, so that its instances do not race. */
static char *choose_shape(const ThPort *port, const ThElement *body)
{
    g_autoptr(GPtrArray) blocks = indexed_blocks(port->step, body);
    g_autoptr(ThCallText) call = port->arg ? th_split_call(port->step) : NULL;
    g_autofree char *own = call ? th_shape_to_pass(call, port->arg) : NULL;
    GString *shape = g_string_new(NULL);

    for (guint i = 0; i < blocks->len && port->is_written; i++) {
        g_autofree char *end = th_range_end(blocks->pdata[i]);
        if (shape->len > 0 || ((ThElement *)blocks->pdata[i])->tag != TH_TAG_LOOP)
            g_string_append_printf(shape, "%s%s", shape->len > 0 ? ", " : "", end);
    }
    if (own)
        g_string_append_printf(shape, "%s%s", shape->len > 0 ? ", " : "", own);
    return g_string_free(shape, shape->len == 0);
}

/* An input's extents come from its file, and an output's are given with the inputs. */
static void declare_open_extents(ThHistory *history, ThElement *arg)
{
    g_auto(GStrv) extents = th_list_extents(arg);

    for (char **extent = extents; *extent; extent++) {
        if (is_open_name(arg, *extent))
            th_edit_add(history, arg->parent, TH_TAG_ARG, "name", *extent, "type", "int32", NULL);
    }
}

/* `parent` is the program, for one of its args, or else a body. */
static ThElement *declare_for(ThHistory *history, const ThPorts *ports, const ThPort *port,
                              const ThPort *other, ThElement *parent)
{
    g_autofree char *name = choose_name(ports, port, other);
    g_autofree char *shape = choose_shape(port, parent);
    const char *type = port->arg       ? th_element_text_of(port->arg, "type")
                       : port->type[0] ? port->type
                                       : "float64";
    bool is_arg = parent->tag == TH_TAG_PROGRAM;
    ThElement *declaration = th_edit_add(history, parent, is_arg ? TH_TAG_ARG : TH_TAG_VARIABLE, "name", name,
                                         "type", type, "shape", shape, "intent",
                                         !is_arg                 ? NULL
                                         : changes_its_arg(port) ? "inout"
                                         : port->is_written      ? "out"
                                                                 : NULL,
                                         NULL);

    pass(history, port, declaration);
    if (is_arg)
        declare_open_extents(history, declaration);
    return declaration;
}

static void promote_to_output(ThHistory *history, ThElement *variable)
{
    ThElement *output = th_edit_add(history, variable->parent->parent, TH_TAG_ARG, "name",
                                    th_declared_name(variable), "type", th_element_get(variable, "type"),
                                    "shape", th_element_get(variable, "shape"), "intent", "out", NULL);

    th_edit_take_out(history, variable);
    declare_open_extents(history, output);
}

static bool means_the_same_at(const ThPorts *ports, const ThSyntax *syntax, const ThElement *node)
{
    bool is_same = syntax->kind != TH_SYNTAX_NAME || th_find_declaration(node, syntax->text) ==
                                                         g_hash_table_lookup(ports->declarations, syntax);

    for (const ThSyntax *child = syntax->first; child && is_same; child = child->next)
        is_same = means_the_same_at(ports, child, node);
    return is_same;
}

static ThElement *body_around(ThElement *one, const ThElement *other)
{
    while (!th_is_body(one) || !th_element_is_within(other, one))
        one = one->parent;
    return one;
}

void th_edit_wire(ThHistory *history, const ThPorts *ports, const ThPort *from, const ThPort *to)
{
    ThElement *root = th_element_root(from->step);

    if (from->kind == TH_PORT_TERMINAL && !from->declaration)
        declare_for(history, ports, to, from, root);
    else if (to->kind == TH_PORT_TERMINAL && to->declaration)
        pass(history, from, to->declaration);
    else if (to->kind == TH_PORT_TERMINAL && from->declaration)
        promote_to_output(history, from->declaration);
    else if (to->kind == TH_PORT_TERMINAL)
        declare_for(history, ports, from, to, root);
    else if (!from->declaration)
        pass(history, to, declare_for(history, ports, from, to, body_around(from->step, to->step)));
    else if (from->syntax && from->syntax->first && from->rank == to->rank &&
             means_the_same_at(ports, from->syntax, to->step))
        fill(history, to, from->section);
    else
        pass(history, to, from->declaration);
    th_edit_connect(history, from->step, to->step);
}
