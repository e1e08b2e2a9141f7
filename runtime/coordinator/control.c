/* Reading the commands that pause and step a run, and telling the hosts and the trace of them. */
#include "coordinator/control.h"

#include "coordinator/hosts/orders.h"
#include "coordinator/tasks/probes.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#define LONGEST_COMMAND 4096

struct ThControl {
    ThHosts *hosts;
    const ThTaskTable *tasks;
    int descriptor;
    GString *heard; /* The start of a command. */
    bool paused;
    bool *breaks; /* By step, from 1. */
    int n_steps_owed;
    GQueue halted; /* Of tickets, oldest first. */
};

static void order_all(const ThControl *control, ThOrder order, int64_t step, bool on)
{
    for (int host = 0; host < control->hosts->options->n_hosts; host++) {
        ThWriter *orders = th_orders_to(control->hosts->registry, host);
        TH_PUT_RECORD(orders, order, step, on);
    }
}

static void release(const ThControl *control, const ThTask *task)
{
    TH_PUT_RECORD(th_orders_to(control->hosts->registry, task->host), TH_ORDER_RELEASE, task->ticket);
    TH_TRACE(control->hosts->tracer->writer, TH_RECORD_RELEASE, task->mark - 1,
             th_tracer_now(control->hosts->tracer));
}

static void release_due(ThControl *control)
{
    while (control->halted.head && (!control->paused || control->n_steps_owed > 0)) {
        const ThTask *task =
            control->tasks->by_ticket->pdata[GPOINTER_TO_INT(g_queue_pop_head(&control->halted))];
        /* Its worker may have been killed meanwhile. */
        if (task->state != TH_TASK_SENT)
            continue;
        release(control, task);
        control->n_steps_owed -= control->paused;
    }
}

static void set_paused(ThControl *control, bool paused)
{
    if (paused == control->paused)
        return;
    control->paused = paused;
    control->n_steps_owed = 0;
    order_all(control, TH_ORDER_HALT_AT, TH_EVERY_STEP, paused);
    TH_TRACE(control->hosts->tracer->writer, TH_RECORD_PAUSE, th_tracer_now(control->hosts->tracer), paused);
}

ThControl *th_control_new(ThHosts *hosts, const ThTaskTable *tasks, int descriptor)
{
    ThControl *control = g_new(ThControl, 1);

    *control = (ThControl){.hosts = hosts,
                           .tasks = tasks,
                           .descriptor = descriptor,
                           .heard = g_string_new(NULL),
                           .breaks = g_new0(bool, hosts->options->plan->steps->len + 1)};
    set_paused(control, true);
    return control;
}

void th_control_brief_host(const ThControl *control, int host)
{
    ThWriter *orders = th_orders_to(control->hosts->registry, host);

    TH_PUT_RECORD(orders, TH_ORDER_HALT_AT, TH_EVERY_STEP, control->paused);
    for (guint step = 1; step <= control->hosts->options->plan->steps->len; step++)
        TH_PUT_RECORD(orders, TH_ORDER_HALT_AT, step, control->breaks[step]);
}

void th_control_brief_hosts(ThControl *control)
{
    g_queue_clear(&control->halted);
    for (int host = 0; host < control->hosts->options->n_hosts; host++)
        th_control_brief_host(control, host);
}

void th_control_free(ThControl *control)
{
    g_string_free(control->heard, TRUE);
    g_queue_clear(&control->halted);
    g_free(control->breaks);
    g_free(control);
}

static void set_breakpoint(const ThControl *control, const char *id, bool on)
{
    const GPtrArray *steps = control->hosts->options->plan->steps;

    for (guint i = 0; i < steps->len; i++) {
        const ThStep *step = steps->pdata[i];
        g_autofree char *full_id = th_step_full_id(step);
        if (step->kind == TH_STEP_CALL && g_str_equal(full_id, id)) {
            order_all(control, TH_ORDER_HALT_AT, step->number, control->breaks[step->number] = on);
            return;
        }
    }
    fprintf(stderr, _("thence: warning: no node '%s' calls a routine\n"), id);
}

static void carry_out(ThControl *control, const char *command)
{
    if (g_str_equal(command, "step")) {
        control->n_steps_owed += control->paused;
        set_paused(control, true);
    } else if (g_str_equal(command, "pause") || g_str_equal(command, "continue")) {
        set_paused(control, command[0] == 'p');
    } else if (g_str_has_prefix(command, "break ") || g_str_has_prefix(command, "unbreak ")) {
        const char *id = strchr(command, ' ');
        set_breakpoint(control, id + strspn(id, " "), command[0] == 'b');
    } else if (g_str_has_prefix(command, "probe ") || g_str_has_prefix(command, "unprobe ")) {
        const char *name = strchr(command, ' ');
        g_autofree char *refusal =
            th_set_probe(control->hosts->tracer, name + strspn(name, " "), command[0] == 'p');
        if (refusal)
            fprintf(stderr, _("thence: warning: %s\n"), refusal);
    } else if (command[0] != '\0') {
        fprintf(stderr,
                _("thence: warning: '%s' is not pause, step, continue, break ID or unbreak ID, nor probe or "
                  "unprobe NODE:ARG\n"),
                command);
    }
    release_due(control);
}

