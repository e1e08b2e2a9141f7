/* Arrays that are larger than the hosts' memory: read from files, kept on disks, and written as they are
 * done. */
#include "support.h"

#include <signal.h>

#define SMALL "--memory 8M "
#define PYTHON                                                                                               \
    "/usr/bin/python3 -c 'import h5py, netCDF4, numpy as np\na = np.arange(2048.0 * 2048).reshape(2048, "    \
    "2048) % 1009\n"

/* c is twice a, plus 1, by way of its transposition. Each has 32 MiB. A worker's call number LIFE kills
 * VICTIM, once. */
static void write_program(void)
{
    test_write_c_program(
        "#include <signal.h>\nstatic void age(void) { static int n; if (getenv(\"LIFE\") && ++n == "
        "atoi(getenv(\"LIFE\")) && unlink(\"doom\") == 0)\n"
        "  kill(getenv(\"VICTIM\") ? atoi(getenv(\"VICTIM\")) : 0, SIGKILL); }\n"
        "void turn(double k, const double *x, double *y) { age(); for (int i = 0; i < 256; i++) for (int j = "
        "0; j < 256; j++) y[j * 256 + i] = k * x[i * 256 + j]; }\n"
        "void bump(int n, double *r) { for (int i = 0; i < 8 * n; i++) r[i]++; }",
        "<arg name='n' type='int32'/><arg name='a' type='float64' shape='n, n'/><arg name='c' type='float64' "
        "shape='n, n' intent='out'/>"
        "<routine name='turn' pure='true'><arg name='k' type='float64'/><arg name='x' type='float64' "
        "shape='256, 256'/><arg name='y' type='float64' shape='256, 256' intent='out'/></routine>"
        "<routine name='bump' pure='true'><arg name='n' type='int32'/><arg name='r' type='float64' shape='8, "
        "n' intent='inout'/></routine>",
        "<variable name='t' type='float64' shape='n, n'/>"
        "<fan id='f' index='i' range='0:n:256'><fan id='g' index='j' range='0:n:256'><node id='there' "
        "call='turn(2, a[i:i+256, j:j+256], t[j:j+256, i:i+256])'/></fan></fan>"
        "<fan id='rows' index='i' range='0:n:8'><node id='bump' call='bump(n, t[i:i+8])'/></fan>"
        "<fan id='h' index='i' range='0:n:256'><fan id='k' index='j' range='0:n:256'><node id='back' "
        "call='turn(1, t[i:i+256, j:j+256], c[j:j+256, i:i+256])'/></fan></fan>"
        "<arc from='f' to='rows'/><arc from='rows' to='h'/>");
    assert_shell(PYTHON "np.save(\"a.npy\", a); np.save(\"right.npy\", 2 * a + 1)'");
}

static void assert_right(void)
{
    assert_shell("tail -c 33554432 c.npy | cmp -i 0:128 - right.npy && rm c.npy");
}

static void test_pools_with_little_memory(void)
{
    write_program();
    for (const char *const *pool = test_pools; *pool; pool++) {
        g_autoptr(Run) run =
            run_thence("run p.thence --in a=a.npy --out c=c.npy --trace t " SMALL "%s", *pool);
        assert_status(run, 0, "^$");
        assert_right();
        g_autoptr(Run) summary = run_thence("trace summary t --json");
        g_assert_cmpint(run_integer(summary, "hosts.0.peak_disk_bytes"), >, 0);
        g_assert_cmpint(run_integer(summary, "hosts.0.peak_bytes"), <=, 12 << 20);
    }
}

static void test_formats(void)
{
    static const char *const files[][2] = {
        {"swapped.npy", "c.npy"}, {"d.h5:/g/a", "d.h5:/g/c"}, {"d.nc:a", "d.nc:c"}, {"d.npz:a", "d.npz:c"}};

    write_program();
    assert_shell(
        PYTHON "np.save(\"swapped.npy\", np.asfortranarray(a.astype(\">f4\"))); np.savez(\"d.npz\", a=a)\n"
               "with h5py.File(\"d.h5\", \"w\") as f: f.create_dataset(\"g/a\", data=a, chunks=(100, 300))\n"
               "with netCDF4.Dataset(\"d.nc\", \"w\") as d:\n"
               " d.createDimension(\"n\", 2048); v = d.createVariable(\"a\", \"i2\", (\"n\", \"n\")); "
               "v.scale_factor = 0.5; v[:] = a'");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Run) run =
            run_thence("run p.thence --in a=%s --out c=%s --hosts 2 " SMALL, files[i][0], files[i][1]);
        assert_status(run, 0, "^$");
    }
    assert_shell(PYTHON "for c in np.load(\"c.npy\"), h5py.File(\"d.h5\")[\"g/c\"], "
                        "netCDF4.Dataset(\"d.nc\")[\"c\"], np.load(\"d.npz\")[\"c\"]:\n"
                        " assert (c[:] == 2 * a + 1).all()'");
}

