/* Python routines, importing them, and the package that runs programs from Python. */
#include "support.h"

static void write_module(const char *code, const char *declarations, const char *graph)
{
    g_autofree char *all = g_strconcat("<source file='m.py'/>", declarations, NULL);

    test_write("m.py", code);
    test_write_program(all, graph);
}

static void test_arguments(void)
{
    write_module(
        "import signal, helper\nfrom pathlib import Path\n"
        "def f(z, flag, s, n, names, a, page, o):\n"
        "    assert (z, flag, s, o) == (2j, True, 'é', None) and type(flag) is bool and not "
        "a.flags.writeable\n"
        "    names[1][0] += helper.MARK + (Path(__file__).parent / 'word').read_text()\n"
        "    page.write_text(page.name)\n    return 7, n + 1, a.T * 2, {'k': s}\n"
        "def g(o, page):\n    return o['k'] + page.read_text()\n",
        "<source file='helper.py'/><attach file='word'/><arg name='z' type='complex64' default='2j'/>"
        "<arg name='a' type='int8' shape='1, 2' default='[[1, 2]]'/><arg name='n' type='uint8' "
        "intent='inout' default='4'/>"
        "<arg name='names' type='string' shape='2, 1' intent='inout' default='[[\"a\"], [\"b\"]]'/>"
        "<arg name='b' type='float32' shape='*, 1' intent='out'/><arg name='r' type='float64' intent='out'/>"
        "<arg name='t' type='string' intent='out'/>"
        "<routine name='f' language='python' returns='int16'><arg name='z' type='complex64'/><arg "
        "name='flag' type='logical'/>"
        "<arg name='s' type='string'/><arg name='n' type='uint8' intent='inout'/>"
        "<arg name='names' type='string' shape='*, *' intent='inout'/><arg name='a' type='int8' shape='*, "
        "*'/>"
        "<arg name='b' type='float32' shape='*, *' intent='out'/><arg name='page' type='file' intent='out' "
        "suffix='.txt'/>"
        "<arg name='o' type='object' intent='inout'/></routine>"
        "<routine name='g' language='python' returns='string'><arg name='o' type='object'/><arg name='page' "
        "type='file'/></routine>",
        "<variable name='page' type='file'/><variable name='o' type='object'/>"
        "<node id='a' call=\"r = f(z, 5, 'é', n, names, a, b, page, o)\"/><node id='b' call='t = g(o, "
        "page)'/><arc from='a' to='b'/>");
    test_write("helper.py", "MARK = '!'\n");
    test_write("word", "?");
    assert_program("", 0,
                   "n = 5\nnames = [[\"a\"], [\"b!?\"]]\nb = [[2.0], [4.0]]\nr = 7.0\nt = épage.txt\n");
}

