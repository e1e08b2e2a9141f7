/* Strings, files and objects: in expressions, in C and Fortran, on the command line and in checkpoints. */
#include "support.h"

#include "base/interned.h"

#define COPY                                                                                                 \
    "<routine name='copy' language='shell' returns='file' pure='true'><arg name='f' type='file'/>"           \
    "<script>cat \"$f\"</script></routine>"

static void test_strings(void)
{
    test_write_program(
        "<arg name='n' type='int32'/><arg name='s' type='string' shape='n'/>"
        "<arg name='t' type='string' shape='n' intent='out'/>"
        "<arg name='empty' type='string' intent='out'/><arg name='same' type='int32' intent='out'/>",
        "<fan id='f' index='i' range='0:n'>"
        "<node id='a' call=\"t[i] = format('{}-{}-{}', if(i == 0, s[i], 'x'), i, i / 2.0)\"/></fan>"
        "<node id='b' call=\"same = t[1] == 'x-1-0.5'\"/><arc from='f' to='b'/>");
    assert_program("--set 's=a b, c'", 0, "t = [\"a b-0-0.0\", \"x-1-0.5\"]\nempty = \nsame = 1\n");
    assert_program("--set 's=[\"\\u00e9,\\\"\\ud83d\\ude00\", \"\"]'", 0,
                   "t = [\"é,\\\"😀-0-0.0\", \"x-1-0.5\"]\nempty = \nsame = 1\n");
    assert_program("--set 's=[\"a'", 2, "as JSON does");
}

static void test_bad_format(void)
{
    test_write_program(
        "<arg name='s' type='string' default='{} {}'/><arg name='t' type='string' intent='out'/>",
        "<node id='a' call='t = format(s, 1)'/>");
    assert_program("", 1, "the format '{} {}' does not have one {} for each value");
}

static void test_c(void)
{
    test_write_c_program("const char *last(int n, const char *const *s) { return s[n - 1]; }\n"
                         "void spell(int n, char (*t)[4], char *u) { while (n--) sprintf(t[n], \"%d!\", n); "
                         "strcat(u, \"+\"); }\n"
                         "void fill(const char *d) { char p[999]; for (int i = 2; i > 0; i--) {\n"
                         "  sprintf(p, \"%s/%d.txt\", d, i); fprintf(fopen(p, \"w\"), \"%d\", 7 * i); } }\n"
                         "int peek(const char *f) { int x = 0; FILE *in = fopen(f, \"r\"); x *= fscanf(in, "
                         "\"%d\", &x); fclose(in); return x; }",
                         "<arg name='t' type='string' shape='2' intent='out'/><arg name='u' type='string' "
                         "intent='inout' default='ab'/>"
                         "<arg name='v' type='string' intent='out'/><arg name='x' type='int32' intent='out'/>"
                         "<routine name='last' returns='string'><arg name='n' type='int32'/><arg name='s' "
                         "type='string' shape='n'/></routine>"
                         "<routine name='spell'><arg name='n' type='int32'/><arg name='t' type='string' "
                         "shape='n' intent='out' length='3'/>"
                         "<arg name='u' type='string' intent='inout' length='5'/></routine>"
                         "<routine name='fill'><arg name='d' type='file' shape='*' intent='out'/></routine>"
                         "<routine name='peek' returns='int32'><arg name='f' type='file'/></routine>",
                         "<variable name='fs' type='file' shape='*'/><node id='a' call='spell(2, t, "
                         "u)'/><node id='b' call='v = last(2, t)'/>"
                         "<node id='c' call='fill(fs)'/><node id='d' call='x = peek(fs[extent(fs) - 1])'/>"
                         "<arc from='a' to='b'/><arc from='c' to='d'/>");
    assert_program("", 0, "t = [\"0!\", \"1!\"]\nu = ab+\nv = 1!\nx = 14\n");
    assert_program("--set u=abcdef", 1,
                   "a string for arg 'u' of routine 'spell' is longer than its 'length'");
}

#define FORTRAN_PROGRAM                                                                                      \
    "<source file='s.f90'/><arg name='s' type='string' shape='2, 2' default='[[\"a\", \"bbb\"], [\"cc\", "   \
    "\"\"]]'/>"                                                                                              \
    "<arg name='t' type='string' intent='out'/><arg name='f' type='file' intent='out'/>"                     \
    "<routine name='join' language='fortran' %s><arg name='s' type='string' shape='2, 2'/>"                  \
    "<arg name='t' type='string' intent='out' length='20'/><arg name='f' type='file' intent='out' "          \
    "suffix='.dat'/></routine>"
