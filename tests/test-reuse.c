/* --cache: what is reused, what --explain says, and a cache that is damaged, full or shared. */
#include "support.h"

#include <glib/gstdio.h>

#define CACHED "run p.thence --cache kept --explain --json "
#define SQUARES "--set x=1,2,3"

static const char squares[] =
    "<source file='square.c'/><source file='total.c'/><arg name='n' type='int32'/>"
    "<arg name='x' type='float64' shape='n'/><arg name='y' type='float64' intent='out'/>"
    "<routine name='square' returns='float64' pure='true'><arg name='x' type='float64'/></routine>"
    "<routine name='total' returns='float64' pure='true'><arg name='n' type='int32'/>"
    "<arg name='x' type='float64' shape='n'/></routine>";

static void write_squares(void)
{
    test_write("square.c", "#include <unistd.h>\ndouble square(double x) { usleep(21000); return x * x; }\n");
    test_write("total.c", "#include <unistd.h>\ndouble total(int n, const double *x)\n"
                          "{ double sum = 1; usleep(21000); while (n--) sum += x[n]; return sum; }\n");
    test_write_program(
        squares, "<variable name='s' type='float64' shape='n'/>"
                 "<fan id='each' index='i' range='0:n'><node id='one' call='s[i] = square(x[i])'/></fan>"
                 "<node id='all' call='y = total(n, s)'/><arc from='each' to='all'/>");
}

static void assert_run(const char *options, int n_made, int n_reused, double y, const char *said)
{
    g_autoptr(Run) run = run_thence(CACHED "%s", options);

    assert_status(run, 0, said);
    g_assert_cmpint(run_integer(run, "calls"), ==, n_made);
    g_assert_cmpint(run_integer(run, "reused"), ==, n_reused);
    g_assert_cmpfloat(run_real(run, "outputs.y"), ==, y);
}

static void test_edits(void)
{
    write_squares();
    assert_run(SQUARES, 4, 0, 15, "'one' made 3 of 3 calls: this program has not run 'square'");
    assert_shell("touch *.c; sed -i \"s/'one'/'renamed'/\" p.thence");
    assert_run("--set x=1,2,3 --hosts 2", 0, 4, 15, "^No call was made.\n$");
    assert_run("--set x=5,1,2,3 --serial", 2, 3, 40,
               "'renamed' made 1 of 4 calls: its arg 'x' has new values");
    assert_shell("sed -i 's/sum = 1/sum = 2/' total.c");
    assert_run(SQUARES, 1, 3, 16, "^node 'all' made 1 of 1 call: there is a change in total.c\n$");
    assert_shell("sed -i 's/x \\* x/x * x + 0/' square.c");
    assert_run(SQUARES, 3, 1, 16, "^node 'renamed' [^\n]* square.c\n$");
    assert_shell("mkdir moved; mv *.c p.thence kept moved");
    g_assert_no_errno(g_chdir("moved"));
    assert_run(SQUARES, 0, 4, 16, NULL);
    g_assert_no_errno(g_chdir(".."));
}

static void test_not_kept(void)
{
    test_write_c_program(
        "int quick(void) { return 1; } int impure(void) { usleep(21000); return 2; }",
        "<arg name='y' type='float64' intent='out'/><routine name='quick' returns='int32' pure='true'/>"
        "<routine name='impure' returns='int32'/>"
        "<routine name='fails' language='shell' pure='true'><script>exit 3</script></routine>",
        "<variable name='v' type='int32' shape='2'/><node id='a' call='v[0] = quick()'/>"
        "<node id='b' call='y = impure()'/><node id='c' call='fails()' failed='v[1]'/>");
    for (int turn = 0; turn < 2; turn++) {
        g_autoptr(Run) run = run_thence(CACHED);
        assert_status(run, 0, "'b' [^\n]*is not pure\n.*'c' [^\n]*calls that fail are not kept");
        g_assert_cmpstr(json_node_get_string(run_member(run, "explanations.1.why")), ==,
                        "routine 'impure' is not pure");
    }
    g_autoptr(Run) alone = run_thence("run p.thence --explain");
    assert_status(alone, 2, "--explain needs --cache");
}

static void write_script(const char *more, const char *script)
{
    g_autofree char *declarations =
        g_strdup_printf("<arg name='y' type='float64' intent='out'/><routine name='f' language='shell' "
                        "returns='float64' pure='true'>%s<script>%s</script></routine>",
                        more, script);

    test_write_program(declarations, "<node id='n' call='y = f()'/>");
}

