#include "../support.h"
#include "graph.h"

#define append g_string_append_printf

static void append_body(GString *text, const Body *body, int depth);

static void append_term(GString *text, const Term *term)
{
    gsize start = g_string_append_c(text, '(')->len;

    if (term->array)
        append(text, "a%d[%d, %d]", term->array->number, term->row, term->column);
    if (term->constant > 0 || !term->array)
        append(text, "%s%d", text->len > start ? " + " : "", term->constant);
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

    append(text, "a%d[", section->array->number);
    for (int d = 0; d < 2; d++) {
        for (int end = 0; end <= (slices >> d & 1); end++) {
            append(text, "%s", end ? ":" : d ? ", " : "");
            append_term(text, &section->corner[d]);
            append(text, " %% %d + %d", whole[d] - section->extents[d] + 1, end * section->extents[d]);
        }
    }
    append(text, "]");
}

static void append_call(GString *text, const Step *step, const char *routine, const Section *sized_by)
{
    append(text, "%s_%s_%s(%d, %d, ", routine, step->fortran ? "fortran" : "c", step->pure ? "pure" : "plain",
           sized_by->extents[0], sized_by->extents[1]);
    append_term(text, &step->term);
    if (step->kind != STEP_STIR)
        append_section(g_string_append(text, ", "), &step->source, 3);
    if (step->kind != STEP_DIGEST)
        append_section(g_string_append(text, ", "), &step->target, 3);
    append(text, ")");
}

static void append_node(GString *text, const Step *step)
{
    if (step->kind == STEP_MIX || step->kind == STEP_STIR) {
        append_call(text, step, step->kind == STEP_MIX ? "mix" : "stir", &step->target);
        return;
    }
    append_section(text, &step->target,
                   step->kind == STEP_TURN                              ? 2
                   : step->kind == STEP_FILL || step->kind == STEP_COPY ? 3
                                                                        : 0);
    append(text, " = ");
    if (step->kind == STEP_DIGEST) {
        append_call(text, step, "digest", &step->source);
    } else if (step->kind == STEP_FILL) {
        append_term(text, &step->term);
    } else if (step->kind == STEP_SUM) {
        append_section(g_string_append(text, "(sum("), &step->source, 3);
        append_section(g_string_append(text, ") + max("), &step->source, 3);
        append(text, ")) %% %d", MODULUS);
    } else {
        append_section(text, &step->source, step->kind == STEP_TURN ? 1 : 3);
    }
}

static void append_block(GString *text, const Step *step, int depth)
{
    static const char *const elements[] = {"group", "fan", "pipe", "loop", "loop", "if"};
    const char *element = elements[step->kind - STEP_GROUP];

    append(text, "<%s id='s%d'", element, step->number);
    if (step->kind != STEP_GROUP && step->kind != STEP_IF)
        append(text, step->backwards ? " index='i%d' range='%d - 1:-1:-1'" : " index='i%d' range='0:%d'",
               depth + 1, step->count);
    if (step->kind >= STEP_WHILE) {
        append_term(g_string_append(text, step->kind == STEP_IF ? " test='" : " while='"), &step->term);
        append(text, step->kind == STEP_IF ? " %% 2'" : " %% 5 != 4'");
    }
    append(text, ">\n");
    for (int i = 0; i < 2 && step->bodies[i]; i++) {
        if (step->kind == STEP_IF)
            append(text, i == 0 ? "<then>\n" : "<else>\n");
        append_body(text, step->bodies[i], depth + 1);
        if (step->kind == STEP_IF)
            append(text, i == 0 ? "</then>\n" : "</else>\n");
    }
    append(text, "</%s>\n", element);
}

/* The steps go in backwards, since their order in the file must mean nothing. */
static void append_body(GString *text, const Body *body, int depth)
{
    if (body->has_variable) {
        const Array *variable = &body->variable;
        append(text, "<variable name='a%d' type='int64' shape='%d, %d' init='", variable->number,
               variable->rows, variable->columns);
        append_term(text, &body->init);
        append(text, "'/>\n");
    }
    for (int i = body->n_steps - 1; i >= 0; i--) {
        const Step *step = &body->steps[i];
        if (step->kind == STEP_NOTHING) {
            append(text, "<group id='s%d'/>\n", step->number);
        } else if (step->kind < STEP_NOTHING) {
            append(text, "<node id='s%d' call='", step->number);
            append_node(text, step);
            append(text, "'/>\n");
        } else {
            append_block(text, step, depth);
        }
        for (int before = 0; before < i; before++) {
            if (body->arcs[before][i])
                append(text, "<arc from='s%d' to='s%d'/>\n", body->steps[before].number, step->number);
        }
    }
}

static void append_routines(GString *text, bool fortran, bool pure)
{
    static const char *const names[] = {"mix", "stir", "digest"};
    static const char *const arrays[] = {
        "<arg name='a' type='int64' shape='m, n'/><arg name='b' type='int64' shape='m, n' intent='out'/>",
        "<arg name='a' type='int64' shape='m, n' intent='inout'/>",
        "<arg name='a' type='int64' shape='m, n'/>",
    };

    for (int i = 0; i < 3; i++) {
        append(text, "<routine name='%s_%s_%s' symbol='%s' language='%s' pure='%s' %s>", names[i],
               fortran ? "fortran" : "c", pure ? "pure" : "plain", names[i], fortran ? "fortran" : "c",
               pure ? "true" : "false",
               i < 2     ? ""
               : fortran ? "returns='int32'"
                         : "returns='int64'");
        append(text,
               "<arg name='m' type='int32'/><arg name='n' type='int32'/><arg name='k' "
               "type='int64'/>%s</routine>\n",
               arrays[i]);
    }
}

void program_write(const Program *program)
{
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) graph = g_string_new("\n");
    g_autofree char *directory = g_markup_escape_text(SOURCE_DIR "/tests/random", -1);

    append(declarations, "<source file='%s/routines.c'/><source file='%s/routines.f90'/>\n", directory,
           directory);
    for (const Array *output = program->outputs; output < program->outputs + N_OUTPUTS; output++)
        append(declarations, "<arg name='a%d' type='int64' shape='%d, %d' intent='out'/>\n", output->number,
               output->rows, output->columns);
    for (int variant = 0; variant < 4; variant++)
        append_routines(declarations, variant / 2, variant % 2);
    append_body(graph, program->graph, 0);
    test_write_program(declarations->str, graph->str);
}
