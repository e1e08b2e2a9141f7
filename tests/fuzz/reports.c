/* The input is a script of what two agents tell the coordinator of a small run, which is traced if the script
 * starts with "#", and keeps a journal if it has that word. When it ends, the hosts are lost. */
#include "targets.h"

#include "coordinator/run.h"
#include "language/check.h"
#include "script.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define N_HOSTS 2

static const char program[] =
    "<program version='1'><arg name='x' type='int64' intent='out'/>"
    "<routine name='fill' returns='int64'><arg name='row' type='int8' shape='40' intent='out'/></routine>"
    "<routine name='total' returns='int64'><arg name='a' type='int8' shape='*, 40'/></routine>"
    "<graph><variable name='a' type='int8' shape='2, 40'/><variable name='k' type='int64' shape='2'/>"
    "<fan id='f' index='i' range='0:2'><node id='n' call='k[i] = fill(a[i])'/></fan>"
    "<node id='t' call='x = total(a[k[0] % 2:])'/><arc from='f' to='t'/></graph></program>";

static const ScriptName names[] = {
    {"ready", TH_REPORT_READY},
    {"done", TH_REPORT_DONE},
    {"failed", TH_REPORT_FAILED},
    {"print", TH_REPORT_PRINT},
    {"started", TH_REPORT_STARTED},
    {"halted", TH_REPORT_HALTED},
    {"receipt", TH_REPORT_RECEIPT},
    {"memory", TH_REPORT_MEMORY},
    {"share", TH_REPORT_SHARE},
    {"echo", TH_REPORT_ECHO},
    {"data", TH_REPORT_DATA},
    {"withdrawn", TH_REPORT_WITHDRAWN},
    {"unreachable", TH_REPORT_UNREACHABLE},
    {"stopped", TH_REPORT_STOPPED},
    {NULL},
};

typedef struct {
    ThLink link;
    char **line;
    void *memory;
    bool has_spoken; /* The coordinator gets a turn after each message. */
    int always_ready;
} ScriptedLink;

static void check_sent(ThLink *link, int peer, const void *message, size_t bytes)
{
    g_assert_true(peer >= 0 && peer < N_HOSTS);
}

static ThLinkStatus receive(ThLink *link, int *peer, ThReader *message)
{
    ScriptedLink *script = (ScriptedLink *)link;
    int64_t sender = 0;

    g_clear_pointer(&script->memory, g_free);
    if (!(script->has_spoken = !script->has_spoken))
        return TH_LINK_EMPTY;
    while (*script->line && !script->memory)
        script->memory = script_message(*script->line++, names, &sender, message);
    *peer = script->memory ? sender != 0 : -1;
    return script->memory ? TH_LINK_MESSAGE : TH_LINK_LOST;
}

static int list_descriptors(ThLink *link, struct pollfd *descriptors)
{
    descriptors[0] = (struct pollfd){((ScriptedLink *)link)->always_ready, POLLIN};
    return 1;
}

static void check_print(int descriptor, const char *lines, size_t bytes, void *data)
{
    g_assert_true(descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
    g_free(g_memdup2(lines, bytes));
}

static ThPlan *make_plan(void)
{
    g_autoptr(ThDocument) document = th_document_parse("p.thence", program, strlen(program), NULL);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");

    return th_check(document, diagnostics);
}

/* It counts as accepted if the run starts, since which tickets are right after that is the scheduler's
 * affair. */
bool fuzz_reports(const char *bytes, size_t length)
{
    static const ThHostSpec hosts[N_HOSTS] = {
        {"one", "x86_64", .slots = 1, .library = "", .directory = "", .machine = "a"},
        {"two", "s390x", .slots = 1, .library = "", .directory = "", .machine = "b"},
    };
    const ThLinkSpec usual = {{1e-5, 1e9}, {1e-5, 1e9}};
    g_auto(GStrv) lines = script_lines(bytes, length);
    ScriptedLink script = {{.send = check_sent, .receive = receive, .descriptors = list_descriptors},
                           lines,
                           .always_ready = eventfd(1, EFD_CLOEXEC)};
    g_autoptr(ThPlan) plan = make_plan();
    g_autoptr(ThCosts) costs = th_costs_new(plan->n_routines, N_HOSTS);
    g_autoptr(ThCheckpoint) checkpoint =
        g_strstr_len(bytes, (gssize)length, "journal") ? th_checkpoint_new_private() : NULL;
    g_autoptr(GError) error = NULL;
    ThRunOptions options = {
        .plan = plan,
        .parameters = (ThValue[1]){{0}},
        .inputs = (ThArray *[1]){NULL},
        .output_files = (ThArrayFile *[1]){NULL},
        .link = &script.link,
        .hosts = hosts,
        .n_hosts = N_HOSTS,
        .policy = th_policies,
        .costs = costs,
        .links = (ThLinkSpec[]){usual, usual, usual, usual},
        .trace = length > 0 && bytes[0] == '#' ? th_trace_writer_new(fuzz_file("", 0), NULL) : NULL,
        .program_text = program,
        .pool_text = "",
        .checkpoint = checkpoint,
        .interrupted = &(sig_atomic_t){0},
        .print = check_print,
    };
    g_autoptr(ThRunResult) result = th_run(&options, &error);

    if (options.trace)
        th_trace_writer_close(options.trace, NULL);
    close(script.always_ready);
    g_free(script.memory);
    return result || error->code == TH_ERROR_FAILED;
}