static void test_dependencies(void)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autofree char *longer = g_strconcat(here, "/bin:", path, NULL);

    assert_shell(
        "mkdir bin tables; printf '#!/bin/sh\\necho 1' >bin/tool; chmod +x bin/tool; echo 10 >tables/a");
    g_setenv("PATH", longer, TRUE);
    g_setenv("HERE", here, TRUE);
    write_script("<depends command='tool'/><depends file='tables' env='OFFSET'/>",
                 "echo $(($(tool) + $(cat \"$HERE\"/tables/a) + ${OFFSET-0}))");
    assert_run("", 1, 0, 11, NULL);
    assert_shell("touch bin/tool tables/a");
    assert_run("--hosts 2", 0, 1, 11, NULL);
    assert_shell("sed -i s/1/2/ bin/tool");
    assert_run("", 1, 0, 12, "a change in the command tool\n");
    test_write("tables/a", "20\n");
    assert_run("", 1, 0, 22, "a change in tables\n");
    g_setenv("OFFSET", "100", TRUE);
    assert_run("", 1, 0, 122, "a change in the environment variable OFFSET\n");
    g_unsetenv("OFFSET");
    assert_run("", 0, 1, 22, NULL);
    g_setenv("PATH", path, TRUE);

    write_script("<depends command='no-such-tool'/>", "echo 1");
    for (int turn = 0; turn < 2; turn++)
        assert_run("", 1, 0, 1,
                   "p.thence:2: warning: .*'f' are not reused, since it depends on no-such-tool");
    write_script("<depends/>", "echo 1");
    g_autoptr(Run) run = run_thence("check p.thence");
    assert_status(run, 2, "p.thence:2: error: a <depends> needs");
}

static void write_python(const char *more, const char *body)
{
    g_autofree char *code = g_strdup_printf("import time\ndef f():\n    time.sleep(0.021)\n    %s\n", body);
    g_autofree char *declarations = g_strdup_printf(
        "<source file='own.py'/><source file='other.py'/><arg name='y' type='float64' intent='out'/>"
        "<routine name='f' language='python' returns='float64' pure='true'>%s</routine>",
        more);

    test_write("own.py", code);
    test_write_program(declarations, "<node id='n' call='y = f()'/>");
}

static void test_python_modules(void)
{
    g_autofree char *library = g_canonicalize_filename("library", NULL);

    assert_shell("mkdir -p library/package; cd library; echo 'from .inner import K' >package/__init__.py\n"
                 "echo 'import os, leaf as l; K = l.K' >package/inner.py; echo 'K = 1' >leaf.py");
    g_setenv("PYTHONPATH", library, TRUE);
    test_write("other.py", "A = 1\n");
    write_python("", "import numpy, package; return package.K");
    assert_run("", 1, 0, 1, NULL);
    test_write("other.py", "A = 2\n");
    assert_run("", 0, 1, 1, NULL);
    test_write("library/leaf.py", "K = 2\n");
    assert_run("", 1, 0, 2, "a change in the Python module leaf\n");

    write_python("", "from importlib import import_module as load; return load('leaf').K");
    assert_run("", 1, 0, 2, "not reused, since import_module as in own.py may load code");
    write_python("", "import pickle as p; return p.loads(b'cleaf\\nK\\n.')");
    assert_run("", 1, 0, 2, "not reused, since pickle as in own.py may load code");
    write_python("", "import pkgutil; return pkgutil.resolve_name('leaf:K')");
    assert_run("", 1, 0, 2, "not reused, since pkgutil in own.py may load code");
    write_python("", "import sys; return sys.K");
    for (int k = 3; k < 5; k++) {
        g_autofree char *code = g_strdup_printf("import sys\nsys.K = %d%s\n", k, k == 3 ? "" : ".0");
        test_write("library/sitecustomize.py", code);
        assert_run("", 1, 0, k, NULL);
    }
    remove("library/sitecustomize.py");
    write_python("", "return __import__('le' + 'af').K");
    for (int turn = 0; turn < 2; turn++)
        assert_run("", 1, 0, 2, "not reused, since __import__ in own.py may load code");
    write_python("<depends file='library'/>", "return __import__('le' + 'af').K");
    assert_run("", 1, 0, 2, NULL);
    assert_run("", 0, 1, 2, NULL);
    g_unsetenv("PYTHONPATH");
}

static void test_code_from_surroundings(void)
{
    g_autofree char *path = g_canonicalize_filename("settings", NULL);

    test_write_program("<arg name='y' type='float64' intent='out'/><routine name='f' language='shell' "
                       "returns='float64' pure='true'>"
                       "<script>echo $K</script></routine>",
                       "<node id='n' call='y = f()'/>");
    g_setenv("BASH_ENV", path, TRUE);
    test_write(path, "K=1");
    assert_run("", 1, 0, 1, NULL);
    assert_run("", 0, 1, 1, NULL);
    test_write(path, "K=2");
    assert_run("", 1, 0, 2, NULL);
    g_unsetenv("BASH_ENV");

    test_write_c_program(
        "#include <dlfcn.h>\ndouble f(void) { usleep(30000); return !dlopen(\"libabsent.so\", RTLD_NOW); }",
        "<arg name='y' type='float64' intent='out'/><routine name='f' returns='float64' pure='true'/>",
        "<node id='n' call='y = f()'/>");
    for (int turn = 0; turn < 2; turn++)
        assert_run("", 1, 0, 1, "not reused, since dlopen may load code");
}

