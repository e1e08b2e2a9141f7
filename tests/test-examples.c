/* Each example, on each kind of pool, against an answer that is known by other means. */
#include "arrays/formats.h"
#include "support.h"

#include <math.h>

#define EXAMPLES SOURCE_DIR "/examples"

static Run *run_example(const char *name, const char *options, const char *pool)
{
    Run *run = run_thence("run '" EXAMPLES "/%s/%s.thence' --json %s %s", name, name, options, pool);

    assert_status(run, 0, NULL);
    return run;
}

static ThArray *load(const char *path)
{
    ThArray *array = th_npy_format.read(path, TH_FLOAT64, 2, NULL, NULL);

    g_assert_nonnull(array);
    return array;
}

static double at(const ThArray *array, int64_t i, int64_t j)
{
    return ((const double *)array->data)[i * array->view.extents[1] + j];
}

static void test_first(const void *pool)
{
    g_autoptr(Run) run = run_example("first", "", pool);
    g_assert_cmpint(run_integer(run, "outputs.primes"), ==, 78498);
}

/* The main cardioid and the disc beside it are in the set, and nothing beyond a radius of 2 is. */
static void test_mandelbrot(const void *pool)
{
    g_autoptr(Run) run =
        run_example("mandelbrot", "--set width=400 --set height=300 --set tile=64 --out image=i.npy", pool);
    g_autoptr(ThArray) image = load("i.npy");

    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.area"), 1.5066, 0.02);
    for (int i = 0; i < 300; i++) {
        for (int j = 0; j < 400; j++) {
            double x = -2.2 + 0.008 * (j + 0.5), y = -1.2 + 0.008 * (i + 0.5);
            double q = (x - 0.25) * (x - 0.25) + y * y;
            if (q * (q + x - 0.25) < y * y / 4 || hypot(x + 1, y) < 0.25)
                g_assert_cmpfloat(at(image, i, j), ==, 500);
            g_assert_cmpint(at(image, i, j) == 1, ==, hypot(x, y) > 2);
        }
    }
}

/* The discrete problem has a closed form, as a sine series. */
static double steady_temperature(int n, int i, int j)
{
    double temperature = 0;

    for (int k = 1; k <= n; k += 2) {
        double angle = G_PI * k / (n + 1);
        double decay = acosh(2 - cos(angle));
        temperature += 200.0 / (n + 1) / tan(angle / 2) * sin(angle * j) * sinh(decay * (n + 1 - i)) /
                       sinh(decay * (n + 1));
    }
    return temperature;
}

static void test_heat(const void *pool)
{
    g_autoptr(Run) run =
        run_example("heat", "--set n=15 --set band=4 --set tolerance=1e-8 --out plate=p.npy", pool);
    g_autoptr(ThArray) plate = load("p.npy");

    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.centre"), 25, 1e-5);
    for (int i = 0; i < 15; i++) {
        for (int j = 0; j < 15; j++)
            g_assert_cmpfloat_with_epsilon(at(plate, i, j), steady_temperature(15, i + 1, j + 1), 1e-5);
    }
}

static void test_pipeline(const void *pool)
{
    g_autoptr(Run) run = run_example("pipeline", "--set frames=3", pool);

    assert_matches(run->output, "\"pitch\": \\[20, 25, 30\\]");
    g_assert_cmpstr(run->errors, ==, "frame 0: 20 cycles\nframe 1: 25 cycles\nframe 2: 30 cycles\n");
}

static void test_amdahl(const void *pool)
{
    g_autoptr(Run) run = run_example("amdahl", "--set duration=10", pool);
    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.limit"), 1 / (0.2 + 0.8 / 16), 1e-12);
}

/* The factor of the symmetric Pascal matrix is Pascal's triangle. */
static void test_cholesky(const void *pool)
{
    g_autoptr(Run) run =
        run_example("cholesky", "--in 'a=" EXAMPLES "/cholesky/pascal.npy' --set tile=3 --out a=l.npy", pool);
    g_autoptr(ThArray) factor = load("l.npy");

    g_assert_cmpint(run_integer(run, "outputs.failed"), ==, 0);
    for (int i = 0; i < 8; i++) {
        double binomial = 1;
        for (int j = 0; j < 8; j++) {
            g_assert_cmpfloat(at(factor, i, j), ==, binomial);
            binomial = binomial * (i - j) / (j + 1);
        }
    }

    test_write("indefinite.csv", "1,0,0\n0,1,2\n0,2,1\n");
    g_autoptr(Run) indefinite = run_example("cholesky", "--in a=indefinite.csv --set tile=2", pool);
    g_assert_cmpint(run_integer(indefinite, "outputs.failed"), ==, 3);
}

