/* Random programs in which C, Python and scripts pass strings, files and objects along, and some calls fail.
 */
#include "support.h"

#define WIDTH 4
#define N_STEPS 10
#define N_TURNS 2
#define N_PROGRAMS (TEST_IS_BRIEF ? 1 : 4)

typedef enum { STRINGS, FILES, OBJECTS, N_KINDS } Kind;

/* Each appends its own name to the text that it is given, and fails if told to. No file and None are empty.
 */
static const struct {
    const char *name, *language;
    Kind from, to;
    const char *script;
} routines[] = {
    {"a", "shell", STRINGS, FILES, "printf %sa \"$x\" >\"$y\"; ((!fails))"},
    {"b", "shell", FILES, STRINGS, "{ cat \"${x:-/dev/null}\"; echo b; } >\"$y\"; ((!fails))"},
    {"c", "c", FILES, STRINGS},
    {"d", "c", STRINGS, FILES},
    {"e", "python", STRINGS, OBJECTS},
    {"f", "python", OBJECTS, FILES},
    {"g", "python", FILES, OBJECTS},
    {"h", "python", OBJECTS, STRINGS},
};
static const char *const types[] = {"string", "file", "object"};

typedef struct {
    int routine, shift, failing;
} Step;

static void write_program(const Step *steps)
{
    g_autoptr(GString) declarations =
        g_string_new("<source file='s.c'/><source file='s.py'/><arg name='string' type='string' shape='4' "
                     "intent='inout' default='0,1,2,3'/>"
                     "<arg name='file' type='file' shape='4' intent='out'/>");
    g_autoptr(GString) graph = g_string_new("<variable name='object' type='object' shape='4'/><variable "
                                            "name='bad' type='int32' shape='4'/><loop id='l' range='0:2'>");

    test_write("s.c", "#include <stdio.h>\n#include <stdlib.h>\n"
                      "void c(const char *x, int fails, char *y) { FILE *in = fopen(x, \"r\"); int n = in ? "
                      "fread(y, 1, 99, in) : 0;\n"
                      "  if (in) fclose(in); sprintf(y + n, \"c\"); if (fails) _Exit(1); }\n"
                      "void d(const char *x, int fails, const char *y) { FILE *out = fopen(y, \"w\"); "
                      "fprintf(out, \"%sd\", x);\n"
                      "  fclose(out); if (fails) _Exit(1); }\n");
    test_write("s.py", "def e(x, fails): assert not fails; return [x + 'e']\n"
                       "def f(x, fails, y): y.write_text((x or [''])[0] + 'f'); assert not fails\n"
                       "def g(x, fails): assert not fails; return [(x.read_text() if x else '') + 'g']\n"
                       "def h(x, fails): assert not fails; return (x or [''])[0] + 'h'\n");
    for (size_t i = 0; i < G_N_ELEMENTS(routines); i++) {
        g_string_append_printf(
            declarations,
            "<routine name='%s' language='%s' pure='%s' retries='%d'><arg name='x' type='%s'/>"
            "<arg name='fails' type='int32'/><arg name='y' type='%s' intent='out' %s/>",
            routines[i].name, routines[i].language, g_test_rand_bit() ? "true" : "false", g_test_rand_bit(),
            types[routines[i].from], types[routines[i].to], routines[i].name[0] == 'c' ? "length='100'" : "");
        if (routines[i].script)
            g_string_append_printf(declarations, "<script>%s</script>", routines[i].script);
        g_string_append(declarations, "</routine>");
    }
    for (int i = 0; i < N_STEPS; i++) {
        g_string_append_printf(graph,
                               "<fan id='f%d' index='i' range='0:4'><node id='n%d' failed='bad[i]' "
                               "call='%s(%s[(i + %d) %% 4], i == %d, %s[i])'/></fan>",
                               i, i, routines[steps[i].routine].name, types[routines[steps[i].routine].from],
                               steps[i].shift, steps[i].failing, types[routines[steps[i].routine].to]);
        if (i > 0)
            g_string_append_printf(graph, "<arc from='f%d' to='f%d'/>", i - 1, i);
    }
    test_write_program(declarations->str, g_string_append(graph, "</loop>")->str);
}

static void assert_results(const Run *run, char texts[N_KINDS][WIDTH][32])
{
    assert_status(run, 0, NULL);
    for (int i = 0; i < WIDTH; i++) {
        g_autofree char *string = g_strdup_printf("outputs.string.%d", i);
        g_autofree char *file = g_strdup_printf("outputs.file.%d", i);
        const char *path = json_node_get_string(run_member(run, file));
        g_autofree char *contents = path ? test_read(path) : g_strdup("");
        g_assert_cmpstr(json_node_get_string(run_member(run, string)), ==, texts[STRINGS][i]);
        g_assert_cmpstr(contents, ==, texts[FILES][i]);
    }
    assert_shell("rm -rf p-results");
}

static void test_program(const void *unused)
{
    static const char *const ways[] = {"--serial", "--hosts 3 --schedule round-robin --trace t",
                                       "--hosts 2 --checkpoint c --checkpoint-every 0", "--resume c"};
    char texts[N_KINDS][WIDTH][32] = {{"0", "1", "2", "3"}};
    Step steps[N_STEPS];

    for (int i = 0; i < N_STEPS; i++)
        steps[i] = (Step){g_test_rand_int_range(0, G_N_ELEMENTS(routines)), g_test_rand_int_range(0, WIDTH),
                          g_test_rand_int_range(0, 3 * WIDTH)};
    for (int n = 0; n < N_TURNS * N_STEPS * WIDTH; n++) {
        Step step = steps[n / WIDTH % N_STEPS];
        char *result = texts[routines[step.routine].to][n % WIDTH];
        g_snprintf(result, sizeof **texts, "%s%s",
                   texts[routines[step.routine].from][(n + step.shift) % WIDTH], routines[step.routine].name);
        if (step.failing == n % WIDTH)
            result[0] = '\0';
    }
    write_program(steps);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Run) run = run_thence("run p.thence --json %s", ways[i]);
        assert_results(run, texts);
    }
    assert_shell("$THENCE trace summary t >summary");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (int i = 0; i < N_PROGRAMS; i++) {
        g_autofree char *path = g_strdup_printf("/mixed/%d", i);
        test_add_data(path, NULL, test_program);
    }
    return g_test_run();
}
