#include "arrays/formats.h"
#include "base/value.h"
#include "support.h"

typedef struct {
    const char *name, *text;
    const char *error; /* NULL if it must read as the clean table does. */
    const char *warning;
} Table;

static const Table tables[] = {
    {"clean", "1.5,2\n-0.003,4\n"},
    {"windows", "\xef\xbb\xbf"
                "1.5,2\r\n-0.003,4"},
    {"old-mac", "1.5,2\r-0.003,4\r"},
    {"heading", "Run 5 of the day\n# a comment\nx,y (m)\n1.5,2\n\n-0.003,4\n\n"},
    {"row-of-separators", "1.5,2\n,\n-0.003,4\n", NULL, ":2: warning: this row is empty"},
    {"unknown-mark-first", "miss,miss\n1.5,2\n-0.003,4\n", NULL, ":1: warning: .*may be a row"},
    {"unknown-marks-under-a-heading", "x,y\nlost,gone\n1.5,2\n-0.003,4\n", NULL,
     ":2: warning: .*may be a row"},
    {"from-r", "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" -0.003 4\n", ":1: .*labels"},
    {"from-r-with-commas", "\"\",\"x\",\"y\"\n\"1\",1.5,2\n", ":1: .*labels"},
    {"from-pandas-with-its-index", ",0,1\n0,1.5,2\n1,-0.003,4\n", ":1: .*labels"},
    {"named-rows", "Alabama,1\nAlaska,2\n", ":1: [^#]*labels[^#]*$"},
    {"quotes", "\"a, b\",\"c\"\n\"1.5\", \"2\"\n\"-0.003\",4\n"},
    {"semicolons", "sep=;\nx;y\n1,5;2;\n-0,003;4;\n"},
    {"quoted-commas", "\"1,5\",2\n\"-0,003\",4\n"},
    {"tabs", "x\ty\n1.5\t2\n-0.003\t4\n"},
    {"fortran", "  RESULTS\n   1.5D+00    2.\n  -3.0D-03   .4E1\n"},
    {"banners", "##########\n *** RUN 5 ***\n ------\n  N = 2\n1.5 2\n##########\n-0.003 4\n"},
    {"units", "2024-01-05 12:00\nNa,K\n-,(1/s)\n1.5,2\n-0.003,4\n", NULL, ":3: warning: .*may be a row"},
    {"latin-1-heading", "\xb5m;\xb0\n1,5;2\n-0,003;4\n"},
    {"trailing-comments", "% MATLAB\n1.5, 2 # first, or not\n-0.003, 4\t! second\n"},
    {"aligned-decimal-commas", "   x   y\n   1,500   2,000\n  -0,003   4,000\n"},
    {"semicolons-and-points", "1.500;2\n-0.003;4\n"},
    {"points-for-thousands", "950;2\n1.500;4\n", ":2: .*thousands"},
    {"minus-sign", "1,5;2\n\u22120,003;4\n"},
    {"all-quoted", "\"x\",\"y\",\"\"\n\"1.5\",\"2\",\"\"\n\"-0.003\",\"4\",\"\"\n\"\",\"\",\"\"\n", NULL,
     ":4: warning: this row is empty"},
    {"percentages", "1 %,2 %\n3 %,4 %\n", ":1: .*'1 %' is not a number"},
    {"stray-quote", "1,2\n3,4\"5\"\n", ":2: .*is not a number"},
    {"two-separators", "1 2\n3,4\n", ":1: .*'1 2'"},
    {"title-as-wide-as-a-row", "Run 5\n1 2\n", ":1: .*'Run' is not a number; .*start it with #"},
    {"currency-first", "x\n$5\n3\n", ":2: .*'\\$5' is not a number"},
    {"wide-digits-first", "x\n\uff11\n3\n", ":2: .*is not a number"},
    {"annotated-first", "x\nabout 1.5\n3\n", ":2: .*'about' is not a number"},
    {"missing-in-one-column", "x\n1\n\"\"\n3\n", ":3: .*the cell is empty"},
    {"missing-under-heading", "x\n\"\"\n3\n", ":2: .*the cell is empty"},
    {"translated-error", "1\n#WERT!\n#N/D\n", ":2: .*#WERT!"},
    {"empty-column", "x,y,z\n1,2,\n3,4,\n", ":2: .*column 3 has a heading"},
    {"grouped-digits", "1;2\n3;1.234,5\n", ":2: .*without separators of thousands"},
    {"ragged", "1,2\n3\n4,5\n", ":2: .*differ in length"},
    {"short-last-row", "1,2\n3,4\n5\n", ":3: .*differ in length"},
    {"empty-cell", "1,2\n,4\n", ":2: .*column 1: the cell is empty"},
    {"slip", "1,2\n3,4O\n", ":2: .*column 2: '4O' is not a number"},
    {"slip-in-first-row", "l,2\n3,4\n", ":1: .*'l' is not a number"},
    {"missing-first-row", "NA,NA\n3,4\n", ":1: .*'NA'"},
    {"spreadsheet-error", "1\n#DIV/0!\n3\n", ":2: .*#DIV/0!"},
    {"fortran-overflow", "*****\n3\n", ":1: .*not a number"},
    {"row-labels", ",x,y\n0,1,2\n1,3,4\n", ":1: .*labels"},
    {"thousands", "1,500\t2\n3\t4\n", ":1: .*thousands"},
    {"both-marks", "1.500;2\n3,5;4\n", ":2: .*thousands"},
};

static void test_table(const void *data)
{
    const Table *table = data;
    const double clean[] = {1.5, 2, -0.003, 4};
    g_autoptr(GError) error = NULL;

    test_write("t.csv", table->text);
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(ThArray) array = th_csv_format.read("t.csv", TH_FLOAT64, 2, warnings, &error);
    if (table->error) {
        g_assert_null(array);
        assert_matches(error->message, table->error);
        return;
    }
    g_assert_no_error(error);
    assert_matches(warnings->str, table->warning ? table->warning : "^$");
    g_assert_cmpint(array->view.extents[0], ==, 2);
    g_assert_cmpmem(array->data, th_view_count(&array->view) * (int64_t)sizeof(double), clean, sizeof clean);
}

/* These are read as they stand, but may not be meant so. */
static void test_doubtful_data(void)
{
    static const char *const cases[][2] = {
        {"0,1,2\n5,6,7\n", ":1: warning: .*heading of numbers"},
        {"1990,2000\n1.5,2.5\n", ":1: warning: .*heading of numbers"},
        {"x y\n1 5 6\n2 7 8\n", ":1: warning: .*labels"},
        {"x,y,z\n0,1,2\n5,6,7\n", "^$"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) warnings = g_string_new(NULL);
        test_write("t.csv", cases[i][0]);
        g_autoptr(ThArray) array = th_csv_format.read("t.csv", TH_FLOAT64, 2, warnings, NULL);
        g_assert_cmpint(array->view.extents[0], ==, 2);
        assert_matches(warnings->str, cases[i][1]);
    }
}

static void assert_vector(const char *text, ThType type, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) values = g_string_new(NULL);

    test_write("t.csv", text);
    g_autoptr(ThArray) array = th_csv_format.read("t.csv", type, 1, NULL, &error);
    for (int64_t i = 0; array && i < th_view_count(&array->view); i++)
        th_append_value(g_string_append_c(values, ' '),
                        th_value_load(type, array->data + (size_t)i * th_type_size(type)));
    assert_matches(array ? values->str : error->message, expected);
}