void th_control_listen(ThControl *control)
{
    char text[LONGEST_COMMAND];

    if (control->descriptor < 0 || poll(&(struct pollfd){control->descriptor, POLLIN}, 1, 0) <= 0)
        return;
    ssize_t got = read(control->descriptor, text, sizeof text);
    for (ssize_t i = 0; i < got; i++) {
        if (text[i] == '\n') {
            carry_out(control, g_strstrip(control->heard->str));
            g_string_truncate(control->heard, 0);
        } else if (control->heard->len < LONGEST_COMMAND) {
            g_string_append_c(control->heard, text[i]);
        }
    }
    if (got <= 0) {
        control->descriptor = -1;
        for (guint step = 1; step <= control->hosts->options->plan->steps->len; step++)
            order_all(control, TH_ORDER_HALT_AT, step, control->breaks[step] = false);
        carry_out(control, "continue");
    }
    th_orders_flush(control->hosts);
}

/* The elements come in row-major order, and are shown flat. */
static char *read_value(const ThOperand *operand, ThReader *message)
{
    GString *text = g_string_new(NULL);
    size_t size = th_type_size(operand->type);
    int64_t total = th_get(message);
    int count = th_get_below(message, (int)(TH_PREVIEW_BYTES / size) + 1);
    ThCell elements[TH_PREVIEW_BYTES / sizeof(ThCell)] = {0};
    bool is_array = operand->box && operand->slices != 0;

    th_get_elements(message, operand->type, elements, (size_t)count * size);
    g_string_append(text, is_array ? "[" : "");
    for (int i = 0; i < count; i++) {
        g_string_append(text, i > 0 ? ", " : "");
        th_append_value(text, th_value_load(operand->type, (char *)elements + (size_t)i * size));
    }
    g_string_append(text, count < total ? ", …]" : is_array ? "]" : "");
    return g_string_free(text, FALSE);
}

/* The host has only their values, and the coordinator knows them anyway. */
static char *describe_handles(const ThOperand *operand, ThReader *message)
{
    g_autoptr(ThArray) own = th_operand_assemble(operand);
    g_autoptr(ThArray) handles = th_array_reorder(own, false);
    GString *text = g_string_new(handles->view.rank > 0 ? "[" : "");
    const char *quote = operand->type == TH_OBJECT ? "" : "\"";
    size_t bytes;

    th_get(message);
    th_get(message);
    th_get_blob(message, &bytes);
    for (int64_t i = 0; i < th_view_count(&handles->view) && text->len <= TH_PREVIEW_BYTES; i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", quote);
        th_append_value(text, th_value_load(operand->type, th_array_element(handles, i)));
        g_string_append(text, quote);
    }
    if (text->len > TH_PREVIEW_BYTES + 2 * strlen(quote))
        g_string_append_printf(g_string_truncate(text, TH_PREVIEW_BYTES + 1), "…%s", quote);
    return g_string_free(g_string_append(text, handles->view.rank > 0 ? "]" : ""), FALSE);
}

static char *describe_section(const ThStep *step, int arg, const ThOperand *operand)
{
    const ThExpr *argument = step->arguments ? step->arguments[arg] : NULL;

    if (operand->name && operand->box)
        return th_operand_describe(operand);
    return argument && argument->op == TH_OP_SECTION && argument->section->variable->rank == 0
               ? g_strdup(argument->section->variable->name)
               : NULL;
}

void th_control_take_halt(ThControl *control, ThTask *task, ThReader *message)
{
    ThTraceWriter *writer = control->hosts->tracer->writer;
    const ThStep *step = task->origin.step;
    int worker = th_get_below(message, th_count_workers(control->hosts->options, task->host));
    bool at_breakpoint = th_get(message) != 0;

    if (at_breakpoint && control->descriptor >= 0)
        set_paused(control, true);
    TH_TRACE(writer, TH_RECORD_HALT, task->mark - 1,
             th_tracer_lane(control->hosts->tracer, task->host, worker),
             th_tracer_now(control->hosts->tracer), at_breakpoint, step->routine->n_args);
    for (int i = 0; i < th_task_n_passed(task); i++) {
        g_autofree char *value = (th_type_is_number(task->operands[i].type) ? read_value : describe_handles)(
            &task->operands[i], message);
        if (i == step->routine->n_args)
            break;
        g_autofree char *section = describe_section(step, i, &task->operands[i]);
        th_trace_put_string(writer, step->routine->args[i].name);
        th_trace_put_string(writer, section);
        th_trace_put_string(writer, step->routine->args[i].intent == TH_INTENT_OUT ? NULL : value);
    }
    th_take_samples(control->hosts->tracer, TH_RECORD_HALT_SAMPLE, task, message);
    g_queue_push_tail(&control->halted, GINT_TO_POINTER(task->ticket));
    release_due(control);
}
