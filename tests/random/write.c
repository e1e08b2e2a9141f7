#include "write.h"

#include "../support.h"

#define append g_string_append_printf

/* One program's file. */
typedef struct {
    GString *declarations, *graph;
} File;

static void append_body(File *file, const Body *body, int depth);

static void append_term(GString *text, const Term *term)
{
    const Array *array = term->array;

    append(text, array && array->type >= TYPE_FLOAT32 ? "floor(" : "(");
    if (array)
        append(text, array->is_scalar ? "a%d" : "a%d[%d, %d]", array->number, term->row, term->column);
    if (term->constant > 0 || !array)
        append(text, "%s%d", array ? " + " : "", term->constant);
    for (int depth = 0; depth <= MAX_DEPTH; depth++) {
        if (term->factors[depth] > 0)
            append(text, " + %d * i%d", term->factors[depth], depth);
    }
    append(text, ")");
}

/* `slices` has a bit for each dimension that is kept. */
static void append_section(GString *text, const Section *section, int slices)
{
    const int whole[] = {section->array->rows, section->array->columns};

    append(text, "a%d", section->array->number);
    if (section->array->is_scalar)
        return;
    for (int d = 0; d < 2; d++) {
        for (int end = 0; end <= (slices >> d & 1); end++) {
            append(text, "%s", end ? ":" : d ? ", " : "[");
            append_term(text, &section->corner[d]);
            append(text, " %% %d + %d", whole[d] - section->extents[d] + 1, end * section->extents[d]);
        }
    }
    append(text, "]");
}

static void append_declaration(GString *text, const char *tag, const Array *array)
{
    append(text, "<%s name='a%d' type='%s'", tag, array->number, type_names[array->type]);
    if (!array->is_scalar)
        append(text, " shape='%d, %d'", array->rows, array->columns);
}

static void append_callee(GString *text, const Step *step, const char *routine, Type type)
{
    append(text, "%s_%s_%s_%s(", routine, type_names[type], step->fortran ? "fortran" : "c",
           call_names[step->call]);
}

static void append_call(GString *text, const Step *step, const char *routine, const Section *sized_by)
{
    bool is_open = step->kind == STEP_DIGEST && step->has_open_copy;

    append_callee(text, step, routine, sized_by->array->type);
    if (is_open)
        append(text, "extent(open), extent(open, 1), ");
    else
        append(text, "%d, %d, ", sized_by->extents[0], sized_by->extents[1]);
    append_term(text, &step->term);
    if (is_open)
        append(text, ", open");
    else if (step->kind != STEP_STIR)
        append_section(g_string_append(text, ", "), &step->source, 3);
    if (step->kind == STEP_DIGEST)
        append(text, ", &apos;%.*s&apos;", step->text_length, "a %");
    else
        append_section(g_string_append(text, ", "), &step->target, 3);
    append(text, ")");
}

static void append_assignment(GString *text, const Step *step)
{
    append_section(text, &step->target,
                   step->kind == STEP_TURN                              ? 2
                   : step->kind == STEP_FILL || step->kind == STEP_COPY ? 3
                                                                        : 0);
    append(text, " = ");
    if (step->kind == STEP_DIGEST) {
        append_call(text, step, "digest", &step->source);
    } else if (step->kind == STEP_CONVERT) {
        append_callee(text, step, "scramble", step->result);
        append_term(text, &step->term);
        append(text, ")");
    } else if (step->kind == STEP_FILL) {
        append_term(text, &step->term);
    } else if (step->kind == STEP_SUM) {
        append_section(g_string_append(text, "floor(sum("), &step->source, 3);
        append_section(g_string_append(text, ") + max("), &step->source, 3);
        append(text, ")) %% %d", MODULUS);
    } else {
        append_section(text, &step->source, step->kind == STEP_TURN ? 1 : 3);
    }
}

static void append_node(GString *text, const Step *step, const char *prefix)
{
    append(text, "<node id='%s%d' call='", prefix, step->number);
    if (step->kind == STEP_MIX || step->kind == STEP_STIR) {
        append_call(text, step, step->kind == STEP_MIX ? "mix" : "stir", &step->target);
    } else if (step->kind == STEP_ASSERT) {
        append_term(g_string_append(text, "assert("), &step->term);
        append(text, " >= 0, &apos;negative&apos;)");
    } else {
        append_assignment(text, step);
    }
    append(text, "'/>\n");
}

static void append_digest_of_open_copy(GString *text, const Step *step)
{
    append(text, "<group id='s%d'><variable name='open' type='%s' shape='*, *'/>\n", step->number,
           type_names[step->source.array->type]);
    append(text, "<node id='copy%d' call='open = ", step->number);
    append_section(text, &step->source, 3);
    append(text, "'/>\n");
    append_node(text, step, "digest");
    append(text, "<arc from='copy%d' to='digest%d'/></group>\n", step->number, step->number);
}

