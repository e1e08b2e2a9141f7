/* `thence trace`: summarising and exporting traces. */
#include "arrays/output-file.h"
#include "cli/command.h"
#include "cli/summary.h"
#include "trace/export.h"

#include <errno.h>
#include <glib/gi18n.h>

static bool summarise(const ThCommand *command, char ***arguments, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object, and nothing else"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    const char *path =
        th_command_parse(command, arguments, options, _("The run need not have ended."), error);
    g_autoptr(ThTrace) trace = path ? th_trace_load(path, error) : NULL;

    if (!trace)
        return false;
    g_autoptr(ThAnalysis) analysis = th_analyse(trace);
    (json ? th_print_summary_json : th_print_summary)(trace, analysis);
    return true;
}

typedef void (*Exporter)(FILE *file, const ThTrace *trace);

static Exporter find_exporter(const char *format, GError **error)
{
    if (g_strcmp0(format, "perfetto") == 0)
        return th_export_perfetto;
    if (g_strcmp0(format, "paje") == 0)
        return th_export_paje;
    if (g_strcmp0(format, "csv") == 0)
        return th_export_csv;
    th_refuse_usage(error, _("--format takes perfetto, paje or csv"));
    return NULL;
}

static bool export(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, N_("One of perfetto, paje and csv"), N_("FORMAT")},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("Write to this file, not the standard output"),
         N_("FILE")},
        G_OPTION_ENTRY_NULL,
    };
    const char *path = th_command_parse(command, arguments, options, NULL, error);
    Exporter exporter = path ? find_exporter(format, error) : NULL;
    g_autoptr(ThTrace) trace = exporter ? th_trace_load(path, error) : NULL;

    if (!trace)
        return false;
    if (output && th_is_same_file(path, output))
        return th_refuse_usage(error, _("%s is the trace itself; export it to another file"), output);
    if (output && !freopen(output, "we", stdout))
        return th_refuse(error, _("%s: error: cannot write it: %s"), output, g_strerror(errno));
    exporter(stdout, trace);
    return true;
}

static const ThCommand actions[] = {
    {"trace summary", N_("Say what a run did, and why it was not faster"), summarise, N_("TRACE")},
    {"trace export", N_("Write a trace for another tool"), export, N_("TRACE")},
    {NULL},
};

static bool dispatch(const ThCommand *command, char ***arguments, GError **error)
{
    return th_command_dispatch(command, actions, arguments, error);
}

const ThCommand th_trace_command = {"trace", N_("Summarise or export the trace of a run"), dispatch};
