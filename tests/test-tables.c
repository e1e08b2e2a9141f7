/* Columns by their headings, tables, sequences, and the variables of data sets. */
#include "support.h"

#define VECTOR(type) "<arg name='n' type='int32'/><arg name='a' type='" type "' shape='n' intent='inout'/>"
#define MATRIX                                                                                               \
    "<arg name='m' type='int32'/><arg name='n' type='int32'/><arg name='a' type='float64' shape='m, n' "     \
    "intent='inout'/>"

static void assert_run(const char *options, int status, const char *expected)
{
    g_autoptr(Run) run = run_thence("run p.thence --serial %s", options);

    assert_status(run, status, status == 0 ? NULL : expected);
    if (status == 0)
        g_assert_cmpstr(run->output, ==, expected);
}

static void test_headings(void)
{
    static const char *const files[] = {
        "x,note,y\n1,a,2.5\n3,b,4\n",
        "\xef\xbb\xbfY , X\r\n2.5,1\r\n4,3\r\n\r\n",
        "Data of x and y\n\nsite;y;x\n\"a;\n\"\"b\";2,5;1\n(c #1;4;3\n",
        "# x, y and more\n# x y z\n1 2.5 NA\n# a comment\n3   4 ?\n",
        ",x,y,\n0,1,2.5,\n1,3,4,\n",
        "\"x\"\t\"y\"\t\"z\"\n1\t2.5\t\n3\t4\tq,r",
        "x,X,y\n1,9,2.5\n3,9,4\n",
    };

    test_write_program(MATRIX, "");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        test_write("t.csv", files[i]);
        assert_run("--in a=t.csv:x,y", 0, "a = [[1.0, 2.5], [3.0, 4.0]]\n");
    }
}

static void test_bad_columns(void)
{
    static const char *const cases[][2] = {
        {"x,z\n1,2\n", "t.csv:1: error: no column has the heading 'y'; this line has: x,z"},
        {"y,x,y\n1,2,3\n", "several columns have the heading 'y'"},
        {"x,y\n1,2\n3,\n", "t.csv:3: error: column 2: the cell is empty; with --missing nan"},
        {"x,y\n1,NA\n", "'NA' is not a number; with --missing nan"},
        {"x,y\n1,2\n3,4,5\n", "t.csv:3: error: this row has 3 cells, but the table has 2 columns"},
        {"n,x,y\n\"a,1,2\nb,3,4\n", "t.csv:2: error: a quote is not closed"},
        {"n,x,y\n\"a,1,2\nb,3,4\n\"c\",5,6\n", "t.csv:2: error: a quote is not closed"},
        {"x,y\n\"1,234\",2\n", "may separate thousands"},
    };

    test_write_program(MATRIX, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        test_write("t.csv", cases[i][0]);
        assert_run("--in a=t.csv:x,y", 2, cases[i][1]);
    }
}

static void test_missing(void)
{
    test_write_program(MATRIX, "");
    test_write("t.csv", "x,y\n,1\n,\nNA,#N/A\n2,\n");
    assert_run("--missing nan --in a=t.csv", 0, "a = [[nan, 1.0], [nan, nan], [nan, nan], [2.0, nan]]\n");
    assert_run("--missing nan --in a=t.csv:y", 0, "a = [[1.0], [nan], [nan], [nan]]\n");
    g_autoptr(Run) warned = run_thence("run p.thence --missing nan --in a=t.csv:y");
    assert_status(warned, 0, "t.csv:3: warning: this row is empty");
    test_write("t.csv", "x\n\n1\n\n2\n\n");
    assert_run("--missing nan --in a=t.csv:x", 0, "a = [[nan], [1.0], [nan], [2.0]]\n");
    assert_run("--missing nan --in a=t.csv", 0, "a = [[nan], [1.0], [nan], [2.0]]\n");
    test_write_program(VECTOR("int32"), "");
    assert_run("--missing nan --in a=t.csv:x", 2,
               "t.csv:2: error: column 1: the value is missing, and int32 has no NaN");
}

static void test_table(void)
{
    test_write_program(VECTOR("string") "<arg name='k' type='int64' shape='n'/><arg name='x' type='float64' "
                                        "shape='2' intent='out'/>",
                       "");
    test_write("t.csv:odd.csv", "1\n2\n");
    test_write("t.csv", "k,name\n1,\"=1+1, \"\"so\"\"\"\n2,NA\n");
    assert_run("--in a=t.csv:name --in k=t.csv:odd.csv --table out.csv=k,a,x", 0, "");
    g_autofree char *table = test_read("out.csv");
    g_assert_cmpstr(table, ==, "k,a,x\n1,\"'=1+1, \"\"so\"\"\",0.0\n2,\"NA\",0.0\n");
    assert_run("--set a=b --set k=1 --table out.csv=a,x", 2,
               "its columns must have one length, but 'a' has 1 and 'x' has 2");
    assert_run("--set a=b --set k=1 --table out.csv=a --out x=out.csv", 2,
               "something else is written to out.csv");
}

