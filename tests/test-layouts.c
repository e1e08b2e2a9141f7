/* Random structures in C and Fortran, imported and passed in every way, on hosts that lay them out
 * differently. The routine gives each element a number that tells where it is. */
#include "existing-code.h"

#include "editing/calls.h"
#include "model/document.h"

#define N_STRUCTURES 2

typedef enum { BY_REFERENCE, IN_AN_ARRAY, BY_VALUE, AS_STATIC_DATA, N_WAYS } Way;

typedef struct {
    GRand *random;
    bool is_fortran;
    GString *types;
    int n_types;
} Generator;

static const char *const numbers[][2] = {{"signed char", "integer(1)"}, {"short", "integer(2)"},
                                         {"int", "integer(4)"},         {"long long", "integer(8)"},
                                         {"float", "real(4)"},          {"double", "real(8)"}};

/* Each of a member's elements, last subscript fastest. */
static char **list_subscripts(const Generator *generator, int rank, const int *extents)
{
    GPtrArray *list = g_ptr_array_new();

    for (int i = 0; i < (rank > 0 ? extents[0] : 1); i++) {
        for (int j = 0; j < (rank > 1 ? extents[1] : 1); j++) {
            static const char *const forms[2][3] = {{"", "[%d]", "[%d][%d]"}, {"", "(%d)", "(%d, %d)"}};
            g_autoptr(GString) text = g_string_new(forms[generator->is_fortran][rank]);
            g_autofree char *first = g_strdup_printf("%d", i + generator->is_fortran);
            g_autofree char *second = g_strdup_printf("%d", j + generator->is_fortran);
            g_string_replace(text, "%d", first, 1);
            g_string_replace(text, "%d", second, 1);
            g_ptr_array_add(list, g_strdup(text->str));
        }
    }
    g_ptr_array_add(list, NULL);
    return (char **)g_ptr_array_free(list, FALSE);
}

static char **join_paths(const char *name, char **subscripts, char **inner)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (char **subscript = subscripts; *subscript; subscript++) {
        for (char **rest = inner; *rest; rest++) {
            g_autofree char *path = g_strconcat(name, *subscript, *rest, NULL);
            g_strv_builder_add(paths, path);
        }
    }
    return g_strv_builder_end(paths);
}