/* Large arrays, sizes that the run finds, strings, files and directories, with an `inout` between them. */
static void write_all_kinds(void)
{
    test_write("m.py", "import numpy, time\n"
                       "def make(k):\n    time.sleep(0.03)\n    return numpy.arange(k * 9000.0), f'x{k}'\n");
    test_write_c_program(
        "void fill(int k, double *a) { usleep(30000); for (int i = 0; i < 40000; i++) a[i] = i * k; }\n"
        "void bump(double *a) { usleep(30000); for (int i = 0; i < 40000; i++) a[i] += i % 7; }",
        "<source file='m.py'/><arg name='a' type='float64' shape='2, 200, 200' intent='out'/>"
        "<arg name='b' type='float64' shape='*' intent='out'/><arg name='d' type='file' intent='out'/>"
        "<routine name='fill' pure='true'><arg name='k' type='int32'/><arg name='a' type='float64' "
        "shape='200, 200' intent='out'/></routine>"
        "<routine name='bump' pure='true'><arg name='a' type='float64' shape='*, *' "
        "intent='inout'/></routine>"
        "<routine name='make' language='python' pure='true'><arg name='k' type='int32'/>"
        "<arg name='b' type='float64' shape='*' intent='out'/><arg name='s' type='string' "
        "intent='out'/></routine>"
        "<routine name='pack' language='shell' pure='true'><arg name='s' type='string'/><arg name='d' "
        "type='file' intent='out'/>"
        "<script>mkdir \"$d\"; echo \"$s\" >\"$d/one\"; seq 9000 >\"$d/two\"; chmod +x "
        "\"$d/one\"</script></routine>",
        "<variable name='s' type='string'/><fan id='each' index='i' range='0:2'><node id='f' call='fill(i + "
        "1, a[i])'/></fan>"
        "<fan id='again' index='i' range='0:2'><node id='g' call='bump(a[i])'/></fan><arc from='each' "
        "to='again'/>"
        "<node id='m' call='make(2, b, s)'/><node id='p' call='pack(s, d)'/><arc from='m' to='p'/>");
    assert_shell(
        "mkdir right; \"$THENCE\" run p.thence --out a=right/a.npy --out b=right/b.npy --out d=right/d");
}

#define ALL_KINDS "\"$THENCE\" " CACHED "--out a=got/a.npy --out b=got/b.npy --out d=got/d "

/* Returns how many calls were made. */
static int64_t run_all_kinds(const char *options, const char *said)
{
    g_autofree char *command = g_strconcat("rm -rf got; mkdir got; " ALL_KINDS, options,
                                           " && diff -r right got >&2 && test -x got/d/one", NULL);
    g_autoptr(Run) run = run_shell(command);

    assert_status(run, 0, said);
    g_assert_cmpint(run_integer(run, "calls") + run_integer(run, "reused"), ==, 6);
    return run_integer(run, "calls");
}

static void test_kinds_of_values(void)
{
    write_all_kinds();
    g_assert_cmpint(run_all_kinds("--hosts 2", NULL), ==, 6);
    for (const char *const *pool = test_pools; *pool; pool++)
        g_assert_cmpint(run_all_kinds(*pool, NULL), ==, 0);
    g_assert_cmpint(run_all_kinds("--checkpoint c --checkpoint-every 0 --hosts 2", NULL), ==, 0);
    assert_shell("test -z \"$(find kept -perm /077)\"");
}

static void test_damage(void)
{
    static const char *const harms[] = {
        "for f in kept/thence-data/*; do printf X | dd of=$f bs=1 seek=1 conv=notrunc status=none; done",
        "for f in kept/thence-[cp]*/*; do printf X | dd of=$f bs=1 seek=60 conv=notrunc status=none; done",
        "truncate -s -1 kept/thence-[cd]a*/*",
        "rm -r kept/thence-data; touch kept/thence-data",
        "cd kept/thence-calls; set -- *; for f; do cp $1 copy; mv copy $f; done",
    };

    write_all_kinds();
    run_all_kinds("", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(harms); i++) {
        assert_shell(harms[i]);
        g_assert_cmpint(run_all_kinds("", "what the cache had was damaged"), >=, 5);
    }
    g_assert_cmpint(run_all_kinds("", NULL), ==, 0);
}