static void test_vectors(void)
{
    assert_vector("sep=;\nx\n1,5\n2\n", TH_FLOAT64, "^ 1.5 2.0$");
    assert_vector("x\n1\n2,5\n3\n", TH_FLOAT64, ":3: .*decimal comma.*sep=;");
    assert_vector("1,5\n", TH_FLOAT64, "^ 1.0 5.0$");
    assert_vector(" N = 3\n 1 2 3\n", TH_INT8, "^ 1 2 3$");
    assert_vector("Title\n\"\"\nx\n7\n", TH_INT8, "^ 7$");
    assert_vector("Sensor 1\n7\n", TH_INT8, "^ 7$");
    assert_vector("1.5-100j\n", TH_COMPLEX128, "^ \\(1.5-100.0j\\)$");
}

static void test_from_fortran(void)
{
    test_write("w.f90", "use, intrinsic :: ieee_arithmetic\n"
                        "print *, 'Values'\n"
                        "print *, (1.5, -2.0), (0.25d0, 1d-300)\n"
                        "print '(E12.3, D12.3)', 1d-200, -5d0\n"
                        "print *, ieee_value(0., ieee_quiet_nan), ieee_value(0., ieee_negative_inf)\n"
                        "end\n");
    g_autoptr(Run) run = run_shell("gfortran w.f90 && ./a.out");

    assert_status(run, 0, NULL);
    assert_vector(run->output, TH_COMPLEX128,
                  "^\\Q (1.5-2.0j) (0.25+1e-300j) (1e-200+0.0j) (-5.0+0.0j) (nan+0.0j) (-inf+0.0j)\\E$");
}

