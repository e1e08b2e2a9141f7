/* --checkpoint and --resume. */
#include "ordeal.h"

#include <signal.h>
#include <sys/stat.h>

#define FILE_NAME "c/thence.checkpoint"

static void test_signal(const void *data)
{
    int number = GPOINTER_TO_INT(data);

    ordeal_write(false);
    for (int i = 0; test_pools[i]; i++) {
        g_autoptr(Run) run = run_start(ORDEAL " --set nap=5000 --checkpoint c %s %s", test_pools[i],
                                       i % 2 ? "--checkpoint-every 0" : "");
        for (int n_calls = 0; n_calls < 12; n_calls++)
            assert_shell("rm -f ran-on-*; until ls ran-on-* >/dev/null 2>&1; do sleep 0.001; done");
        g_subprocess_send_signal(run->process, number);
        run_finish(run);
        assert_nothing_left(number == SIGKILL);

        g_autoptr(Run) resumed =
            run_thence(ORDEAL " --set nap=5000 --resume c %s", test_pools[test_pools[i + 1] ? i + 1 : 0]);
        g_assert_cmpint(run_integer(resumed, "calls"), <, ORDEAL_CALLS);
        ordeal_assert_result(resumed);
    }
}

/* Each turn has a local call that logs, and an ordinary one that fails at the turn that the source names. */
static void write_steps(int failing_turn)
{
    g_autofree char *source =
        g_strdup_printf("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                        "int note(int t) { printf(\"%%d\\n\", t); if (t == 2 && unlink(\"stall\") == 0) "
                        "{ fclose(fopen(\"stalled\", \"w\")); pause(); } return t + 1; }\n"
                        "void grow(int t, int k, double *a) { if (t == %d) abort(); for (int i = 0; i < 99; "
                        "i++) a[i] += k * i; }",
                        failing_turn);

    test_write("s.c", source);
    test_write_program(
        "<source file='s.c'/><arg name='n' type='int32' default='5'/>"
        "<arg name='a' type='float64' shape='99'/><arg name='x' type='float64' intent='out'/>"
        "<routine name='note' returns='int32' local='true'><arg name='t' type='int32'/></routine>"
        "<routine name='grow'><arg name='t' type='int32'/><arg name='k' type='int32'/>"
        "<arg name='a' type='float64' shape='99' intent='inout'/></routine>",
        "<variable name='b' type='float64' shape='99'/><node id='c' call='b = a'/>"
        "<loop id='l' index='t' range='0:n'><variable name='k' type='int32'/>"
        "<node id='n' call='k = note(t)'/><node id='g' call='grow(t, k, b)'/><arc from='n' to='g'/></loop>"
        "<node id='s' call='x = sum(b)'/><arc from='c' to='l'/><arc from='l' to='s'/>");
    assert_shell("seq 99 >a.csv");
}

#define STEPS "run p.thence --in a=a.csv"
#define STEPS_RESULT "x = 77715.0\n"

static void test_failed_node(void)
{
    for (int i = 0; test_pools[i]; i++) {
        write_steps(3);
        g_autoptr(Run) run =
            run_thence(STEPS " --checkpoint c %s %s", test_pools[i], i % 2 ? "--checkpoint-every 0" : "");
        assert_status(run, 1, "SIGABRT.*\n  The run can go on with --resume 'c'\n$");
        g_assert_cmpstr(run->output, ==, "0\n1\n2\n3\n");

        write_steps(-1);
        g_autoptr(Run) resumed = run_thence(STEPS " --resume c --hosts 2");
        assert_status(resumed, 0, "^thence: warning: the sources have changed[^\n]*\n$");
        g_assert_cmpstr(resumed->output, ==, "4\n" STEPS_RESULT);

        /* Once it has finished, it only gives its results again. */
        g_autoptr(Run) again = run_thence(STEPS " --resume c %s", test_pools[i]);
        assert_status(again, 0, "a run that has finished");
        g_assert_cmpstr(again->output, ==, STEPS_RESULT);
        write_steps(-2);
        g_autoptr(Run) stale = run_thence(STEPS " --resume c --checkpoint c/");
        assert_status(stale, 2, "has finished, with other sources");
    }
}

static void test_local_call_cut_off(void)
{
    write_steps(-1);
    for (const char *const *pool = test_pools; *pool; pool++) {
        assert_shell("touch stall; rm -f stalled");
        g_autoptr(Run) run = run_start(STEPS " --checkpoint c %s", *pool);
        await_file("stalled");
        g_autoptr(Run) rival = run_thence(STEPS " --resume c");
        assert_status(rival, 2, "^c: error: another run is keeping its checkpoint there");
        g_subprocess_force_exit(run->process);
        run_finish(run);
        assert_nothing_left(true);

        g_autoptr(Run) resumed = run_thence(STEPS " --resume c %s", *pool);
        assert_status(resumed, 0, "^thence: warning: the local call of node 'n' \\(t = 2\\) was cut off");
        g_assert_cmpstr(resumed->output, ==, "2\n3\n4\n" STEPS_RESULT);
    }
}

/* The other node fails while the local call's output is still on its way to the journal. */
static void test_failure_after_local_call(void)
{
    test_write("s.c", "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                      "void load(char *a) { puts(\"loaded\"); fclose(fopen(\"loaded\", \"w\")); }\n"
                      "void fail(void) { while (system(\"find c -size +1M -type f | grep -q .\")) continue;"
                      " if (unlink(\"loaded\") == 0) abort(); }");
    test_write_program("<source file='s.c'/><routine name='fail'/><routine name='load' local='true'>"
                       "<arg name='a' type='int8' shape='60000000' intent='out'/></routine>",
                       "<variable name='a' type='int8' shape='60000000'/><node id='l' call='load(a)'/><node "
                       "id='f' call='fail()'/>");
    g_autoptr(Run) run = run_thence("run p.thence --checkpoint c");
    assert_status(run, 1, "SIGABRT");
    g_autoptr(Run) resumed = run_thence("run p.thence --resume c");
    assert_status(resumed, 0, "^$");
    g_assert_cmpstr(resumed->output, ==, "");
}

static void write_quick_call(void)
{
    test_write("k.h", "#define K 1\n");
    test_write_c_program(
        "#include \"k.h\"\nint f(void) { puts(\"called\"); return K * getpid(); }\n"
        "void g(void) { if (access(\"go\", F_OK)) abort(); }",
        "<routine name='f' returns='int32'/><routine name='g'/>"
        "<arg name='v' type='float64' shape='*' intent='out'/>",
        "<variable name='w' type='float64' shape='2'/><node id='a' call='w[1] = f()'/>"
        "<node id='b' call='g()'/><node id='c' call='v = w'/><arc from='a' to='b'/><arc from='b' to='c'/>");
}

/* The call is too quick for the journal, and gives another result each time. */
static void test_finished_run(void)
{
    write_quick_call();
    test_write("go", "");
    g_autoptr(Run) run = run_thence("run p.thence --checkpoint c");
    assert_matches(run->output, "^called\nv = ");
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) again = run_thence("run p.thence --resume c %s", *pool);
        g_assert_cmpstr(again->output, ==, run->output + strlen("called\n"));
    }
}

static void test_changed_header(void)
{
    write_quick_call();
    assert_shell("! $THENCE run p.thence --checkpoint c; touch go; echo '#define K 2' >k.h");
    g_autoptr(Run) run = run_thence("run p.thence --resume c");
    assert_status(run, 0, "the sources have changed.*k.h differs");

    g_autoptr(Run) flagged = run_shell("CFLAGS=-DL $THENCE run p.thence --resume c");
    assert_status(flagged, 2, "has finished, with other sources.*CFLAGS");
}

static void leave_unfinished(const char *options)
{
    write_steps(3);
    g_autoptr(Run) run = run_thence(STEPS " --checkpoint c --serial %s", options);
    assert_status(run, 1, "SIGABRT");
    write_steps(-1);
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"$THENCE " STEPS " --resume nowhere", "^nowhere: error: there is no checkpoint there"},
        {"$THENCE " STEPS " --checkpoint c",
         "^c: error: it holds the checkpoint of a run that has not finished"},
        {"$THENCE " STEPS " --checkpoint a.csv/c",
         "^a.csv/c: error: cannot keep a checkpoint there: Not a directory"},
        {"$THENCE " STEPS " --resume c --set n=6", "other inputs: 'n' differs"},
        {"seq 2 100 >b.csv; $THENCE run p.thence --in a=b.csv --resume c", "other inputs: 'a' differs"},
        {"sed 's/sum(b)/max(b)/' p.thence >q.thence; $THENCE run q.thence --in a=a.csv --resume c",
         "^c: error: the checkpoint is of another program"},
        {"mkdir d; echo junk >d/thence.checkpoint; $THENCE " STEPS " --resume d",
         "^d: error: the checkpoint is damaged"},
        {"$THENCE " STEPS " --host-timeout soon", "--host-timeout takes a number of seconds"},
    };

    write_steps(3);
    assert_shell("! $THENCE " STEPS " --checkpoint c --trace no/where");
    leave_unfinished("");
    assert_shell("cp " FILE_NAME " before");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_shell(cases[i][0]);
        assert_status(run, 2, cases[i][1]);
    }

    /* Moving a node makes no other program, and a checkpoint may go on in another directory. */
    assert_shell("sed -i \"s/<node id='s'/& x='4' y='2'/\" p.thence");
    g_autoptr(Run) run = run_thence(STEPS " --resume c --checkpoint e");
    g_assert_cmpstr(run->output, ==, "4\n" STEPS_RESULT);
    assert_shell("cmp " FILE_NAME " before");
}

