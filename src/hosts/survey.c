/* Asking a host what it has, in one script, and saying what that means. */
#include "hosts/connections.h"
#include "hosts/means.h"
#include "hosts/target.h"
#include "model/architecture.h"

#include <arpa/inet.h>
#include <glib/gi18n.h>
#include <netdb.h>

#define LONGEST_QUOTE 1000
/* A node may run a prologue first. */
#define JOB_STEP_SECONDS 100

/* Files that no run has touched for a month go, and so do the build directories of builds that were cut off.
 */
#define TELLING "tell() { printf 'thence %s=%s\\n' \"$1\" \"$2\"; }\nexec 2>/dev/null\n"

static const char usual_questions[] = TELLING
    /* A hostfile's paths may name these, which PVM sets for itself. */
    "[ -d \"$PVM_ROOT\" ] || PVM_ROOT=/usr/lib/pvm3\n"
    "tell connection \"$SSH_CONNECTION\"\n"
    "tell machine \"$(cat /proc/sys/kernel/random/boot_id) $(readlink /proc/self/ns/net)\"\n"
    "tell cores \"$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)\"\n"
    "tell processor \"$(grep -m 1 '^model name' /proc/cpuinfo)\"\n"
    "tell libc \"$(getconf GNU_LIBC_VERSION)\"\n";
static const char cache_questions[] =
    "umask 077\n"
    "for cache in \"${XDG_CACHE_HOME:-$HOME/.cache}/thence/hosted\" \"${TMPDIR:-/tmp}/thence-hosted-$(id "
    "-u)\"; do\n"
    "  mkdir -p \"$cache\" && [ -w \"$cache\" ] && [ -O \"$cache\" ] && [ ! -L \"$cache\" ] || continue\n"
    "  find \"$cache\" -mindepth 1 -maxdepth 1 \\( -mtime +30 -o -name 'workshop-*' -mtime +0 \\) -exec rm "
    "-rf {} +\n"
    "  tell cache \"$(cd \"$cache\" && pwd)\"\n"
    "  break\n"
    "done\n";

static void ask_of_path(GString *script, const char *key, const char *command, const char *path,
                        const char *rest)
{
    g_string_append_printf(script, "tell %s \"$(%s", key, command);
    th_script_add_path(script, path);
    g_string_append_printf(script, " %s)\"\n", rest);
}

static void ask_for_directory(GString *script, const ThTarget *target)
{
    g_autofree char *here = g_get_current_dir();

    if (target->host->settings[TH_SETTING_DIRECTORY])
        ask_of_path(script, "directory", "cd", target->host->settings[TH_SETTING_DIRECTORY],
                    ">/dev/null && pwd");
    else
        th_script_add(g_string_append(script, "tell directory \"$(cd"), here);
    g_string_append(script, target->host->settings[TH_SETTING_DIRECTORY] ? "" : "; pwd)\"\n");
}

static bool names_architecture(const ThPoolHost *host)
{
    for (int setting = 0; setting < TH_N_SETTINGS; setting++) {
        if (host->settings[setting] && strstr(host->settings[setting], "PVM_ARCH"))
            return true;
    }
    return false;
}

static char *write_questions(const ThTarget *target, const ThPlan *plan)
{
    const ThToolchain *toolchain = &target->toolchain;
    char *const *settings = target->host->settings;
    GString *script = g_string_new(usual_questions);

    if (names_architecture(target->host))
        g_string_append(script, "PVM_ARCH=${PVM_ARCH:-$(\"$PVM_ROOT/lib/pvmgetarch\" || pvmgetarch)}\n");

    th_script_add_words(g_string_append(script, "c() { command"), toolchain->compilers[TH_LANGUAGE_C]);
    th_script_add_words(g_string_append(script, " \"$@\"; }\nfortran() { command"),
                        toolchain->compilers[TH_LANGUAGE_FORTRAN]);
    th_script_add_words(g_string_append(script, " \"$@\"; }\ncxx() { command"),
                        toolchain->compilers[TH_LANGUAGE_CXX]);
    g_string_append(script, " \"$@\"; }\n");
    g_string_append(script, "tell target \"$({ c -print-multiarch; c -dumpmachine; } | grep .)\"\n"
                            "tell c \"$(c --version)\"\n"
                            "tell fortran \"$(fortran --version)\"\n"
                            "tell cxx \"$(cxx --version)\"\n");
    if (!target->is_streamed) {
        g_string_append(script, "tell pvm \"$(echo '#include <pvm3.h>' | c -E - >/dev/null && echo yes)\"\n");
        ask_of_path(script, "pvmd", "command -v",
                    settings[TH_SETTING_PVMD] ? settings[TH_SETTING_PVMD]
                    : target->pvmd            ? target->pvmd
                                              : "pvmd",
                    "");
    }
    ask_for_directory(script, target);

    g_string_append(script, "tell libraries \"");
    for (int i = 0; plan && i < plan->n_libraries; i++) {
        if (!plan->libraries[i].path)
            g_string_append_printf(script, "$(pkg-config --modversion %s || c -print-file-name=lib%s.so) ",
                                   plan->libraries[i].name, plan->libraries[i].name);
    }
    g_string_append(script, "\"\n");
    g_string_append(script, th_questions_of_means);
    return g_string_free(g_string_append(script, target->shell ? cache_questions : ""), FALSE);
}