static void test_large_cholesky(void)
{
    g_autoptr(Run) making = run_shell(
        "/usr/bin/python3 -c \"import numpy as np; m = np.random.default_rng(1).random((4096, 4096));"
        "np.save('a.npy', m + m.T + 4096 * np.eye(4096))\"");
    assert_status(making, 0, NULL);
    g_autoptr(Run) serial = run_example("cholesky", "--in a=a.npy --out a=serial.npy", "--serial");
    g_autoptr(Run) parallel = run_example("cholesky", "--in a=a.npy --out a=parallel.npy", "--hosts 2");
    g_autoptr(Run) comparing = run_shell(
        "cmp serial.npy parallel.npy && /usr/bin/python3 -c \"import numpy as np;"
        "assert abs(np.load('parallel.npy') - np.linalg.cholesky(np.load('a.npy'))).max() < 1e-10\"");

    assert_status(comparing, 0, NULL);
    g_assert_cmpint(run_integer(parallel, "hosts.0.calls"), >, 0);
    g_assert_cmpint(run_integer(parallel, "hosts.1.calls"), >, 0);
}

/* The sine series of the discrete problem. */
static void test_cg(const void *pool)
{
    g_autoptr(Run) run = run_example("cg", "--set m=15 --set band=4 --set tolerance=1e-13", pool);
    double centre = 0;

    for (int k = 1; k < 16; k += 2) {
        for (int l = 1; l < 16; l += 2) {
            double a = G_PI * k / 32, b = G_PI * l / 32;
            centre += sin(16 * a) * sin(16 * b) / tan(a) / tan(b) / (pow(sin(a), 2) + pow(sin(b), 2)) / 65536;
        }
    }
    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.centre"), centre, 1e-13);
}

static void test_fft(const void *pool)
{
    g_autoptr(Run) run = run_example("fft", "--set n=64 --set band=16 --set wave=3,20", pool);

    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.peak.0"), 1, 1e-12);
    g_assert_cmpfloat(run_real(run, "outputs.peak.1"), ==, 3);
    g_assert_cmpfloat(run_real(run, "outputs.peak.2"), ==, 20);
}

/* The ring turns as a rigid body. */
static void test_nbody(const void *pool)
{
    g_autoptr(Run) run =
        run_example("nbody", "--set n=24 --set block=10 --set orbits=0.25 --set steps=100", pool);

    g_assert_cmpfloat(run_real(run, "outputs.wander"), <, 1e-3);
    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.first.0"), 0, 1e-3);
    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.first.1"), 1, 1e-3);
}

/* 1009 is a prime, so the values are a permutation. */
static void test_sort(const void *pool)
{
    assert_shell("seq 0 1008 | awk '{ print $1 * 577 % 1009 }' >a.csv");
    g_autoptr(Run) run = run_example("sort", "--in a=a.csv --set leaf=20 --out a=sorted.csv", pool);
    assert_shell("seq -f %.1f 0 1008 | cmp - sorted.csv");
}

/* Without drag a throw goes v² sin 2θ / g. */
static void test_sweep(const void *pool)
{
    g_autoptr(Run) run =
        run_example("sweep", "--set speeds=20,30 --set drag=0 --set margin=2 --out hits=h.npy", pool);
    g_autoptr(ThArray) hits = load("h.npy");
    int count = 0;

    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.farthest.1"), 900 / 9.81, 1e-3);
    for (int angle = 1; angle < 90; angle++) {
        if (fabs(900 * sin(angle * G_PI / 90) / 9.81 - 50) > 2)
            continue;
        g_assert_cmpfloat(at(hits, count, 0), ==, 30);
        g_assert_cmpfloat_with_epsilon(at(hits, count++, 1), angle, 1e-9);
    }
    g_assert_cmpint(count, ==, 4);
    g_assert_cmpint(hits->view.extents[0], ==, count);
}