static void test_python(void)
{
    write_program();
    test_write("m.py", "def bump(n, r):\n    r += 1\n");
    assert_shell("sed -i \"s|<routine name='bump'|<source file='m.py'/>& language='python'|\" p.thence");
    g_autoptr(Run) run = run_thence("run p.thence --in a=a.npy --out c=c.npy --hosts 2 " SMALL);
    assert_status(run, 0, "^$");
    assert_right();
}

static void test_lost_host(void)
{
    write_program();
    for (int life = 10; life <= 45; life += 35) {
        g_autofree char *command =
            g_strdup_printf("touch doom; LIFE=%d \"$THENCE\" run p.thence --in a=a.npy --out c=c.npy --pool "
                            "far.pool --json --checkpoint-every 0.2 " SMALL,
                            life);
        test_write("far.pool", "<pool version='1'><host name='near' virtual='true' slots='1'/><host name='b' "
                               "virtual='true' slots='1'/><host name='c' virtual='true' slots='1'/>"
                               "<cost routine='turn' host='near' value='never'/></pool>");
        g_autoptr(Run) run = run_shell(command);
        assert_status(run, 0, NULL);
        g_assert_cmpuint(json_array_get_length(json_node_get_array(run_member(run, "losses"))), ==, 1);
        assert_right();
    }
}

static void test_resuming(void)
{
    static const char command[] =
        "VICTIM=$$ LIFE=100 exec \"$THENCE\" run p.thence --in a=a.npy --out c=c.npy --slots 1 --checkpoint "
        "k --resume k --checkpoint-every 0.2 --json " SMALL;

    write_program();
    assert_shell("touch doom; echo old >c.npy");
    g_autoptr(Run) killed = run_shell(command);
    g_assert_cmpint(killed->status, ==, -SIGKILL);
    assert_nothing_left(true);
    assert_shell("test \"$(cat c.npy)\" = old");
    g_autoptr(Run) resumed = run_shell(command);
    assert_status(resumed, 0, NULL);
    assert_right();
}

static void test_full_disks(void)
{
    write_program();
    g_autoptr(Run) run = run_with_small_disk(
        "mount -o remount,size=4M small; echo old >c.npy\n"
        "TMPDIR=$PWD/small \"$THENCE\" run p.thence --in a=a.npy --out c=c.npy --hosts 2 " SMALL
        "; echo $?; cat c.npy; ls small");
    assert_status(
        run, 0,
        "error: .*has more arrays than its memory holds, and cannot keep them in .*small: No space left");
    g_assert_cmpstr(run->output, ==, "1\nold\n");
}

static void test_input_changes(void)
{
    write_program();
    assert_shell(
        "sed -i 's/{ age();/{ system(\"rm edit 2>\\/dev\\/null \\&\\& touch a.npy\");/' s.c; touch edit");
    g_autoptr(Run) run = run_thence("run p.thence --in a=a.npy --out c=c.npy " SMALL);
    assert_status(run, 1, "a.npy.*changed during the run");
    g_assert_false(g_file_test("c.npy", G_FILE_TEST_EXISTS));
}

static void test_with_reuse(void)
{
    write_program();
    assert_shell("sed -i 's/{ age();/{ usleep(20500);/' s.c");
    for (int turn = 0; turn < 2; turn++) {
        g_autoptr(Run) run = run_thence(
            "run p.thence --in a=a.npy --out c=c.npy --cache kept --json --hosts 2 --slots 4 " SMALL);
        assert_status(run, 0, "^$");
        g_assert_cmpint(run_integer(run, "reused"), >=, (gint64)128 * turn);
        assert_right();
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/large-data/little-memory", test_pools_with_little_memory);
    test_add("/large-data/formats", test_formats);
    test_add("/large-data/python", test_python);
    test_add("/large-data/lost-host", test_lost_host);
    test_add("/large-data/resuming", test_resuming);
    test_add("/large-data/full-disks", test_full_disks);
    test_add("/large-data/input-changes", test_input_changes);
    test_add("/large-data/with-reuse", test_with_reuse);
    return g_test_run();
}