const char *th_target_answer(ThTarget *target, const char *output, const char *key)
{
    g_autofree char *label = g_strconcat("thence ", key, "=", NULL);
    const char *found = g_strrstr(output, label);
    const char *start = found ? found + strlen(label) : "";
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));

    return line[0] ? th_target_keep_string(target, line) : NULL;
}

static const char *text_answer(ThTarget *target, const char *output, const char *key)
{
    const char *bytes = th_target_answer(target, output, key);
    g_autofree char *text = bytes ? g_utf8_make_valid(bytes, -1) : NULL;

    return th_target_keep_string(target, text);
}

static char *resolve(const char *name)
{
    struct addrinfo *found;
    char text[INET_ADDRSTRLEN];

    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0)
        return NULL;
    inet_ntop(AF_INET, &((struct sockaddr_in *)(void *)found->ai_addr)->sin_addr, text, sizeof text);
    freeaddrinfo(found);
    return g_strdup(text);
}

static bool is_loopback(const char *address)
{
    return address && (g_str_has_prefix(address, "127.") || g_str_equal(address, "::1"));
}

static const char *name_to_reach(const ThTarget *target)
{
    const char *address = target->host->settings[TH_SETTING_ADDRESS];
    const char *at = strrchr(target->host->name, '@');

    return address ? address : target->host->node ? target->host->node : at ? at + 1 : target->host->name;
}

static char *describe_loopback(const char *address)
{
    return g_strdup_printf(_("its name resolves to the loopback address %s"), address);
}

static char *remedy_loopback(void)
{
    return g_strdup(
        _("If it is this machine, give it virtual=\"true\". If not, give it the address=\"…\" at which "
          "other machines reach it, or mend /etc/hosts: PVM cannot pass through a tunnel."));
}

bool th_target_lose(ThTarget *target, const char *output)
{
    static const struct {
        const char *sign, *kind, *message, *remedy;
    } causes[] = {
        {"Host key verification failed", "host-key", N_("ssh does not trust its host key"),
         N_("Run 'ssh %s' once, and check the key that it shows.")},
        {"Permission denied", "no-key", N_("it accepts no key of yours"),
         N_("Run 'ssh-copy-id %s', and put a key that has a passphrase in ssh-agent. Check the login too.")},
        {"Could not resolve", "unreachable", N_("it is unreachable: its name is unknown"),
         N_("Check the spelling of '%s', or give it an address=\"…\".")},
        {"Connection refused", "unreachable", N_("it is unreachable: no ssh server answers"),
         N_("Install and start 'openssh-server' on %s, or give its port in ~/.ssh/config.")},
        {"", "unreachable", N_("it is unreachable: it does not answer"),
         N_("See that it is up, and that 'ssh %s true' works.")},
    };
    const char *login = target->host->settings[TH_SETTING_LOGIN];
    bool is_batch = target->host->kind == TH_HOST_QUEUE || target->queue;
    g_autofree char *destination =
        is_batch ? g_strdup(login)
                 : g_strconcat(login ? login : "", login ? "@" : "", target->host->name, NULL);
    g_autofree char *said = g_strstrip(g_strdup(output + MAX(strlen(output), LONGEST_QUOTE) - LONGEST_QUOTE));
    size_t cause = 0;

    if (g_str_has_suffix(said, TH_SETUP_FAILED))
        return th_target_add_finding(
            target, TH_FINDING_FAULT, "setup",
            g_strdup_printf(_("its setup fails\n%.*s"), (int)(strlen(said) - strlen(TH_SETUP_FAILED)), said),
            g_strdup(_("Correct the host's 'setup' in the pool.")));
    while (!strstr(output, causes[cause].sign))
        cause++;
    if (target->host->kind == TH_HOST_JOINED)
        return th_target_add_finding(target, TH_FINDING_FAULT, "unreachable",
                                     g_strdup(_("its PVM daemon does not answer")),
                                     g_strdup(_("Delete it from the PVM, and add it again.")));
    if (is_batch ? target->queue || !login : !g_str_equal(th_connection_name(target->host), "ssh"))
        return th_target_add_finding(target, TH_FINDING_FAULT, "unreachable",
                                     g_strdup_printf(_("no shell starts there\n%s"), said), NULL);
    return th_target_add_finding(target, TH_FINDING_FAULT, causes[cause].kind,
                                 g_strconcat(_(causes[cause].message), said[0] ? "\n" : "", said, NULL),
                                 g_strdup_printf(_(causes[cause].remedy), destination));
}

