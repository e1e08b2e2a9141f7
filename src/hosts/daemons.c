/* This process is the master's "hoster": asked to add hosts, the master asks us to run each slave's command,
 * and we give it what the slaves print. So all start at once, over connections that are already open, and
 * each failure has its own cause. */
#include "hosts/daemons.h"

#include <arpa/inet.h>
#include <glib/gi18n.h>
#include <stdio.h>

#include <pvm3.h>
#include <pvmproto.h>

#define LONGEST_FIELD 1024
#define OWN_DAEMON INT_MIN
#define SLAVE_GREETING "ddpro<"

/* libpvm's handlers take no data. */
static ThAttempt hoster;

bool th_attempt_is_spoilt(const ThAttempt *attempt)
{
    return th_watchdog_has_fired(attempt->watchdog, NULL) || pvm_config(NULL, NULL, NULL) < 0;
}

void th_attempt_blame(const ThAttempt *attempt, ThTarget *target, char *message, char *remedy)
{
    if (th_target_works(target) && !th_attempt_is_spoilt(attempt)) {
        th_target_add_finding(target, TH_FINDING_FAULT, "no-start", message, remedy);
        return;
    }
    g_free(message);
    g_free(remedy);
}

char *th_describe_pvm_error(int number)
{
    return number == PvmOutOfRes
               ? g_strdup(_("PVM has run out of processes or descriptors; see 'ulimit -u' and 'ulimit -n'"))
               : g_strdup_printf(_("PVM gives error %d"), number);
}

/* Returns the first line that starts so. What comes before it matters only if none does. */
static char *await_line(ThChannel *channel, const char *start, gint64 deadline, GError **error)
{
    g_autoptr(GString) complaints = g_string_new(NULL);

    for (char *next; (next = th_channel_read_line(channel, deadline));) {
        g_autofree char *line = next;
        if (g_str_has_prefix(line, start) && (start[0] != '/' || g_file_test(line, G_FILE_TEST_EXISTS)))
            return g_steal_pointer(&line);
        g_string_append_printf(complaints, "%s\n", line);
    }
    th_refuse(error, "%s",
              complaints->len > 0                      ? g_strchomp(complaints->str)
              : g_str_equal(start, TH_STREAM_GREETING) ? _("it does not answer")
                                                       : _("pvmd does not answer"));
    return NULL;
}

static ThChannel *open_keeper(GPtrArray *keepers, const ThDeployment *deployment, const char *directory,
                              char *const *command, int socket, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, ((ThTarget *)deployment->targets->pdata[0])->host_program,
                            directory ? "keeper-at" : "keeper", directory, NULL);
    g_strv_builder_addv(words, (const char **)command);
    g_auto(GStrv) whole = g_strv_builder_end(words);
    ThChannel *channel = th_channel_open_keeper((const char *const *)whole, socket, error);
    if (channel)
        g_ptr_array_add(keepers, channel);
    return channel;
}

char *th_start_keeper(GPtrArray *keepers, const ThDeployment *deployment, const char *directory,
                      char *const *command, int socket, GError **error)
{
    ThChannel *channel = open_keeper(keepers, deployment, directory, command, socket, error);
    return channel ? await_line(channel, "/", th_deadline_in(deployment->start_seconds), error) : NULL;
}

bool th_start_master(GPtrArray *keepers, const ThDeployment *deployment, char **place, GError **error)
{
    const ThTarget *target = deployment->targets->pdata[0];
    if (!target->pvmd)
        return th_refuse(
            error, _("PVM is not installed: there is no pvmd. Install the package 'pvm', or use --serial."));

    g_autofree char *option = g_strconcat("-n", deployment->master_address, NULL);
    g_autofree char *directory = th_start_keeper(keepers, deployment, *place,
                                                 (char *[]){(char *)target->pvmd, option, NULL}, -1, error);
    g_autofree char *socket =
        directory ? await_line(keepers->pdata[0], "/", th_deadline_in(deployment->start_seconds), error)
                  : NULL;
    if (!socket)
        return false;

    g_unsetenv("PVMSOCK");
    g_unsetenv("PVM_VMID");
    g_unsetenv("PVMEPID");
    g_unsetenv("PVM_EXPORT");
    g_setenv("PVM_ALLOW_ROOT", "1", TRUE);
    g_setenv("PVM_TMP", directory, TRUE);
    g_free(*place);
    *place = g_steal_pointer(&directory);
    return true;
}