#define JOIN(length)                                                                                         \
    "subroutine join(s, t, f)\n character(" length ") :: s(2, 2)\n character(*) :: t, f\n"                   \
    " t = s(2, 1) // '|' // s(1, 2)\n open(10, file=f)\n write(10, '(i0)') len(s)\n close(10)\nend "         \
    "subroutine\n"

static void test_fortran(void)
{
    for (int in_module = 0; in_module <= 1; in_module++) {
        g_autofree char *declarations = g_strdup_printf(FORTRAN_PROGRAM, in_module ? "module='m'" : "");
        test_write("s.f90", in_module ? "module m\ncontains\n" JOIN("*") "end module\n" : JOIN("*"));
        test_write_program(declarations, "<node id='a' call='join(s, t, f)'/>");
        assert_shell(
            "$THENCE run p.thence --hosts 2 | grep -x 't = cc |bbb' && [ $(cat p-results/f.dat) = 3 ]");
    }
    test_write("s.f90", "module m\ncontains\n" JOIN("8") "end module\n");
    assert_program("", 2, "takes character\\(8\\), where character\\(\\*\\) would fit");
}

static void test_directories(void)
{
    test_write_program(
        "<arg name='d' type='file' default='data'/><arg name='e' type='file' intent='out'/>"
        "<arg name='fs' type='file' shape='*' intent='out'/><arg name='none' type='file' intent='out'/>",
        "<node id='a' call='fs = files(d)'/><node id='b' call=\"e = rename(d, 'copy')\"/>");
    assert_shell("mkdir -p data/sub out && echo 1 >data/-b && echo 2 >data/sub/a && echo 3 >data/tool && "
                 "chmod +x data/tool &&"
                 "echo mine >out/mine && for again in 1 2; do"
                 "  $THENCE run p.thence --out fs=out --json | grep '\"none\": null' || exit; done &&"
                 "diff -r data p-results/copy && [ -x out/tool ] && [ \"$(cat out/-b out/sub/a out/mine)\" = "
                 "'1\n2\nmine' ]");
    assert_program("--out e=out", 2, "out: error: it is a directory that holds other files");
    assert_program("--in d=data/tool", 1, "'tool' is not a directory");
    assert_program("--in d=nothing", 2, "nothing: error: No such file");
    assert_shell("ln -s .. data/sub/up");
    assert_program("", 2, "a link leads back");
}

static void test_names_stay_text(void)
{
    test_write_program("<arg name='n' type='int32'/><arg name='fs' type='file' shape='n'/>"
                       "<arg name='gs' type='file' shape='n' intent='out'/><arg name='hs' type='file' "
                       "shape='n' intent='out'/>"
                       "<arg name='name' type='string' default='x'/>" COPY,
                       "<fan id='f' index='i' range='0:n'><node id='a' call='hs[i] = copy(fs[i])'/>"
                       "<node id='b' call='gs[i] = rename(hs[i], if(name == &apos;x&apos;, name(fs[i]), "
                       "name))'/><arc from='a' to='b'/></fan>");
    assert_shell("mkdir in && for name in 'a b' \"it's\" '\"' '-rf' '$(touch ran)' '*' 'new\nline' "
                 "\"$(printf '\\351')\"; do"
                 "  echo \"$name\" >\"in/$name\"; done &&"
                 "$THENCE run p.thence --hosts 3 --in 'fs=in/*' --out gs=out --json >report 2>&1 && diff -r "
                 "in out && [ ! -e ran ] &&"
                 "python3 -m json.tool report >/dev/null && cmp p-results/hs/0-copy 'in/\"'");
    assert_program("--in 'fs=in/-*' --set name=../x", 1, "'../x' cannot be the name of a file");
    assert_program("--in 'fs=in/*.csv'", 2, "no file matches it");
}

static void test_names_from_hosts(void)
{
    static const char *const names[] = {"..", ".", "", "../x", "/etc/passwd", "a/b", "fine"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ThWriter message = {0};
        TH_PUT_RECORD(&message, TH_FILE_DIRECTORY);
        th_put_string(&message, "outer");
        TH_PUT(&message, 1, TH_FILE_DIRECTORY);
        th_put_string(&message, names[i]);
        th_put(&message, 0);
        ThReader reader = th_reader_open(message.words, message.length * sizeof(int64_t));
        th_get_interned(&reader, TH_FILE, ".");
        g_assert_cmpint(reader.bad, ==, !g_str_equal(names[i], "fine"));
        th_writer_clear(&message);
    }
}