static void test_sequences(void)
{
    test_write_program(VECTOR("float64"), "");
    assert_shell("for s in 'linspace(2,60,30)' 'linspace(0.1, -7, 13)' 'linspace(1,2)' 'linspace(3,4,1)' "
                 "'arange(4)' 'arange(1,2,0.1)'"
                 " 'arange(5,1,-1.5)' 'arange(0)' 'logspace(-3,2,6)'; do $THENCE run p.thence --serial --set "
                 "\"a=$s\" --out a=a.npy &&"
                 " python3 -c \"from numpy import *; from numpy import testing; "
                 "testing.assert_array_max_ulp(load('a.npy'), $s * 1.0, "
                 "int('log' in '$s'))\" || exit; done");
    test_write_program(VECTOR("int32"), "");
    assert_run("--set 'a=logspace(0,2,3)'", 0, "a = [1, 10, 100]\n");
    assert_run("--set 'a=linspace(0,1,3)'", 2, "0.5 is a real");
    assert_run("--set 'a=arange(1,2,0)'", 2, "write it as in arange");
}

static void assert_python(const char *code)
{
    test_write("check.py", code);
    assert_shell("python3 check.py");
}

static void test_netcdf_conventions(void)
{
    test_write_program(VECTOR("float64"), "");
    assert_python(
        "import netCDF4, numpy as np, os\n"
        "cases = {'packed': ('i2', dict(scale_factor=np.float32(0.1), add_offset=np.float32(273.15)), -7),\n"
        "  'wide': ('i4', dict(scale_factor=0.001), None), 'marked': ('f4', "
        "dict(missing_value=np.float32([1, 3])), None),\n"
        "  'ranged': ('f8', dict(valid_range=[0., 2.]), None), 'unsigned': ('i1', dict(_Unsigned='true'), "
        "3),\n"
        "  'g/unwritten': ('f8', {}, None)}\n"
        "with netCDF4.Dataset('d.nc', 'w') as d:\n"
        "    d.createDimension('x', 5)\n"
        "    for name, (kind, attributes, fill) in cases.items():\n"
        "        v = d.createVariable(name, kind, 'x', fill_value=fill)\n"
        "        v[:4] = [1, 2, 3, -7]\n"
        "        v.setncatts(attributes)\n"
        "for name in cases:\n"
        "    assert os.system(f'$THENCE run p.thence --serial --in a=d.nc:{name} --out a=a.npy') == 0\n"
        "    np.testing.assert_array_equal(np.load('a.npy'), "
        "netCDF4.Dataset('d.nc')[name][:].astype(float).filled(np.nan), name)\n");
    assert_run("--in a=d.nc:temp", 2,
               "d.nc: error: it has no variable 'temp'; it has: packed, .*g/unwritten");
    test_write("broken.nc", "CDF");
    assert_run("--in a=broken.nc:x", 2, "broken.nc: error: NetCDF");
    test_write_program(VECTOR("int32"), "");
    assert_run("--in a=d.nc:unsigned", 2, "has missing values, and an integer has no NaN");
}

/* The second run gives the variables another length, and the file's own must stay. */
static void test_data_set(const void *extension)
{
    g_autofree char *runs = g_strdup_printf("f=d.%s; for a in 1,2 3,4,255; do $THENCE run p.thence --serial "
                                            "--set a=$a --set s=$a --out a=$f:g/a --out s=$f || exit; done;"
                                            "[ \"$($THENCE run p.thence --serial --in a=$f:g/a --in s=$f)\" "
                                            "= 'a = [3, 4, 255]\ns = [\"3\", \"4\", \"255\"]' ]",
                                            (const char *)extension);
    g_autofree char *check = g_strdup_printf("import h5py, netCDF4, numpy\nd = {'nc': netCDF4.Dataset, 'h5': "
                                             "h5py.File, 'npz': numpy.load}['%s']('d.%s')\n"
                                             "assert list(d['own'][:]) == [8, 9] and list(d['g/a'][:]) == "
                                             "[3, 4, 255] and d['g/a'].dtype == 'u1' and len(d['s']) == 3\n",
                                             (const char *)extension, (const char *)extension);

    test_write_program(VECTOR("uint8") "<arg name='s' type='string' shape='n' intent='inout'/>", "");
    assert_python("import h5py, netCDF4, numpy\nnumpy.savez_compressed('d.npz', own=[8, "
                  "9])\nh5py.File('d.h5', 'w')['own'] = [8, 9]\n"
                  "with netCDF4.Dataset('d.nc', 'w') as d:\n    d.createDimension('t')\n    "
                  "d.createVariable('own', 'f4', 't')[:] = [8, 9]\n");
    assert_shell(runs);
    assert_python(check);
    assert_shell("rm d.*");
    assert_shell(runs);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/tables/headings", test_headings);
    test_add("/tables/bad-columns", test_bad_columns);
    test_add("/tables/missing", test_missing);
    test_add("/tables/table", test_table);
    test_add("/tables/sequences", test_sequences);
    test_add("/data-sets/netcdf-conventions", test_netcdf_conventions);
    test_add_data("/data-sets/netcdf", "nc", test_data_set);
    test_add_data("/data-sets/hdf5", "h5", test_data_set);
    test_add_data("/data-sets/npz", "npz", test_data_set);
    return g_test_run();
}