/* Any bits but those of a NaN must come back, in each format. */
static void test_round_trips(void)
{
    const ThArrayFormat *formats[] = {&th_npy_format, &th_csv_format};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < TH_STRING * 2 * 3; round++) {
        ThType type = (ThType)(round % TH_STRING);
        const ThArrayFormat *format = formats[round / TH_STRING % 2];
        int rank = round / TH_STRING / 2;
        g_autoptr(ThArray) array = th_array_new(type, rank, (int64_t[]){50, 7}, false, NULL);
        int64_t bytes = th_array_bytes(type, rank, array->view.extents);
        for (int64_t i = 0; i < bytes; i++)
            array->data[i] = (char)(g_rand_int(random) & (th_type_is_integer(type) ? 0xff : 0xbf));

        FILE *file = fopen("a", "wb");
        format->write(file, array);
        fclose(file);
        g_autoptr(GError) error = NULL;
        g_autoptr(ThArray) again = format->read("a", type, rank, NULL, &error);
        g_assert_no_error(error);
        g_assert_cmpint(again->view.rank, ==, rank);
        g_assert_cmpmem(again->data, th_array_bytes(type, rank, again->view.extents), array->data, bytes);
    }
}

static void python(const char *code)
{
    g_autofree char *quoted = g_shell_quote(code);
    g_autofree char *command = g_strconcat("/usr/bin/python3 -c ", quoted, NULL);
    g_autoptr(Run) run = run_shell(command);

    assert_status(run, 0, NULL);
}

static void test_with_numpy(void)
{
    static const char *const files[] = {"1.npy", "2.npy", "3.npy"};

    python("import numpy as np\n"
           "a = np.arange(24).reshape(2, 3, 4) - 5\n"
           "for version, b in enumerate([a.astype('<i2'), np.asfortranarray(a.astype('>f4')), "
           "a.astype('>c16')], 1):\n"
           "    np.lib.format.write_array(open(f'{version}.npy', 'wb'), b, (version, 0))\n");
    test_write_program("<arg name='n' type='int8'/><arg name='a' type='complex64' shape='2, n, n + 1'/>"
                       "<arg name='b' type='complex64' shape='2, n, n + 1' intent='out'/>"
                       "<arg name='c' type='complex64' shape='2, n' intent='out'/>",
                       "<node id='all' call='b = a'/><node id='some' call='c = a[:, :, 1]'/>");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Run) run = run_thence("run p.thence --in a=%s --out b=b.npy --out c=c.csv", files[i]);
        assert_status(run, 0, NULL);
        python("import numpy as np\n"
               "a, b = np.arange(24).reshape(2, 3, 4) - 5, np.load('b.npy')\n"
               "assert b.dtype == 'c8' and np.array_equal(a, b)\n"
               "assert np.array_equal(a[:, :, 1], np.loadtxt('c.csv', complex, delimiter=','))\n");
    }
}

static void test_npy_refusals(void)
{
    static const char *const cases[][2] = {
        {"real.npy", "1.0 is a real"},  {"large.npy", "300 does not fit in int8"},
        {"half.npy", "'<f2'"},          {"objects.npy", "'\\|O'"},
        {"records.npy", "records"},     {"cut.npy", "cut short"},
        {"vast.npy", "cut short"},      {"text.npy", "not a .npy file"},
        {"absent.npy", "No such file"},
    };

    python("import numpy as np\n"
           "for name, a in dict(real=[1.0], large=[1, 300], half=np.ones(1, 'f2'), objects=[None],\n"
           "                    records=np.ones(1, [('x', 'i1')])).items():\n"
           "    np.save(name, a)\n"
           "open('cut.npy', 'wb').write(open('large.npy', 'rb').read()[:-1])\n"
           "np.lib.format.write_array_header_1_0(open('vast.npy', 'wb'),\n"
           "                                     dict(descr='|i1', fortran_order=False, shape=(2**40, "
           "2**40)))\n");
    test_write("text.npy", "1,2,3,4,5,6,7,8\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(th_npy_format.read(cases[i][0], TH_INT8, 1, NULL, &error));
        g_assert_true(g_str_has_prefix(error->message, cases[i][0]));
        assert_matches(error->message, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *path = g_strconcat("/csv/", tables[i].name, NULL);
        test_add_data(path, &tables[i], test_table);
    }
    test_add("/csv/doubtful-data", test_doubtful_data);
    test_add("/csv/vectors", test_vectors);
    test_add("/csv/from-fortran", test_from_fortran);
    test_add("/arrays/round-trips", test_round_trips);
    test_add("/arrays/with-numpy", test_with_numpy);
    test_add("/npy/refusals", test_npy_refusals);
    return g_test_run();
}