static void test_damage(void)
{
    g_autofree char *whole = NULL;
    gsize length;
    int n_resumed = 0, n_refused = 0;

    write_steps(1);
    assert_shell("! $THENCE " STEPS " --checkpoint c --checkpoint-every 0");
    leave_unfinished("--resume c");
    g_assert_true(g_file_get_contents(FILE_NAME, &whole, &length, NULL));
    for (gsize place = length - 1; place < length; place -= 53) {
        bool is_cut = place % 2 == 0;
        whole[place] ^= 0x10;
        g_assert_true(
            g_file_set_contents_full(FILE_NAME, whole, (gssize)(is_cut ? place : length), 0, 0666, NULL));
        whole[place] ^= 0x10;
        test_write(FILE_NAME ".draft", "A snapshot that was cut short.");

        g_autoptr(Run) run = run_thence(STEPS " --resume c --serial");
        if (run->status == 0)
            g_assert_true(g_str_has_suffix(run->output, STEPS_RESULT));
        else
            assert_status(run, 2, "^c: error: the checkpoint is damaged");
        ++*(run->status == 0 ? &n_resumed : &n_refused);
    }
    g_assert_cmpint(n_resumed, >, 0);
    g_assert_cmpint(n_refused, >, 0);
}

/* The snapshot is made to say that one step more is left than there is, with a digest to match. */
static void test_stuck_run(void)
{
    test_write("spoil.py", "import hashlib, struct\n"
                           "data = bytearray(open('" FILE_NAME "', 'rb').read())\n"
                           "start = 16\n"
                           "while start < len(data):\n"
                           "    kind, length = struct.unpack_from('qq', data, start)\n"
                           "    end = start + 16 + (length + 7) // 8 * 8\n"
                           "    if kind == 3:\n"
                           "        data[start + 24] += 1\n"
                           "        data[end:end + 16] = hashlib.md5(data[start:end]).digest()\n"
                           "    start = end + 16\n"
                           "open('" FILE_NAME "', 'wb').write(data)\n");
    leave_unfinished("--checkpoint-every 0");
    assert_shell("python3 spoil.py");
    g_autoptr(Run) run = run_thence(STEPS " --resume c --hosts 2");
    assert_status(run, 1, "error: the run is stuck");
}