static void test_bad_returns(void)
{
    static const char *const cases[][2] = {
        {"1.5, [1, 2]", "its result is int32, but it gave 1.5"},
        {"2**40, [1, 2]", "it gave 1099511627776, which does not fit"},
        {"None", "it must return a tuple of its result, arg 'v', but it gave None"},
        {"1, [[1, 2]]",
         "arg 'v' is uint8 with shape \\(2\\), but it gave \\[\\[1, 2\\]\\], which has shape \\(1, 2\\)"},
        {"1, [1.0, 2.0]", "which is of float64"},
        {"1, [1, -1]", "which it cannot hold exactly"},
        {"1, ['1', '2']", "but it gave \\['1', '2'\\]"},
        {"1, __import__('numpy').ma.array([1, 2], mask=[0, 1])", "some are masked"},
        {"__import__('numpy').ma.masked, [1, 2]", "which has no value"},
        {"__import__('os')._exit(4)", "called exit or STOP, with status 4"},
        {"__import__('sys').exit(4)", "SystemExit: 4"},
        {"__import__('ctypes').string_at(0)", "(?s)line 2 in f.*killed by SIGSEGV"},
        {"__import__('time').sleep(100)", "(?s)line 2 in f.*ran past its time limit"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *code = g_strdup_printf("def f():\n    return %s\n", cases[i][0]);
        g_autofree char *routine =
            g_strdup_printf("<routine name='f' language='python' returns='int32' time-limit='%d'>"
                            "<arg name='v' type='uint8' shape='2' intent='out'/></routine>",
                            strstr(code, "sleep") ? 1 : 60);
        write_module(code, routine, "<variable name='v' type='uint8' shape='2'/><node id='a' call='f(v)'/>");
        g_autoptr(Run) run = run_thence("run p.thence --serial");
        assert_status(run, 1, cases[i][1]);
    }
}

/* The array is the store's own memory, which the next call works on in place. */
static void test_kept_arrays(void)
{
    write_module("kept = []\ndef bump(a):\n"
                 "    assert not a.flags.owndata and 'thence-store' in open('/proc/self/maps').read()\n"
                 "    for count, view in enumerate(kept):\n        assert view[0] == count + 1\n        "
                 "view[1] = -100\n"
                 "    a += 1\n    kept.append(a[:2])\n",
                 "<arg name='x' type='float64' intent='out'/>"
                 "<routine name='bump' language='python'><arg name='a' type='float64' shape='*' "
                 "intent='inout'/></routine>",
                 "<variable name='a' type='float64' shape='100000' init='0'/><loop id='l' range='0:4'><node "
                 "id='a' call='bump(a)'/></loop>"
                 "<node id='b' call='x = sum(a)'/><arc from='l' to='b'/>");
    assert_shell("[ \"$($THENCE run p.thence --serial)\" = 'x = 400000.0' ]");
}

static void test_large_results(void)
{
    write_module(
        "import numpy\ndef f(n):\n    return numpy.arange(n), [str(i) for i in range(n)]\n"
        "def join(a, b):\n    return a + b\ndef one(i):\n    return [i]\ndef show(o):\n    return str(o)\n",
        "<arg name='x' type='int64' intent='out'/><arg name='s' type='string' intent='out'/>"
        "<routine name='f' language='python'><arg name='n' type='int32'/><arg name='a' type='int64' "
        "shape='*' intent='out'/>"
        "<arg name='t' type='string' shape='*' intent='out'/></routine>"
        "<routine name='join' language='python' returns='object' pure='true'><arg name='a' "
        "type='object'/><arg name='b' type='object'/></routine>"
        "<routine name='one' language='python' returns='object'><arg name='i' type='string'/></routine>"
        "<routine name='show' language='python' returns='string'><arg name='o' type='object'/></routine>",
        "<variable name='a' type='int64' shape='*'/><variable name='t' type='string' shape='*'/><variable "
        "name='o' type='object'/>"
        "<node id='a' call='f(100000, a, t)'/><node id='b' call='x = sum(a)'/><fan id='e' index='i' "
        "range='99997:100000'>"
        "<reduce name='part' into='o' by='join'/><node id='c' call='part = one(t[i])'/></fan><node id='d' "
        "call='s = show(o)'/>"
        "<arc from='a' to='b'/><arc from='a' to='e'/><arc from='e' to='d'/>");
    assert_program("", 0, "x = 4999950000\ns = ['99997', '99998', '99999']\n");
}

/* The setup is made again in the interpreter that replaces one that died. */
static void test_setup(void)
{
    write_module(
        "import os\ndef load(f):\n    global base\n    base = int(f.read_text())\n"
        "def f(i):\n    return base + i if i != 1 else os.abort()\n",
        "<arg name='table' type='file' default='table'/><arg name='y' type='int32' shape='4' intent='out'/>"
        "<routine name='load' language='python'><arg name='f' type='file'/></routine><setup "
        "call='load(table)'/>"
        "<routine name='f' language='python' returns='int32'><arg name='i' type='int32'/></routine>",
        "<variable name='bad' type='int32' shape='4'/>"
        "<fan id='e' index='i' range='0:4'><node id='a' call='y[i] = f(i)' failed='bad[i]'/></fan>");
    test_write("table", "10");
    assert_program("", 0, "y = [10, 0, 12, 13]\n");
}

static void test_environments(void)
{
    write_module("import only_here\ndef f():\n    return only_here.X\n",
                 "<arg name='y' type='int32' shape='6' intent='out'/><routine name='f' language='python' "
                 "returns='int32'/>",
                 "<fan id='e' index='i' range='0:6'><node id='a' call='y[i] = f()'/></fan>");
    assert_program("", 2, "(?s)cannot import only_here.*no host has the Python that routine 'f' needs");
    assert_shell(
        "python3 -m venv --without-pip venv && echo 'X = 3' >$(echo venv/lib/*/site-packages)/only_here.py &&"
        "(. venv/bin/activate && $THENCE run p.thence | grep '3, 3') && PYTHON=$PWD/venv/bin/python $THENCE "
        "run p.thence &&"
        "echo \"<pool version='1'><host name='a' virtual='true'/><host name='b' virtual='true' "
        "python='$PWD/venv/bin/python'/>"
        "<host name='c' virtual='true' python='/nowhere'/></pool>\" >p.pool");
    g_autoptr(Run) run = run_thence("run p.thence --pool p.pool --json");
    assert_status(run, 0, "(?s)on host 'a', .* cannot import only_here.*on host 'c', it has no Python");
    g_assert_cmpint(run_integer(run, "hosts.1.calls"), ==, 6);
    g_autoptr(Run) check = run_thence("pool check --pool p.pool --program p.thence --json");
    assert_matches(check->output, "\"no-module\".*\"no-python\"");
}

static void test_replay(void)
{
    write_module("def f(a, n):\n    secret = a[1] * n\n    raise ValueError\n",
                 "<arg name='a' type='int32' shape='2' default='4,6'/>"
                 "<routine name='f' language='python'><arg name='a' type='int32' shape='2'/><arg name='n' "
                 "type='int32'/></routine>",
                 "<node id='a' call='f(a, 7)'/>");
    assert_shell(
        "! $THENCE run p.thence --save-call saved; echo 'p secret' | $THENCE replay saved | grep '(Pdb) 42'");
}

static void test_import(void)
{
    test_write(
        "m.py",
        "import numpy as np\nfrom numpy.typing import NDArray\nfrom pathlib import Path\nopen('ran', 'w')\n"
        "def fit(x: NDArray[np.float32], k: 'int', names: list[str]) -> tuple[float, np.ndarray]:\n    x[0, "
        "0] = 1\n"
        "def plot(data: Path, page: Path, model: dict | None) -> None:\n    page.write_text('')\n"
        "def plain(a, n=3):\n    return a\ndef _hidden(): pass\ndef fussy(*, key): pass\n");
    g_autoptr(Run) run = run_thence("import m.py");
    assert_status(run, 0, "'fussy' is left out");
    assert_matches(
        run->output,
        "(?s)name=\"fit\" language=\"python\" returns=\"float64\">\\s*"
        "<arg name=\"x\" type=\"float32\" shape=\"\\*, \\*\" intent=\"inout\" guessed=\"shape intent\"/>\\s*"
        "<arg name=\"k\" type=\"int64\"/>\\s*<arg name=\"names\" type=\"string\" shape=\"\\*\"/>\\s*"
        "<arg name=\"result\" type=\"float64\" shape=\"\\*\" intent=\"out\" guessed=\"type shape\"/>.*"
        "<arg name=\"data\" type=\"file\"/>\\s*<arg name=\"page\" type=\"file\" intent=\"out\" "
        "guessed=\"intent\"/>\\s*"
        "<arg name=\"model\" type=\"object\"/>.*<arg name=\"n\" type=\"int64\" guessed=\"type shape\"/>");
    test_write("p.thence", run->output);
    assert_shell("$THENCE check p.thence && [ ! -e ran ] && ! grep hidden p.thence");
}

static void test_package(void)
{
    write_module("def f(a, tags, o, page):\n    assert a.sum() > 0, 'too small'\n    a *= o['by']\n    "
                 "page.write_text(tags[1])\n"
                 "    return 1j, [tags]\n",
                 "<arg name='n' type='int32'/><arg name='a' type='float64' shape='n' intent='inout'/>"
                 "<arg name='tags' type='string' shape='2'/><arg name='o' type='object' intent='inout'/>"
                 "<arg name='page' type='file' intent='out'/><arg name='z' type='complex128' intent='out'/>"
                 "<routine name='f' language='python' returns='complex128'><arg name='a' type='float64' "
                 "shape='*' intent='inout'/>"
                 "<arg name='tags' type='string' shape='*'/><arg name='o' type='object' intent='inout'/>"
                 "<arg name='page' type='file' intent='out'/></routine>",
                 "<node id='a' call='z = f(a, tags, o, page)'/>");
    test_write(
        "use.py",
        "import thence, numpy\ninputs = {'a': numpy.arange(3), 'tags': ['a', 'b,\\n'], 'o': {'by': 2}}\n"
        "r = thence.run('p.thence', inputs, hosts=2, keep_going=True)\n"
        "assert r['a'].tolist() == [0, 2, 4] and r['z'] == 1j and r['o'] == [['a', 'b,\\n']], dict(r)\n"
        "assert r['page'].read_text() == 'b,\\n' and len(r.report['hosts']) == 2\n"
        "try:\n    thence.run('p.thence', {**inputs, 'a': [0]}, serial=True)\n"
        "except thence.Error as error:\n    print(error.status, 'too small' in str(error))\n"
        "for wrong in {'tags': ['a', None]}, {'a': [1, None]}, {'a': [[1], [2, 3]]}, {'a': [1j]}:\n"
        "    try:\n        thence.run('p.thence', {**inputs, **wrong})\n        print('accepted')\n"
        "    except thence.Error as error:\n        assert f\"'{min(wrong)}'\" in str(error) and '.npy' not "
        "in str(error), error\n"
        "assert thence.load('p.thence').args['z']['type'] == 'complex128'\n");
    assert_shell("mkdir repository && cp -r " SOURCE_DIR "/pyproject.toml " SOURCE_DIR
                 "/python repository && cd repository &&"
                 "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm "
                 "all && cd .. &&"
                 "python3 -m pip install -q --no-index --no-deps --no-build-isolation --target site "
                 "git+file://$PWD/repository &&"
                 "[ -e site/thence/py.typed ] && [ \"$(PYTHONPATH=site python3 use.py)\" = '1 True' ]");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add("/python/arguments", test_arguments);
    test_add("/python/bad-returns", test_bad_returns);
    test_add("/python/kept-arrays", test_kept_arrays);
    test_add("/python/large-results", test_large_results);
    test_add("/python/setup", test_setup);
    test_add("/python/environments", test_environments);
    test_add("/python/replay", test_replay);
    test_add("/python/import", test_import);
    test_add("/python/package", test_package);
    return g_test_run();
}