static GPtrArray *new_fields(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

static int add_type(Generator *generator, int depth, GPtrArray *fields);

/* A field is the list of its elements, as the source names them. */
static void add_member(Generator *generator, int depth, GString *members, GPtrArray *fields)
{
    g_autoptr(GPtrArray) inner = new_fields();
    int rank = g_rand_int_range(generator->random, 0, 3 - depth);
    int extents[] = {g_rand_int_range(generator->random, 1, 3), g_rand_int_range(generator->random, 2, 4)};
    bool is_nested = depth == 0 && g_rand_int_range(generator->random, 0, 4) == 0;
    g_autofree char *type =
        !is_nested ? g_strdup(numbers[g_rand_int_range(generator->random, 0, G_N_ELEMENTS(numbers))]
                                     [generator->is_fortran])
                   : g_strdup_printf(generator->is_fortran ? "type(t%d)" : "struct t%d",
                                     add_type(generator, 1, inner));
    g_autofree char *name = g_strdup_printf("%cm%u", generator->is_fortran ? '%' : '.', fields->len);
    g_auto(GStrv) subscripts = list_subscripts(generator, rank, extents);

    if (!is_nested)
        g_ptr_array_add(inner, g_strdupv((char *[]){"", NULL}));
    for (guint i = 0; i < inner->len; i++)
        g_ptr_array_add(fields, join_paths(name, subscripts, inner->pdata[i]));
    g_string_append_printf(members, generator->is_fortran ? "%s :: %s" : "%s %s", type, name + 1);
    for (int d = 0; d < rank; d++)
        g_string_append_printf(members,
                               !generator->is_fortran ? "[%d]"
                               : d == 0               ? "(%d"
                                                      : ", %d",
                               extents[d]);
    g_string_append(members, !generator->is_fortran ? ";\n" : rank > 0 ? ")\n" : "\n");
}

static int add_type(Generator *generator, int depth, GPtrArray *fields)
{
    g_autoptr(GString) members = g_string_new(NULL);

    for (int n_left = g_rand_int_range(generator->random, 1, 4); n_left > 0; n_left--)
        add_member(generator, depth, members, fields);
    g_string_append_printf(generator->types,
                           generator->is_fortran ? "type t%d\n%send type\n" : "struct t%d {\n%s};\n",
                           generator->n_types, members->str);
    return generator->n_types++;
}

static void append_routine(Generator *generator, Way way, int type, const GPtrArray *fields, GString *code)
{
    static const char *const headings[2][N_WAYS] = {
        {"void f0(struct tT *p) {\n", "void f1(struct tT p[static 2]) {\n",
         "struct tT f2(struct tT p) {\nstruct tT r;\n", "struct tT s;\nvoid f3(void) {\n"},
        {"subroutine f0(p)\ntype(tT), intent(inout) :: p\n",
         "subroutine f1(p)\ntype(tT), intent(inout) :: p(:)\n",
         "function f2(p) result(r)\ntype(tT), value :: p\ntype(tT) :: r\n", "subroutine f3()\n"}};
    g_autofree char *name = g_strdup_printf("t%d", type);
    g_autoptr(GString) heading = g_string_new(headings[generator->is_fortran][way]);
    g_auto(GStrv) outer = list_subscripts(generator, way == IN_AN_ARRAY, (int[]){N_STRUCTURES});
    const char *from = way == AS_STATIC_DATA                           ? "s"
                       : way == BY_REFERENCE && !generator->is_fortran ? "(*p)"
                                                                       : "p";

    g_string_replace(heading, "tT", name, 0);
    g_string_append(code, heading->str);
    for (guint i = 0; i < fields->len; i++) {
        g_auto(GStrv) elements = join_paths("", outer, fields->pdata[i]);
        for (int k = 0; elements[k]; k++)
            g_string_append_printf(code, "%s%s = %s%s + %u;\n", way == BY_VALUE ? "r" : from, elements[k],
                                   from, elements[k], 1 + i + 2 * (guint)k);
    }
    g_string_append(code, generator->is_fortran ? "end\n" : way == BY_VALUE ? "return r;\n}\n" : "}\n");
}

/* Each written arg gets an output with a row for each host, and every arg that is read starts as 1. */
static void add_call(const ThElement *routine, GString *outputs, GString *graph)
{
    const char *name = th_element_get(routine, "name");
    g_autoptr(GString) call = g_string_new(NULL);
    int number = 0;

    g_string_append_printf(graph, "<fan id='%s' index='i' range='0:3'>", name);
    TH_FOR_CHILDREN (arg, routine) {
        const char *type = th_element_get(arg, "type"), *intent = th_element_text_of(arg, "intent");
        g_autofree char *shape =
            th_element_get(arg, "shape")
                ? g_strdelimit(g_strdup(th_element_get(arg, "shape")), "*", '0' + N_STRUCTURES)
                : NULL;
        g_autofree char *own = g_strdup_printf("%s_%s", name, th_element_get(arg, "name"));
        g_string_append_printf(graph, "<variable name='%s' type='%s'%s%s%s init='1'/>", own, type,
                               shape ? " shape='" : "", shape ? shape : "", shape ? "'" : "");
        g_string_append_printf(call, "%s%s", call->len > 0 ? ", " : "", own);
        if (!intent[0])
            continue;
        g_string_append_printf(outputs, "<arg name='%s_%d' type='%s' shape='3%s%s' intent='out'/>", name,
                               number, type, shape ? ", " : "", shape ? shape : "");
        g_string_append_printf(
            graph, "<node id='%1$s' call='%2$s_%3$d[i] = %1$s'/><arc from='call_%2$s' to='%1$s'/>", own, name,
            number++);
    }
    g_string_append_printf(graph, "<node id='call_%s' call='%s(%s)'/></fan>", name, name, call->str);
}

static void assert_elements(JsonNode *node, int *expected)
{
    for (guint i = 0; JSON_NODE_HOLDS_ARRAY(node) && i < json_array_get_length(json_node_get_array(node));
         i++)
        assert_elements(json_array_get_element(json_node_get_array(node), i), expected);
    if (!JSON_NODE_HOLDS_ARRAY(node))
        g_assert_cmpfloat(json_node_get_double(node), ==, (*expected += 2) - 2);
}

static void write_program(const char *source)
{
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(GString) graph = g_string_new(NULL);

    import_program(source, "", "");
    g_autoptr(ThDocument) program = th_document_load("p.thence", NULL);
    TH_FOR_CHILDREN (routine, program->root) {
        if (routine->tag == TH_TAG_ROUTINE)
            add_call(routine, outputs, graph);
    }
    import_program(source, outputs->str, graph->str);
}

static void test_random(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(GPtrArray) fields = new_fields();
    Generator generator = {random, GPOINTER_TO_UINT(seed) % 2, code};
    const char *source = generator.is_fortran ? "s.f90" : "s.c";
    int type = add_type(&generator, 0, fields);

    if (generator.is_fortran)
        g_string_append_printf(g_string_prepend(code, "module m\n"), "type(t%d) :: s\ncontains\n", type);
    for (Way way = 0; way < N_WAYS; way++)
        append_routine(&generator, way, type, fields, code);
    test_write(source, g_string_append(code, generator.is_fortran ? "end\n" : "")->str);
    write_program(source);

    g_autoptr(Run) run =
        run_thence("run p.thence --json --schedule round-robin --pool '" SOURCE_DIR "/tests/mixed.pool'");
    assert_status(run, 0, NULL);
    for (guint i = 0; i < N_WAYS * fields->len * 3; i++) {
        guint field = i / 3 % fields->len;
        g_autofree char *path = g_strdup_printf("outputs.f%u_%u.%u", i / 3 / fields->len, field, i % 3);
        assert_elements(run_member(run, path), &(int){2 + (int)field});
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_seeds("/layouts/random", "0:2", test_random);
    return g_test_run();
}
