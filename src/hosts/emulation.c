/* A virtual host of another architecture: Debian's own PVM for it, in a sysroot, under qemu-user, with cross
 * compilers. The script thence-emulate sets these up. */
#include "hosts/target.h"
#include "model/architecture.h"

#include <glib/gi18n.h>

char *th_sysroots_directory(void)
{
    return g_build_filename(g_get_user_data_dir(), "thence", "sysroots", NULL);
}

void th_target_emulate(ThTarget *target)
{
    const char *architecture = th_architecture_name(target->host->settings[TH_SETTING_ARCH]);
    g_autofree char *sysroots = th_sysroots_directory();
    g_autofree char *sysroot = g_build_filename(sysroots, architecture, NULL);
    g_autofree char *pvmd = g_build_filename(sysroot, "usr", "bin", "pvmd", NULL);
    g_autofree char *qemu = g_strconcat("qemu-", architecture, NULL);
    g_autofree char *emulator = g_find_program_in_path(qemu);

    target->toolchain.architecture = architecture;
    target->toolchain.sysroot = th_target_keep_string(target, sysroot);
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        g_autofree char *link = g_build_filename(sysroot, target->toolchain.compilers[language], NULL);
        g_autofree char *compiler = g_file_read_link(link, NULL);
        target->toolchain.compilers[language] = th_target_keep_string(target, compiler ? compiler : "false");
    }
    target->pvmd = th_target_keep_string(target, pvmd);
    target->emulator = th_target_keep_string(target, emulator);
    if (!emulator || !g_file_test(pvmd, G_FILE_TEST_EXISTS))
        th_target_add_finding(target, TH_FINDING_FAULT, "no-emulator",
                              g_strdup_printf(_("this machine is not set up to emulate %s"), architecture),
                              g_strdup_printf(_("Run 'thence pool emulate %s'."), architecture));
}