static bool is_this_machine(const char *machine)
{
    g_autofree char *boot = NULL;
    g_autofree char *network = g_file_read_link("/proc/self/ns/net", NULL);

    return machine && network && g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL) &&
           g_str_has_prefix(machine, g_strchomp(boot)) && g_str_has_suffix(machine, network);
}

/* The address at which ssh arrived is one that works, whatever the names say. */
static void find_address(ThTarget *target, const char *connection)
{
    g_auto(GStrv) ends = g_strsplit(connection ? connection : "", " ", -1);
    const char *arrival = g_strv_length(ends) == 4 ? ends[2] : "";
    g_autofree char *address =
        is_loopback(arrival) || (g_hostname_is_ip_address(arrival) && !strchr(arrival, ':'))
            ? g_strdup(arrival)
            : resolve(name_to_reach(target));

    if (is_loopback(address) && target->machine)
        th_target_give_up_pvm(target, "loopback", describe_loopback(address), remedy_loopback());
    else if (is_loopback(address))
        th_target_add_finding(target, TH_FINDING_NOTE, "loopback", describe_loopback(address),
                              remedy_loopback());
    else if (!address)
        th_target_give_up_pvm(target, "no-address", g_strdup(_("it has no IPv4 address, which PVM needs")),
                              g_strdup(_("Give it an address=\"…\" in IPv4.")));
    if (target->machine)
        target->address = th_target_keep_string(target, address);
}

/* No package gives a program that the pool has named. */
static char *remedy_missing(const ThTarget *target, ThSetting setting, const char *package)
{
    return target->host->settings[setting]
               ? g_strdup_printf(_("Correct the host's '%s' in the pool, or leave it out."),
                                 th_setting_names[setting])
               : g_strdup_printf(_("Run 'sudo apt install %s' there."), package);
}

static char *describe_missing(const char *what)
{
    return g_strdup_printf(_("it has no %s"), what);
}

static void take_tools(ThTarget *target, const char *output)
{
    ThToolchain *toolchain = &target->toolchain;
    g_autofree char *c = g_strdup_printf(_("C compiler (%s)"), toolchain->compilers[TH_LANGUAGE_C]);
    g_autofree char *fortran =
        g_strdup_printf(_("Fortran compiler (%s)"), toolchain->compilers[TH_LANGUAGE_FORTRAN]);
    const char *pvmd = target->host->settings[TH_SETTING_PVMD];
    g_autofree char *daemon = pvmd ? g_strdup_printf(_("pvmd at %s"), pvmd) : g_strdup("pvmd");
    const char *triplet = text_answer(target, output, "target");
    g_autofree char *processor = triplet ? g_strndup(triplet, strcspn(triplet, "-")) : NULL;

    target->compiler_versions[TH_LANGUAGE_C] = triplet ? text_answer(target, output, "c") : NULL;
    target->compiler_versions[TH_LANGUAGE_FORTRAN] = text_answer(target, output, "fortran");
    target->compiler_versions[TH_LANGUAGE_CXX] = text_answer(target, output, "cxx");
    if (target->shell && processor)
        toolchain->architecture = th_architecture_name(processor);
    if (!target->emulator && !(target->pvmd = th_target_answer(target, output, "pvmd")) &&
        target->host->kind != TH_HOST_JOINED)
        th_target_give_up_pvm(target, "no-pvmd", describe_missing(daemon),
                              remedy_missing(target, TH_SETTING_PVMD, "pvm"));
    if (!triplet)
        th_target_add_finding(target, target->shell ? TH_FINDING_FAULT : TH_FINDING_LIMIT, "no-compiler",
                              describe_missing(c), remedy_missing(target, TH_SETTING_CC, "gcc libc6-dev"));
    else if (target->shell && !th_target_answer(target, output, "pvm"))
        th_target_give_up_pvm(target, "no-pvm-dev", describe_missing("pvm3.h"),
                              remedy_missing(target, TH_SETTING_ARCH, "pvm-dev"));
    if (!target->compiler_versions[TH_LANGUAGE_FORTRAN])
        th_target_add_finding(target, TH_FINDING_NOTE, "no-fortran", describe_missing(fortran),
                              remedy_missing(target, TH_SETTING_FC, "gfortran"));
}