/* The limit on files' size stands for a full disk. It is set after the hosts have made their stores. */
static void test_no_room(void)
{
    ordeal_write(false);
    g_autoptr(Run) run =
        run_start("run ordeal.thence --quiet --set nap=20000 --set turns=4000 --hosts 2 --checkpoint c "
                  "--checkpoint-every 0.05 2>errors");
    await_work_on("host1");
    g_autofree char *limit =
        g_strdup_printf("prlimit --fsize=100000 --pid %s", g_subprocess_get_identifier(run->process));
    assert_shell(limit);
    await_text("errors", " in c: File too large");
    g_subprocess_send_signal(run->process, SIGINT);
    run_finish(run);
    assert_shell("test \"$(ls c)\" = thence.checkpoint");
}

/* This file has a snapshot and a journal, in the first version of the format. */
static void test_stored_checkpoint(void)
{
    ordeal_write(true);
    assert_shell("mkdir c && cp '" SOURCE_DIR "/tests/ordeal/version-1.checkpoint' " FILE_NAME);
    g_autoptr(Run) whole = run_thence("run ordeal.thence --set n=100 --json");
    g_autoptr(Run) resumed = run_thence("run ordeal.thence --set n=100 --json --resume c");
    g_assert_true(json_node_equal(run_member(whole, "outputs"), run_member(resumed, "outputs")));
    g_assert_cmpint(run_integer(resumed, "calls"), <, ORDEAL_CALLS - 100);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_data("/checkpoints/interrupted", GINT_TO_POINTER(SIGINT), test_signal);
    test_add_data("/checkpoints/terminated", GINT_TO_POINTER(SIGTERM), test_signal);
    test_add_data("/checkpoints/killed", GINT_TO_POINTER(SIGKILL), test_signal);
    test_add("/checkpoints/failed-node", test_failed_node);
    test_add("/checkpoints/local-call-cut-off", test_local_call_cut_off);
    test_add("/checkpoints/failure-after-local-call", test_failure_after_local_call);
    test_add("/checkpoints/finished-run", test_finished_run);
    test_add("/checkpoints/changed-header", test_changed_header);
    test_add("/checkpoints/refusals", test_refusals);
    test_add("/checkpoints/damage", test_damage);
    test_add("/checkpoints/stuck-run", test_stuck_run);
    test_add("/checkpoints/no-room", test_no_room);
    test_add("/checkpoints/stored", test_stored_checkpoint);
    return g_test_run();
}