/* The master refuses two hosts with one address, but believes a slave that says it has another. So the names
 * are all on loopback, and mere labels where a daemon must listen elsewhere. */
char *th_daemon_name(const ThDeployment *deployment, guint place)
{
    if (deployment->pool->is_joined)
        return g_strdup(((ThTarget *)deployment->targets->pdata[place])->host->name);
    return place == 0 ? g_strdup(deployment->master_address)
                      : g_strdup_printf("127.0.%u.%u", place / 128, 2 + place % 128);
}

/* The master's command ends with the address that the slave is to bind. */
static char **slave_command(const ThTarget *target, const char *masters)
{
    g_auto(GStrv) words = g_strsplit(masters, " ", -1);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    const char *address = target->address ? target->address : hoster.deployment->master_address;
    g_autofree char *binding = g_strdup_printf("%08x:0000", ntohl(inet_addr(address)));

    th_target_add_program(target, command, target->pvmd);
    g_strv_builder_add(command, "-f");
    for (char **word = words + 1; words[0] && *word; word++)
        g_strv_builder_add(command, word[1] || g_str_has_prefix(address, "127.") ? *word : binding);
    return g_strv_builder_end(command);
}

/* The user's choice of threads holds on every host. */
ThChannel *th_become_keeper(const ThTarget *target, const char *role, char *const *command)
{
    static const char *const settings[] = {TH_THREAD_VARIABLES};
    ThChannel *channel = th_shell_channel(target->shell);
    g_autoptr(GString) script = g_string_new("exec env");

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *setting = g_strconcat(settings[i], "=", g_getenv(settings[i]), NULL);
        if (g_getenv(settings[i]))
            th_script_add(script, setting);
    }
    g_string_append(script, " sh -c 'exec \"$@\"' sh");
    th_script_add(script, target->host_program);
    th_script_add(script, role);
    for (; *command; command++)
        th_script_add(script, *command);
    th_channel_write(channel, g_string_append_c(script, '\n')->str);
    return channel;
}

void th_start_streamed(const ThTarget *target, const char *role)
{
    g_autofree char *streamed = g_strconcat("streamed-", role, NULL);

    th_become_keeper(target, "stream-keeper", (char *[]){(char *)target->host_program, streamed, NULL});
}

void th_await_streamed(ThTarget *target, gint64 deadline)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *greeting =
        await_line(th_shell_channel(target->shell), TH_STREAM_GREETING, deadline, &error);

    target->agent = TH_STREAMED_ADDRESS;
    if (!greeting)
        th_target_add_finding(target, TH_FINDING_FAULT, "no-start",
                              g_strdup_printf(_("Thence's agent does not start there\n%s"), error->message),
                              NULL);
}

/* A slave greets us before it has anything to do with the master, so this is its own fault. */
static void fail(ThTarget *target, const char *cause)
{
    if (th_target_works(target))
        th_target_add_finding(target, TH_FINDING_FAULT, "no-start",
                              g_strdup_printf(_("its pvmd does not start\n%s"), cause), NULL);
}

typedef struct {
    int tid;
    ThTarget *target;
    ThChannel *channel;
} Slave;

static Slave start_slave(void)
{
    enum { OPTIONS, NAME, COMMAND, WINDOWS_COMMAND, MACHINE_ID, N_FIELDS };
    const GPtrArray *targets = hoster.deployment->targets;
    char fields[N_FIELDS][LONGEST_FIELD] = {""};
    g_autoptr(GError) error = NULL;
    Slave slave = {0};

    pvm_upkint(&slave.tid, 1, 1);
    for (int field = 0; field < N_FIELDS; field++) {
        int length = 0;
        if (pvm_upkint(&length, 1, 1) == 0 && length > 0 && length < LONGEST_FIELD)
            pvm_upkbyte(fields[field], length, 1);
    }
    for (guint place = 1; place < targets->len && !slave.target; place++) {
        g_autofree char *name = th_daemon_name(hoster.deployment, place);
        slave.target = g_str_equal(name, fields[NAME]) ? targets->pdata[place] : NULL;
    }
    if (!slave.target)
        return slave;

    g_auto(GStrv) command = slave_command(slave.target, fields[COMMAND]);
    slave.channel = slave.target->shell
                        ? th_become_keeper(slave.target, "keeper", command)
                        : open_keeper(hoster.keepers, hoster.deployment, NULL, command, -1, &error);
    if (error)
        fail(slave.target, error->message);
    return slave;
}