/* Hosts whose versions are the same can share a build, unless it is tuned to the processor that made it. */
static void take_versions(ThTarget *target, const ThPlan *plan, const char *output)
{
    static const char *const keys[] = {"target", "c", "fortran", "cxx", "libc", "processor"};
    g_autoptr(GString) versions = g_string_new(NULL);
    bool is_tuned = false;

    for (int language = 0; language < TH_N_COMPILED_LANGUAGES; language++) {
        const char *flags = target->toolchain.flags[language];
        is_tuned |=
            strstr(target->toolchain.compilers[language], "native") || (flags && strstr(flags, "native"));
    }
    for (int i = 0; plan && i < plan->n_build_options; i++)
        is_tuned |= strstr(plan->build_options[i].text, "native") != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys) - !is_tuned; i++) {
        const char *text = th_target_answer(target, output, keys[i]);
        g_string_append_printf(versions, "%s\n", text ? text : "");
    }
    target->versions = th_target_keep_string(target, versions->str);
    target->library_versions = th_target_answer(target, output, "libraries");
}

static void take_directories(ThTarget *target, const char *output)
{
    const char *given = target->host->settings[TH_SETTING_DIRECTORY];

    if (!(target->directory = th_target_answer(target, output, "directory")))
        th_target_add_finding(target, TH_FINDING_FAULT, "no-directory",
                              g_strdup_printf(_("it has no directory %s"), given ? given : "~"),
                              g_strdup(_("Make it there, or take it out of the pool.")));
    if (target->shell && !(target->toolchain.cache = th_target_answer(target, output, "cache")))
        th_target_add_finding(target, TH_FINDING_FAULT, "no-directory",
                              g_strdup(_("neither ~/.cache nor /tmp can be written there")),
                              g_strdup(_("Free some space there, or mend the permissions.")));
}

void th_target_survey_node(ThTarget *target)
{
    g_autoptr(GString) script = g_string_new(TELLING), said = g_string_new(NULL);

    ask_for_directory(script, target);
    g_string_append(g_string_append(script, th_questions_of_means), cache_questions);
    if (target->shell->run(target->shell, script->str, JOB_STEP_SECONDS, said) == TH_SHELL_LOST) {
        th_target_lose(target, said->str);
        return;
    }
    th_target_take_means(target, said->str);
    th_target_take_all_means(target);
    take_directories(target, said->str);
}

void th_target_survey(ThTarget *target, const ThPlan *plan)
{
    ThShell *shell = target->shell ? target->shell : th_local_shell();
    g_autofree char *questions = write_questions(target, plan);
    g_autoptr(GString) said = g_string_new(NULL);

    if (shell->run(shell, questions, target->host->node ? JOB_STEP_SECONDS : TH_SHELL_SECONDS, said) ==
        TH_SHELL_LOST) {
        g_autofree char *address =
            strstr(said->str, "Connection refused") ? resolve(name_to_reach(target)) : NULL;
        th_target_lose(target, said->str);
        if (is_loopback(address))
            th_target_add_finding(target, TH_FINDING_FAULT, "loopback", describe_loopback(address),
                                  remedy_loopback());
        return;
    }

    const char *output = said->str;
    const char *cores = th_target_answer(target, output, "cores");
    const char *machine = th_target_answer(target, output, "machine");
    target->cores = (int)CLAMP(g_ascii_strtoll(cores ? cores : "", NULL, 10), 1, G_MAXINT16);
    th_target_take_means(target, output);
    if (target->shell && !is_this_machine(machine))
        target->machine = machine && strlen(machine) > 1 ? machine : target->host->name;
    take_tools(target, output);
    if (th_target_is_connected(target) && !target->is_streamed)
        find_address(target, th_target_answer(target, output, "connection"));
    take_versions(target, plan, output);
    take_directories(target, output);
}