static void test_imaging(const void *pool)
{
    g_autoptr(Run) run =
        run_example("imaging", "--set frames=4 --set n=256 --set band=50 --set prefix=e", pool);

    for (int frame = 0; frame < 4; frame++) {
        g_autofree char *row = g_strdup_printf("outputs.track.%d.0", frame);
        g_autofree char *column = g_strdup_printf("outputs.track.%d.1", frame);
        g_assert_cmpfloat_with_epsilon(run_real(run, row), 128 + 64 * sin(frame * G_PI / 2), 1.5);
        g_assert_cmpfloat_with_epsilon(run_real(run, column), 128 + 64 * cos(frame * G_PI / 2), 1.5);
    }
    assert_shell("head -c 2 e-3.pgm | grep -qx P5");
}

/* The step response of a series circuit first reaches its end when ω t = π − acos ζ. */
static void test_circuit(const void *pool)
{
    g_autoptr(Run) run =
        run_example("circuit", "--set ohms=20,70 --table t.csv=ohms,rise,bad --results out", pool);
    double damping = 10 * sqrt(1e-3), frequency = sqrt(1e9 * (1 - damping * damping));

    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.rise.0") * frequency, G_PI - acos(damping), 1e-4);
    assert_matches(run->errors, "out of interval");
    assert_shell("grep -x 70.0,nan,1 t.csv && head -c 4 out/plot.png | grep -q PNG");
}

static void test_stations(const void *pool)
{
    test_write("a b.csv", "year,celsius\n2000,1\n2001,\n2010,1.5\n");
    test_write("c.csv", "celsius,year\n3,2000\n4,2005\n5,2010\n");
    g_autoptr(Run) run = run_example("stations", "--in 'records=*.csv' --out ranking=ranking", pool);
    g_autofree char *ranking = test_read("ranking");

    assert_matches(run->output, "\"years\": \\[2, 3\\]");
    g_assert_cmpstr(ranking, ==, "+2.00 degrees a decade at c\n+0.50 degrees a decade at a b\n");
}

/* The sightings lie on the unit circle. */
/* A sine wave keeps its shape, and shrinks by the same factor in each step. */
static void test_ensemble(const void *pool)
{
    g_autoptr(Run) run = run_example("ensemble", "--set n=99 --set steps=50 --out peak=p.npy", pool);
    g_autoptr(ThArray) peak = load("p.npy");

    for (int member = 0; member < 6; member++) {
        double factor = 1 - 4 * (0.45 * (member + 1) / 6) * pow(sin(G_PI / 200), 2);
        g_assert_cmpfloat_with_epsilon(at(peak, member, 9), 100 * pow(factor, 500), 1e-9);
    }
}

/* The period is 1 over the arithmetic-geometric mean of 1 and the cosine of half the angle. */
static void test_pendulum(const void *pool)
{
    g_autoptr(Run) run = run_example("pendulum", "--set points=1000", pool);

    for (int i = 0; i < 17; i++) {
        g_autofree char *member = g_strdup_printf("outputs.period.%d", i);
        double arithmetic = 1, geometric = cos(G_PI * (i + 1) / 36);
        for (int round = 0; round < 8; round++) {
            double product = arithmetic * geometric;
            arithmetic = (arithmetic + geometric) / 2;
            geometric = sqrt(product);
        }
        g_assert_cmpfloat_with_epsilon(run_real(run, member), 1 / arithmetic, 1e-10);
    }
}

static void test_orbit(const void *pool)
{
    g_autoptr(Run) run = run_example("orbit", "", pool);

    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.velocity.0"), 0, 1e-4);
    g_assert_cmpfloat_with_epsilon(run_real(run, "outputs.velocity.1"), 1, 1e-4);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GTestDataFunc test;
    } examples[] = {{"first", test_first},
                    {"mandelbrot", test_mandelbrot},
                    {"heat", test_heat},
                    {"pipeline", test_pipeline},
                    {"amdahl", test_amdahl},
                    {"cholesky", test_cholesky},
                    {"cg", test_cg},
                    {"fft", test_fft},
                    {"nbody", test_nbody},
                    {"sort", test_sort},
                    {"sweep", test_sweep},
                    {"imaging", test_imaging},
                    {"circuit", test_circuit},
                    {"stations", test_stations},
                    {"orbit", test_orbit},
                    {"ensemble", test_ensemble},
                    {"pendulum", test_pendulum}};

    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        for (int pool = TEST_IS_BRIEF ? 2 : 0; test_pools[pool]; pool++) {
            g_autofree char *path = g_strdup_printf("/%s/pool-%d", examples[i].name, pool);
            test_add_data(path, test_pools[pool], examples[i].test);
        }
    }
    test_add("/cholesky/large", test_large_cholesky);
    return g_test_run();
}
