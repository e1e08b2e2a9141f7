/* Looking for installed files beside the running program, and setting the locale. */
#include "installation.h"

#include "base/error.h"

#include <glib/gi18n.h>
#include <locale.h>

char *th_find_installed(const char *name, const char *directory, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(self ? self : ".");
    g_autofree char *beside = g_build_filename(home, name, NULL);
    g_autofree char *relative = g_build_filename(directory, name, NULL);
    g_autofree char *installed = g_canonicalize_filename(relative, home);

    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside);
    if (g_file_test(installed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&installed);
    th_refuse(error, _("%s is not installed"), installed);
    return NULL;
}

char *th_read_installed(const char *name, GError **error)
{
    g_autofree char *path = th_find_installed(name, BINDIR_TO_LIBEXECDIR, error);
    char *text = NULL;

    return path && g_file_get_contents(path, &text, NULL, error) ? text : NULL;
}

void th_use_locale(void)
{
    g_autofree char *built = th_find_installed("po", ".", NULL);
    g_autofree char *installed = th_find_installed("locale", BINDIR_TO_SHAREDIR, NULL);

    setlocale(LC_ALL, "");
    bindtextdomain(GETTEXT_PACKAGE, built ? built : installed);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
}
