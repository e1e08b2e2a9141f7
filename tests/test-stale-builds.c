/* Whatever the compiler or the linker read, or looked for and missed, belongs to the build. */
#include "support.h"

#define C_SOURCE "<source file='s.c'/><routine name='f' returns='int32'/>"
#define FORTRAN_SOURCE "<source file='s.f90'/><routine name='f' language='fortran' returns='int32'/>"
#define FROM_LIBRARY "<routine name='f' returns='int32'/>"

/* Each script below has these. */
#define SHELL_FUNCTIONS                                                                                      \
    "object() { echo \"int f(void) { return $1; }\" | gcc -fPIC -c -x c - -o f.o; }\n"                       \
    "archive() { object $1; rm -f $2; ar rc$3 $2 f.o; }\n"                                                   \
    "shared() { object $1; gcc -shared f.o -o $2; }\n"                                                       \
    "module() { echo \"module m; integer, parameter :: k = $1; end\" >m.f90; gfortran -c m.f90 -J$2; }\n"    \
    "header() { echo \"#define K $1\" >$2; }\n"                                                              \
    "reader() { printf '#include %s\\nint f(void) { return K; }' \"$1\" >s.c; }\n"                           \
    "user() { printf 'integer function f()\\n%s\\nf = k\\nend\\n' \"$1\" >s.f90; }\n"                        \
    "export LIBRARY_PATH=$PWD/early:$PWD/late LD_LIBRARY_PATH=$PWD/early:$PWD/late PKG_CONFIG_PATH=$PWD\n"   \
    "mkdir -p early late\n"

typedef struct {
    const char *name, *declarations;
    const char *set_up, *change; /* After the first the program gives 1, and after the second 2. */
} Change;

#define INCLUDES "<include directory='early'/><include directory='late'/>"

static const Change changes[] = {
    {"static-library", FROM_LIBRARY "<library name='f'/>", "archive 1 late/libf.a", "archive 2 late/libf.a"},
    {"library-with-its-old-date", FROM_LIBRARY "<library name='f'/>",
     "archive 1 late/libf.a; touch -d 2020-01-01 late/libf.a",
     "archive 2 late/libf.a; touch -d 2020-01-01 late/libf.a"},
    {"member-of-a-thin-archive", FROM_LIBRARY "<library name='f'/>", "archive 1 late/libf.a T", "object 2"},
    {"earlier-library", FROM_LIBRARY "<library name='f'/>", "archive 1 late/libf.a",
     "archive 2 early/libf.a"},
    {"shared-library-beside-a-static-one", FROM_LIBRARY "<library name='f'/>", "archive 1 late/libf.a",
     "shared 2 late/libf.so"},
    {"link-to-a-library", FROM_LIBRARY "<library name='f'/>",
     "archive 1 one.a; archive 2 two.a; ln -s ../one.a late/libf.a", "ln -sf ../two.a late/libf.a"},
    {"package-file", C_SOURCE "<library name='k'/>",
     "reader '<stdio.h>'; printf 'Name: k\\nDescription: k\\nVersion: 1\\nCflags: -DK=1\\n' >k.pc",
     "sed -i s/K=1/K=2/ k.pc"},
    {"prebuilt-module", FORTRAN_SOURCE INCLUDES, "user 'use m'; module 1 late", "module 2 late"},
    {"earlier-module", FORTRAN_SOURCE INCLUDES, "user 'use m'; module 1 late", "module 2 early"},
    {"earlier-fortran-include", FORTRAN_SOURCE INCLUDES,
     "user \"include 'k.inc'\"; echo 'parameter (k = 1)' >late/k.inc",
     "echo 'parameter (k = 2)' >early/k.inc"},
    {"earlier-header", C_SOURCE INCLUDES, "reader '<k.h>'; header 1 late/k.h", "header 2 early/k.h"},
    {"header-beside-the-source", C_SOURCE INCLUDES, "reader '\"k.h\"'; header 1 late/k.h", "header 2 k.h"},
    {"header-in-a-new-directory", C_SOURCE INCLUDES,
     "reader '<sub/k.h>'; mkdir late/sub; header 1 late/sub/k.h", "mkdir early/sub; header 2 early/sub/k.h"},
    {"header-that-hides-the-system's", C_SOURCE INCLUDES,
     "printf '#include <stdlib.h>\\nint f(void) { return EXIT_FAILURE; }' >s.c",
     "echo '#define EXIT_FAILURE 2' >early/stdlib.h"},
    {"header-that-was-asked-after", C_SOURCE,
     "reader '\"k.h\"'; printf '#if __has_include(\"local.h\")\\n#define K 2\\n#else\\n#define K 1\\n#endif' "
     ">k.h",
     "touch local.h"},
    {"header-that-is-gone", C_SOURCE INCLUDES, "reader '<k.h>'; header 1 early/k.h; header 2 late/k.h",
     "rm early/k.h"},
    {"link-to-a-directory", C_SOURCE "<include directory='now'/>",
     "reader '<k.h>'; header 1 early/k.h; header 2 late/k.h; ln -s early now", "ln -sfn late now"},
    {"search-path-in-the-environment", C_SOURCE,
     "reader '<k.h>'; header 1 early/k.h; header 2 late/k.h; export CPATH=$PWD/early", "CPATH=$PWD/late"},
    {"file-of-flags", C_SOURCE, "reader '<stdio.h>'; echo -DK=1 >flags; export CFLAGS=@flags",
     "echo -DK=2 >flags"},
    {"compiler", C_SOURCE,
     "reader '<stdio.h>'; printf '#!/bin/sh\\nexec gcc -DK=1 \"$@\"' >cc; chmod +x cc; export CC=$PWD/cc",
     "sed -i s/K=1/K=2/ cc"},
};

/* The second run shows that a build is kept while nothing changes. */
static void test_change(const void *data)
{
    const Change *change = data;
    g_autofree char *declarations =
        g_strconcat(change->declarations, "<arg name='x' type='int32' intent='out'/>", NULL);
    g_autofree char *script =
        g_strdup_printf("set -e\n%s%s\n"
                        "run() { \"$THENCE\" run p.thence --serial; }\n"
                        "built() { find \"$XDG_CACHE_HOME\" -name '*.so' -printf '%%i %%C@\\n' | grep .; }\n"
                        "run; first=$(built); run; test \"$first\" = \"$(built)\"\n%s\nrun",
                        SHELL_FUNCTIONS, change->set_up, change->change);

    test_write_program(declarations, "<node id='a' call='x = f()'/>");
    g_autoptr(Run) run = run_shell(script);
    assert_status(run, 0, "^$");
    g_assert_cmpstr(run->output, ==, "x = 1\nx = 1\nx = 2\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autofree char *path = g_strconcat("/stale/", changes[i].name, NULL);
        test_add_data(path, &changes[i], test_change);
    }
    return g_test_run();
}