static int start_slaves_on_request(int request)
{
    Slave slaves[TH_MAX_HOSTS] = {0};
    int count = 0, bytes, tag, master;

    pvm_bufinfo(request, &bytes, &tag, &master);
    pvm_upkint(&count, 1, 1);
    count = CLAMP(count, 0, TH_MAX_HOSTS);
    th_watchdog_allow(hoster.watchdog, hoster.deployment->start_seconds + hoster.step_seconds, NULL);
    for (int i = 0; i < count; i++)
        slaves[i] = start_slave();

    gint64 deadline = th_deadline_in(hoster.deployment->start_seconds);
    int reply = pvm_initsend(PvmDataDefault);
    /* The manual leaves this count out, but the master needs it. */
    pvm_pkint(&count, 1, 1);
    for (const Slave *slave = slaves; slave < slaves + count; slave++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *greeting =
            slave->channel ? await_line(slave->channel, SLAVE_GREETING, deadline, &error) : NULL;
        if (error)
            fail(slave->target, error->message);
        if (greeting)
            th_watchdog_watch(hoster.watchdog, slave->channel, slave->target);
        pvm_packf("%d %s", slave->tid, greeting ? greeting : "PvmCantStart");
    }
    th_watchdog_allow(hoster.watchdog, hoster.step_seconds, count == 1 ? slaves[0].target : NULL);

    struct pvmminfo about_request, about_reply;
    pvm_getminfo(request, &about_request);
    pvm_getminfo(reply, &about_reply);
    about_reply.wid = about_request.wid;
    pvm_setminfo(reply, &about_reply);
    pvm_send(master, SM_STHOSTACK);
    return 0;
}

/* pvm_reg_hoster() registers and resigns by turns, and forgets nothing when its PVM ends. */
static void register_as_hoster(void)
{
    int context = pvm_setcontext(SYSCTX_TM);

    pvm_initsend(PvmDataDefault);
    pvm_pkint(&(int){true}, 1, 1);
    if (pvm_send(OWN_DAEMON, (int)TM_HOSTER) == 0)
        pvm_recv(-1, (int)TM_HOSTER);
    pvm_setcontext(context);
}

static void add_hosts(const ThAttempt *attempt, char **names, ThTarget **targets, int count)
{
    int results[TH_MAX_HOSTS] = {0};

    th_watchdog_allow(attempt->watchdog, attempt->step_seconds, NULL);
    int added = pvm_addhosts(names, count, results);
    for (int i = 0; i < count; i++) {
        if (results[i] >= 0 && added >= 0)
            continue;
        g_autofree char *cause = th_describe_pvm_error(MIN(results[i], added));
        th_attempt_blame(attempt, targets[i], g_strdup_printf(_("its pvmd does not start\n%s"), cause), NULL);
    }
}

void th_start_slaves(const ThAttempt *attempt)
{
    const ThDeployment *deployment = attempt->deployment;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();

    for (guint place = 1; place < deployment->targets->len; place++) {
        if (!th_target_works(deployment->targets->pdata[place]) ||
            ((ThTarget *)deployment->targets->pdata[place])->is_streamed)
            continue;
        g_ptr_array_add(targets, deployment->targets->pdata[place]);
        g_ptr_array_add(names, th_daemon_name(deployment, place));
    }
    if (names->len == 0)
        return;

    hoster = *attempt;
    pvm_setopt(PvmResvTids, 1);
    int handler = pvm_addmhf(-1, SM_STHOST, -1, start_slaves_on_request);
    register_as_hoster();
    guint batch = attempt->adds_singly ? 1 : names->len;
    for (guint i = 0; i < names->len && !th_attempt_is_spoilt(attempt); i += batch)
        add_hosts(attempt, (char **)names->pdata + i, (ThTarget **)targets->pdata + i, (int)batch);
    pvm_delmhf(handler);
    pvm_setopt(PvmResvTids, 0);
}
