#include "hosts/station.h"

#include <glib/gi18n.h>
#include <sched.h>

static void free_finding(void *data)
{
    ThFinding *finding = data;

    g_free(finding->message);
    g_free(finding->remedy);
    g_free(finding);
}

/* A batch system may have given us only some of the machine's cores. */
static int count_own_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : (int)g_get_num_processors();
}

ThShell *th_station_open_ssh(const ThStation *station, GError **error)
{
    const ThPoolHost *host = station->host;
    return th_ssh_shell_new(host->name, host->settings[TH_SETTING_LOGIN], host->settings[TH_SETTING_ADDRESS],
                            error);
}

void th_station_connect(ThStation *station)
{
    const ThPoolHost *host = station->host;
    g_autoptr(GError) error = NULL;

    station->shell =
        host->kind == TH_HOST_JOINED ? th_pvm_shell_new(host->name) : th_station_open_ssh(station, &error);
    station->toolchain.shell = station->shell;
    if (error)
        th_station_find(station, TH_FINDING_FAULT, "no-ssh",
                        g_strdup_printf(_("ssh cannot be run: %s"), error->message),
                        g_strdup(_("Install the package 'openssh-client' on this machine.")));
}

ThStation *th_station_new(const ThPoolHost *host)
{
    static const ThSetting compilers[] = {TH_SETTING_CC, TH_SETTING_FC, TH_SETTING_CXX},
                           flags[] = {TH_SETTING_CFLAGS, TH_SETTING_FFLAGS, TH_SETTING_CXXFLAGS};
    ThToolchain own = th_own_toolchain();
    ThStation *station = g_new(ThStation, 1);

    *station = (ThStation){
        .host = host,
        .findings = g_ptr_array_new_with_free_func(free_finding),
        .strings = g_string_chunk_new(256),
        .toolchain = th_native_toolchain(),
    };
    if (host->kind == TH_HOST_VIRTUAL) {
        g_autofree char *directory = g_get_current_dir();
        g_autofree char *pvmd = g_find_program_in_path("pvmd");
        station->cores = count_own_cores();
        station->directory = th_station_keep(station, directory);
        station->pvmd = th_station_keep(station, pvmd);
    } else {
        station->toolchain.architecture = NULL;
        th_station_connect(station);
    }
    if (th_pool_host_is_emulated(host))
        th_station_emulate(station);
    for (int language = 0; language < TH_N_LANGUAGES; language++) {
        const char *compiler = host->settings[compilers[language]], *given = host->settings[flags[language]];
        bool is_here = host->kind == TH_HOST_VIRTUAL && !th_pool_host_is_emulated(host);
        if (compiler || is_here)
            station->toolchain.compilers[language] = compiler ? compiler : own.compilers[language];
        /* Flags may define macros, on which the hosts must agree. */
        station->toolchain.flags[language] = given ? given : own.flags[language];
    }
    return station;
}

void th_station_disconnect(ThStation *station)
{
    if (station->shell)
        station->shell->free(station->shell);
    station->shell = station->toolchain.shell = NULL;
}

void th_station_free(ThStation *station)
{
    th_station_disconnect(station);
    g_ptr_array_unref(station->findings);
    g_string_chunk_free(station->strings);
    g_free(station);
}

const char *th_station_keep(ThStation *station, const char *text)
{
    return text ? g_string_chunk_insert(station->strings, text) : NULL;
}

bool th_station_find(ThStation *station, ThFindingWeight weight, const char *kind, char *message,
                     char *remedy)
{
    /* It may quote a host, which may have said anything. */
    ThFinding finding = {weight, kind, g_strchomp(g_utf8_make_valid(message, -1)), remedy};

    g_free(message);
    g_ptr_array_add(station->findings, g_memdup2(&finding, sizeof finding));
    return false;
}

bool th_station_works(const ThStation *station)
{
    for (guint i = 0; i < station->findings->len; i++) {
        if (((ThFinding *)station->findings->pdata[i])->weight == TH_FINDING_FAULT)
            return false;
    }
    return true;
}

void th_station_add_program(const ThStation *station, GStrvBuilder *command, const char *path)
{
    if (station->emulator)
        g_strv_builder_add_many(command, station->emulator, "-L", station->toolchain.sysroot, NULL);
    g_strv_builder_add(command, path);
}