/* A large file is linked from call to call, so this is where a change could get through. */
static void test_inputs_are_safe(void)
{
    test_write_program(
        "<arg name='f' type='file'/><arg name='sums' type='string' shape='12' intent='out'/>"
        "<arg name='copies' type='int64' shape='12' intent='out'/>"
        "<routine name='spoil' language='shell' returns='string'><arg name='f' type='file'/><arg name='i' "
        "type='int32'/>"
        "<arg name='inode' type='int64' intent='out'/><script>head -c 3 \"$f\"; stat -c %i \"$f\" "
        ">\"$inode\"\n"
        "if ((i % 4 == 3)); then printf new | dd of=\"$f\" conv=notrunc 2>/dev/null; fi</script></routine>",
        "<fan id='f' index='i' range='0:12'><node id='a' call='sums[i] = spoil(f, i, copies[i])'/></fan>");
    assert_shell("printf old >big && truncate -s 3M big && cp big small && truncate -s 9 small");
    for (const char *const *pool = test_pools; *pool; pool++) {
        for (int is_big = 0; is_big <= 1; is_big++) {
            g_autoptr(Run) run =
                run_thence("run p.thence --json --in f=%s %s", is_big ? "big" : "small", *pool);
            assert_status(run, 0, NULL);
            g_assert_null(strstr(run->output, "new"));
            if (is_big && strstr(*pool, "serial"))
                g_assert_cmpint(run_integer(run, "outputs.copies.0"), ==,
                                run_integer(run, "outputs.copies.3"));
        }
    }
    assert_shell("[ $(head -c 3 big)$(head -c 3 small) = oldold ]");
}

static void test_input_changed_by_user(void)
{
    test_write_program(
        "<arg name='f' type='file' default='data'/>"
        "<routine name='edit' language='shell' local='true'><script>echo more >>data</script></routine>",
        "<node id='a' call='edit()'/>");
    test_write("data", "");
    assert_program("", 1, "data: error: it has changed during the run");
}

/* 600 MB are made in all, and the last turn sees how much is left. */
static void test_unused_files_are_freed(void)
{
    test_write_program(
        "<arg name='megabytes' type='int32' intent='out'/><arg name='first' type='string' intent='out'/>"
        "<routine name='grow' language='shell' returns='int32'><arg name='f' type='file' intent='out'/>"
        "<script>truncate -s 10M \"$f\"; du -sm --apparent-size ../.. | cut -f 1</script></routine>"
        "<routine name='size' language='shell' returns='string'><arg name='f' type='file'/>"
        "<script>wc -c &lt;\"$f\"</script></routine>",
        "<variable name='kept' type='file'/><variable name='f' type='file'/><node id='a' call='grow(kept)'/>"
        "<loop id='l' range='0:60'><node id='b' call='megabytes = grow(f)'/></loop>"
        "<node id='c' call='first = size(kept)'/><arc from='a' to='l'/><arc from='l' to='c'/>");
    g_autoptr(Run) run = run_thence("run p.thence --json --hosts 2 --no-recovery");
    assert_status(run, 0, NULL);
    g_assert_cmpint(run_integer(run, "outputs.megabytes"), <, 200);
    g_assert_cmpstr(json_node_get_string(run_member(run, "outputs.first")), ==, "10485760");
}

/* Each turn passes a file, a string, an object and a sized array through a graph, and one call fails. */
static void write_relay(void)
{
    test_write("m.py", "def note(o, i):\n    return (o or []) + [i], list(range(i))\n"
                       "def total(o):\n    return sum(o)\n");
    test_write(
        "turn.thence",
        "<program version='1'><source file='m.py'/><arg name='tag' type='string'/><arg name='i' "
        "type='int32'/>"
        "<arg name='seed' type='file'/><arg name='f' type='file' intent='inout'/><arg name='o' type='object' "
        "intent='inout'/>"
        "<arg name='size' type='int32' intent='out'/><arg name='bad' type='int32' intent='out'/>"
        "<routine name='add' language='shell'><arg name='tag' type='string'/><arg name='seed' type='file'/>"
        "<arg name='f' type='file' intent='inout'/><script>[ $tag != t3 ]; sleep 0.02; echo $tag$(cat $seed) "
        ">>$f</script></routine>"
        "<routine name='note' language='python'><arg name='o' type='object' intent='inout'/><arg name='i' "
        "type='int32'/>"
        "<arg name='v' type='int32' shape='*' intent='out'/></routine>"
        "<routine name='stop' language='shell' local='true'><arg name='i' type='int32'/><script>"
        "if [ -e stop-$i ]; then rm stop-$i; touch stopping; sleep 100; fi</script></routine>"
        "<graph><variable name='v' type='int32' shape='*'/><node id='a' call='note(o, i, v)'/><node id='b' "
        "call='stop(i)'/>"
        "<node id='c' call='add(tag, seed, f)' failed='bad'/><node id='d' call='size = extent(v)'/>"
        "<arc from='a' to='b'/><arc from='b' to='c'/><arc from='c' to='d'/></graph></program>");
    test_write_program(
        "<source file='m.py'/><arg name='seed' type='file' default='seed'/><arg name='f' type='file' "
        "intent='out'/>"
        "<arg name='sizes' type='int32' shape='8' intent='out'/><arg name='bad' type='int32' shape='8' "
        "intent='out'/>"
        "<arg name='sum' type='int32' intent='out'/><routine name='turn' graph='turn.thence'/>" COPY
        "<routine name='total' language='python' returns='int32'><arg name='o' type='object'/></routine>",
        "<variable name='o' type='object'/><node id='a' call='f = copy(seed)'/><loop id='l' index='i' "
        "range='0:8'>"
        "<node id='t' call=\"turn(format('t{}', i), i, rename(seed, 's'), f, o, sizes[i], bad[i])\"/></loop>"
        "<node id='z' call='sum = total(o)'/><arc from='a' to='l'/><arc from='l' to='z'/>");
    test_write("seed", "+\n");
}