static void test_killed_and_shared(void)
{
    write_all_kinds();
    assert_shell("mkdir got; for wait in 0.08 0.11 0.14 0.17 0.2; do " ALL_KINDS
                 ">/dev/null 2>&1 & sleep $wait; kill -9 $!; wait; done");
    assert_nothing_left(true);
    run_all_kinds("", NULL);
    assert_shell("test -z \"$(ls kept/thence-drafts)\" && rm -r kept && for k in 1 2 3; do mkdir -p $k/got; "
                 "cp p.thence s.c m.py $k\n"
                 "(cd $k; ln -s ../kept .; mkdir -p ../kept; " ALL_KINDS
                 ">/dev/null) & done; wait; for k in 1 2 3; do diff -r right $k/got || exit; done");
    g_assert_cmpint(run_all_kinds("", NULL), ==, 0);
}

static void test_full_disk(void)
{
    write_all_kinds();
    g_autoptr(Run) run = run_with_small_disk(
        "ln -s small kept; for pages in 0 20 20; do leave $pages; rm -rf got; mkdir got\n" ALL_KINDS
        ">/dev/null && diff -r right got || exit; done");
    assert_status(run, 0, "warning: the run goes on, but some results cannot be kept in .*: No space left");
}

static void test_change_during_run(void)
{
    g_autofree char *here = g_get_current_dir();

    g_setenv("HERE", here, TRUE);
    test_write("table", "1");
    write_script("<depends file='table'/>", "cd \"$HERE\"; if rm edit; then echo 22 >table; fi; cat table");
    test_write("edit", "");
    assert_run("", 1, 0, 22, "table has changed during the run, so no more results are kept");
    test_write("table", "1");
    assert_run("", 1, 0, 1, NULL);

    assert_shell("mkdir tables; touch edit");
    write_script("<depends file='tables'/>",
                 "cd \"$HERE\"; [ ! -e edit ] || mv edit tables; ls tables | wc -l");
    assert_run("", 1, 0, 1, "tables has changed during the run");
    assert_shell("rm tables/edit");
    assert_run("", 1, 0, 0, NULL);
}

static void test_trim(void)
{
    write_squares();
    assert_run(SQUARES, 4, 0, 15, NULL);
    assert_run("--set x=4", 2, 0, 17, NULL);
    assert_shell("touch -d yesterday kept/thence-calls/*");
    assert_run("--set x=4", 0, 2, 17, NULL);
    g_autoptr(Run) info = run_thence("cache info kept --json");
    g_assert_cmpint(run_integer(info, "calls"), ==, 6);
    g_autoptr(Run) trim = run_shell("\"$THENCE\" cache trim kept --json --size $((2 * $(du -B1 "
                                    "kept/thence-calls/* | head -1 | cut -f1)))");
    g_assert_cmpint(run_integer(trim, "removed"), ==, 4);
    assert_run("--set x=4", 0, 2, 17, NULL);
    assert_shell("\"$THENCE\" cache trim kept --size 0 && test \"$(find kept -type f)\" = kept/CACHEDIR.TAG");

    g_autoptr(Run) wrong = run_thence("cache trim . --size 0");
    assert_status(wrong, 2, "there is no cache of results there");
}

static void test_trace(void)
{
    write_squares();
    assert_run(SQUARES, 4, 0, 15, NULL);
    assert_run("--set x=1,2,4 --trace t", 2, 2, 22, NULL);
    g_autoptr(Run) summary = run_thence("trace summary t --json");
    g_assert_cmpint(run_integer(summary, "reused"), ==, 2);
    g_assert_cmpint(run_integer(summary, "calls"), ==, 2);
    assert_shell("test $(\"$THENCE\" trace export t --format csv | grep -c ',one,.*,,,.*,reused,') = 2");
    g_autoptr(Run) events = run_thence("trace export t --format perfetto");
    g_assert_nonnull(events->json);
    assert_matches(events->output, "\"cat\": \"reused\"");
    g_autoptr(Run) prediction = run_thence("predict t --hosts 2");
    assert_status(prediction, 2, "its run reused results");
    assert_run(SQUARES " --trace t --probe one:x", 3, 1, 15, "'one' made 3 of 3 calls: it has a probe");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/reuse/edits", test_edits);
    test_add("/reuse/not-kept", test_not_kept);
    test_add("/reuse/dependencies", test_dependencies);
    test_add("/reuse/python-modules", test_python_modules);
    test_add("/reuse/kinds-of-values", test_kinds_of_values);
    test_add("/reuse/damage", test_damage);
    test_add("/reuse/killed-and-shared", test_killed_and_shared);
    test_add("/reuse/full-disk", test_full_disk);
    test_add("/reuse/change-during-run", test_change_during_run);
    test_add("/reuse/trim", test_trim);
    test_add("/reuse/trace", test_trace);
    test_add("/reuse/code-from-surroundings", test_code_from_surroundings);
    return g_test_run();
}