static void append_reduction(GString *text, const Step *step)
{
    static const char *const names[] = {[REDUCE_SUM] = "sum", "min", "max", "last_"};

    append(text, "<reduce name='a%d' init='%d' by='%s%s' into='", step->part.number, step->number % 3,
           names[step->reduction], step->reduction == REDUCE_LAST ? type_names[step->part.type] : "");
    append_section(text, &step->target, 3);
    append(text, "'/>\n");
}

static void append_block(File *file, const Step *step, int depth)
{
    static const char *const elements[] = {"group", "fan", "pipe", "loop", "loop", "if"};
    const char *element = elements[step->kind - STEP_GROUP];
    GString *text = file->graph;

    append(text, "<%s id='s%d'", element, step->number);
    if (step->kind != STEP_GROUP && step->kind != STEP_IF)
        append(text, step->backwards ? " index='i%d' range='%d - 1:-1:-1'" : " index='i%d' range='0:%d'",
               depth + 1, step->count);
    if (step->kind >= STEP_WHILE) {
        append_term(g_string_append(text, step->kind == STEP_IF ? " test='" : " while='"), &step->term);
        append(text, step->kind == STEP_IF ? " %% 2'" : " %% 5 != 4'");
    }
    append(text, ">\n");
    if (step->reduction != REDUCE_NOT)
        append_reduction(text, step);
    for (int i = 0; i < 2 && step->bodies[i]; i++) {
        if (step->kind == STEP_IF)
            append(text, i == 0 ? "<then>\n" : "<else>\n");
        append_body(file, step->bodies[i], depth + 1);
        if (step->kind == STEP_IF)
            append(text, i == 0 ? "</then>\n" : "</else>\n");
    }
    append(text, "</%s>\n", element);
}

static void write_called_graph(const Step *step, int depth)
{
    g_autoptr(GString) declarations = g_string_new("<use file='p.thence'/>\n"), graph = g_string_new("\n");
    g_autofree char *path = g_strdup_printf("g%d.thence", step->number);

    for (const Array *array = step->parameters; array < step->parameters + G_N_ELEMENTS(step->parameters);
         array++) {
        append_declaration(declarations, "arg", array);
        append(declarations, " intent='%s'/>\n",
               array->is_read_only   ? "in"
               : step->clears_target ? "out"
                                     : "inout");
    }
    append_body(&(File){declarations, graph}, step->bodies[0], depth + 1);
    g_autofree char *text =
        g_strdup_printf("<program version='1'>%s<graph>%s</graph></program>", declarations->str, graph->str);
    test_write(path, text);
}

static void append_graph_call(File *file, const Step *step, int depth)
{
    write_called_graph(step, depth);
    append(file->declarations, "<routine name='g%d' graph='g%d.thence'/>\n", step->number, step->number);
    append(file->graph, "<node id='s%d' call='g%d(", step->number, step->number);
    append_term(file->graph, &step->term);
    append_section(g_string_append(file->graph, ", "), &step->source, 3);
    append_section(g_string_append(file->graph, ", "), &step->target, 3);
    append(file->graph, ")'/>\n");
}

/* The steps go in backwards, since their order in the file must mean nothing. */
static void append_body(File *file, const Body *body, int depth)
{
    GString *text = file->graph;

    if (body->has_variable) {
        append_declaration(text, "variable", &body->variable);
        append_term(g_string_append(text, " init='"), &body->init);
        append(text, "'/>\n");
    }
    for (int i = body->n_steps - 1; i >= 0; i--) {
        const Step *step = &body->steps[i];
        if (step->kind == STEP_NOTHING)
            append(text, "<group id='s%d'/>\n", step->number);
        else if (step->kind == STEP_DIGEST && step->has_open_copy)
            append_digest_of_open_copy(text, step);
        else if (step->kind < STEP_NOTHING)
            append_node(text, step, "s");
        else if (step->kind == STEP_GRAPH)
            append_graph_call(file, step, depth);
        else
            append_block(file, step, depth);
        for (int before = 0; before < i; before++) {
            if (body->arcs[before][i])
                append(text, "<arc from='s%d' to='s%d'/>\n", body->steps[before].number, step->number);
        }
    }
}

void program_write(const Program *program)
{
    g_autoptr(GString) declarations = g_string_new(NULL),
                       graph = g_string_new("<node id='hold' call='hold()'/>\n");

    declare_routines(declarations);
    for (const Array *output = program->outputs; output < program->outputs + N_OUTPUTS; output++) {
        append_declaration(declarations, "arg", output);
        append(declarations, " intent='out'/>\n");
    }
    append_body(&(File){declarations, graph}, program->graph, 0);
    for (int i = 0; i < program->graph->n_steps; i++)
        append(graph, "<arc from='s%d' to='hold'/>\n", program->graph->steps[i].number);
    test_write_program(declarations->str, graph->str);
}
