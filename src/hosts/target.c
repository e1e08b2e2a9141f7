/* A target's connection, and the list of what has been found wrong with it. */
#include "hosts/target.h"
#include "hosts/connections.h"
#include "installation.h"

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

void th_target_connect(ThTarget *target)
{
    const ThPoolHost *host = target->host;
    g_autoptr(GError) error = NULL;

    target->shell = host->kind == TH_HOST_JOINED ? th_pvm_shell_new(host->name)
                    : target->job                ? th_connect_to_job(host, target->job, target->node, &error)
                                                 : th_connect_to(host, NULL, &error);
    target->toolchain.shell = target->shell;
    if (error)
        th_target_add_finding(target, TH_FINDING_FAULT, "no-ssh",
                              g_strdup_printf(_("ssh cannot be run: %s"), error->message),
                              g_strdup(_("Install the package 'openssh-client' on this machine.")));
}

ThTarget *th_target_new(const ThPoolHost *host)
{
    static const ThSetting compilers[] = {TH_SETTING_CC, TH_SETTING_FC, TH_SETTING_CXX},
                           flags[] = {TH_SETTING_CFLAGS, TH_SETTING_FFLAGS, TH_SETTING_CXXFLAGS};
    ThToolchain own = th_own_toolchain();
    /* A queue's jobs run what is built where they are submitted. */
    bool is_local =
        host->kind == TH_HOST_VIRTUAL || (host->kind == TH_HOST_QUEUE && !host->settings[TH_SETTING_LOGIN] &&
                                          !host->settings[TH_SETTING_SETUP]);
    ThTarget *target = g_new(ThTarget, 1);

    *target = (ThTarget){
        .host = host,
        .findings = g_ptr_array_new_with_free_func(free_finding),
        .strings = g_string_chunk_new(256),
        .toolchain = th_native_toolchain(),
        .is_streamed = host->kind == TH_HOST_QUEUE || th_pool_host_has_route(host, "ssh"),
    };
    if (is_local) {
        g_autofree char *directory = g_get_current_dir();
        g_autofree char *carried = th_find_installed("pvmd", BINDIR_TO_LIBEXECDIR, NULL);
        g_autofree char *pvmd = carried ? g_strdup(carried) : g_find_program_in_path("pvmd");
        target->cores = count_own_cores();
        target->directory = th_target_keep_string(target, directory);
        target->pvmd = th_target_keep_string(target, pvmd);
    } else {
        target->toolchain.architecture = NULL;
        th_target_connect(target);
    }
    if (th_pool_host_is_emulated(host))
        th_target_emulate(target);
    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        const char *compiler = host->settings[compilers[language]], *given = host->settings[flags[language]];
        bool is_here = (is_local || host->node) && !th_pool_host_is_emulated(host);
        if (compiler || is_here)
            target->toolchain.compilers[language] = compiler ? compiler : own.compilers[language];
        /* Flags may define macros, on which the hosts must agree. */
        target->toolchain.flags[language] = given ? given : own.flags[language];
    }
    return target;
}

ThTarget *th_target_new_job(const ThTarget *queue, ThPoolHost *host)
{
    ThTarget *target = g_memdup2(queue, sizeof *queue);

    target->host = host;
    target->queue = queue;
    target->shell = target->toolchain.shell = NULL;
    target->findings = g_ptr_array_new_with_free_func(free_finding);
    target->strings = g_string_chunk_new(256);
    target->agent = TH_STREAMED_ADDRESS;
    /* It has cores of its own, even on a node that has another. */
    target->machine = host->name;
    target->built_host_program = queue->built_host_program ? queue->built_host_program : queue->host_program;
    return target;
}

void th_target_disconnect(ThTarget *target)
{
    if (target->shell)
        target->shell->free(target->shell);
    target->shell = target->toolchain.shell = NULL;
}

void th_target_free(ThTarget *target)
{
    th_target_disconnect(target);
    g_ptr_array_unref(target->findings);
    g_string_chunk_free(target->strings);
    if (target->queue)
        th_pool_host_free((ThPoolHost *)target->host);
    else
        g_free(target->lacks_python_for);
    g_free(target);
}

const char *th_target_keep_string(ThTarget *target, const char *text)
{
    return text ? g_string_chunk_insert(target->strings, text) : NULL;
}

bool th_target_add_finding(ThTarget *target, ThFindingWeight weight, const char *kind, char *message,
                           char *remedy)
{
    /* It may quote a host, which may have said anything. */
    ThFinding finding = {weight, kind, g_strchomp(g_utf8_make_valid(message, -1)), remedy};

    g_free(message);
    g_ptr_array_add(target->findings, g_memdup2(&finding, sizeof finding));
    return false;
}

bool th_target_can_stream(const ThTarget *target)
{
    return th_target_is_connected(target) && !th_pool_host_has_route(target->host, "pvm");
}

void th_target_give_up_pvm(ThTarget *target, const char *kind, char *message, char *remedy)
{
    g_autofree char *reason = message, *way_to_pvm = remedy;

    if (target->is_streamed)
        return;
    if (!(target->is_streamed = th_target_can_stream(target))) {
        th_target_add_finding(target, TH_FINDING_FAULT, kind, g_steal_pointer(&reason),
                              g_steal_pointer(&way_to_pvm));
        return;
    }
    th_target_add_finding(
        target, TH_FINDING_NOTE, kind,
        g_strdup_printf(_("it is served through %s, since %s"), th_connection_name(target->host), reason),
        NULL);
    ((ThFinding *)target->findings->pdata[target->findings->len - 1])->is_news = true;
}

bool th_target_works(const ThTarget *target)
{
    for (guint i = 0; i < target->findings->len; i++) {
        if (((ThFinding *)target->findings->pdata[i])->weight == TH_FINDING_FAULT)
            return false;
    }
    return true;
}

void th_target_add_program(const ThTarget *target, GStrvBuilder *command, const char *path)
{
    if (target->emulator)
        g_strv_builder_add_many(command, target->emulator, "-L", target->toolchain.sysroot, NULL);
    g_strv_builder_add(command, path);
}