static void assert_relayed(const Run *run)
{
    g_autofree char *text = test_read("out.txt");

    assert_status(run, 0, "1 call failed");
    assert_matches(
        run->output,
        "\"sizes\": \\[0, 1, 2, 3, 4, 5, 6, 7\\], \"bad\": \\[0, 0, 0, 1, 0, 0, 0, 0\\], \"sum\": 28");
    assert_matches(run->output,
                   "\"failures\": \\[\\{\"node\": \"turn/c\", \"indices\": \\[3\\], [^{]*\\}\\]");
    g_assert_cmpstr(text, ==, "+\nt0+\nt1+\nt2+\nt4+\nt5+\nt6+\nt7+\n");
}

static void test_resuming(const void *options)
{
    write_relay();
    for (int turn = 2; turn <= 6; turn += 4) {
        g_autofree char *mark = g_strdup_printf("stop-%d", turn);
        assert_shell("rm -f stopping");
        test_write(mark, "");
        g_autoptr(Run) run =
            run_start("run p.thence --out f=out.txt --checkpoint c --resume c %s", (const char *)options);
        await_file("stopping");
        g_subprocess_force_exit(run->process);
        run_finish(run);
        assert_nothing_left(true);
    }
    for (int again = 0; again < 2; again++) {
        assert_shell("rm -f out.txt");
        g_autoptr(Run) run = run_thence("run p.thence --out f=out.txt --resume c --json --hosts 2");
        assert_relayed(run);
        g_assert_cmpint(run_integer(run, "calls"), <, 20);
    }
    test_write("seed", "-\n");
    g_autoptr(Run) other = run_thence("run p.thence --resume c");
    assert_status(other, 2, "other inputs: 'seed' differs");
}

static void test_lost_host(void)
{
    write_relay();
    test_write("stop-5", "");
    assert_shell("sed -i 's/sleep 100/while [ -e stopping ]; do sleep 0.01; done/' turn.thence");
    g_autoptr(Run) run =
        run_start("run p.thence --out f=out.txt --json --hosts 3 --schedule round-robin --trace t");
    await_file("stopping");
    g_autoptr(GArray) agents = test_processes("^\\S*thence-host\nagent\n");
    for (guint i = 0; i < agents->len; i++)
        kill(g_array_index(agents, int, i), SIGKILL);
    assert_shell("rm stopping");
    run_finish(run);
    assert_relayed(run);
    assert_matches(run->errors, "was lost");
    assert_shell("$THENCE trace summary t >summary");
    assert_shell("$THENCE run p.thence --trace t >report && $THENCE predict t --hosts 4");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/values/strings", test_strings);
    test_add("/values/bad-format", test_bad_format);
    test_add("/values/c", test_c);
    test_add("/values/fortran", test_fortran);
    test_add("/values/directories", test_directories);
    test_add("/values/names-stay-text", test_names_stay_text);
    test_add("/values/names-from-hosts", test_names_from_hosts);
    test_add("/values/inputs-are-safe", test_inputs_are_safe);
    test_add("/values/input-changed-by-user", test_input_changed_by_user);
    test_add("/values/unused-files-are-freed", test_unused_files_are_freed);
    test_add_data("/values/resuming/journal", "--serial", test_resuming);
    test_add_data("/values/resuming/snapshots", "--hosts 2 --checkpoint-every 0", test_resuming);
    test_add("/values/lost-host", test_lost_host);
    return g_test_run();
}
