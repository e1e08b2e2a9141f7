/* A host's report of a failure, in words. */
#include "coordinator/hosts/failure-text.h"

#include "base/error.h"
#include "protocol/binding.h"

#include <errno.h>
#include <glib/gi18n.h>

static char *describe_signal(int number)
{
    const char *name = sigabbrev_np(number);

    return name ? g_strdup_printf("SIG%s (%s)", name, g_strsignal(number))
                : g_strdup_printf(_("signal %d"), number);
}

/* In the routine's own terms: its name for the arg, and its language's subscripts. */
static char *describe_element(const ThTask *task, int64_t number)
{
    const ThRoutine *routine = task->origin.step->routine;
    int place = (int)((uint64_t)number % TH_MAX_OPERANDS);
    int64_t element = number / TH_MAX_OPERANDS, subscripts[TH_MAX_RANK];
    bool is_fortran = routine->language == TH_LANGUAGE_FORTRAN;
    int rank = 0;

    if (place >= routine->n_args)
        return g_strdup(_("its result"));
    const ThOperand *operand = &task->operands[place];
    for (int i = 0; operand->box && i < operand->rank; i++) {
        int d = is_fortran ? i : operand->rank - 1 - i;
        int64_t extent = MAX(operand->box[d].hi - operand->box[d].lo, 1);
        if (operand->slices >> d & 1)
            subscripts[rank++] = element % extent;
        element /= extent;
    }

    GString *text = g_string_new(routine->args[place].name);
    for (int i = 0; i < rank; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT,
                               i > 0        ? ", "
                               : is_fortran ? "("
                                            : "[",
                               is_fortran ? subscripts[i] + 1 : subscripts[rank - 1 - i]);
    return g_string_free(g_string_append(text, rank == 0 ? "" : is_fortran ? ")" : "]"), FALSE);
}

static char *describe_misconduct(const ThTask *task, ThCause cause, int64_t number)
{
    const ThRoutine *routine = task->origin.step->routine;
    g_autofree char *element = describe_element(task, number);

    return g_strdup_printf(cause == TH_CAUSE_CHANGED_INPUT
                               ? _("routine '%s' changed %s, which is of an 'in' arg")
                               : _("routine '%s' did not set %s, which is of an 'out' arg"),
                           routine->name, element);
}

char *th_describe_difference(const ThTask *task, int64_t number)
{
    g_autofree char *step = th_step_describe(task->origin.step, task->origin.indices);
    g_autofree char *element = number >= 0 ? describe_element(task, number) : NULL;
    g_autofree char *difference =
        element ? g_strdup_printf(_("gave other bits for %s"), element) : g_strdup(_("failed"));

    return g_strdup_printf(_("routine '%s' is declared pure, but when the call of %s was repeated in a new "
                             "process, it %s. It may depend on static data, random numbers, the clock or a "
                             "file."),
                           task->origin.step->routine->name, step, difference);
}

static char *describe_signal_death(const char *who, const char *host, int number)
{
    g_autofree char *name = describe_signal(number);

    return g_strdup_printf(number == SIGXFSZ ? _("%s was killed by %s on host '%s': it wrote a larger file "
                                                 "than 'ulimit -f' allows")
                                             : _("%s was killed by %s on host '%s'"),
                           who, name, host);
}

static char *describe_stack_overflow(const char *who, const char *host, int64_t bytes)
{
    g_autofree char *size = g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);

    if (bytes == 0)
        return g_strdup_printf(
            _("%s was killed by SIGSEGV on host '%s', probably because a thread overflowed "
              "its stack; for OpenMP's threads, set OMP_STACKSIZE"),
            who, host);
    return g_strdup_printf(_("%s overflowed its stack of %s on host '%s'; it has local arrays that are too "
                             "large for that, or it recurses too deeply (see 'ulimit -s' and 'ulimit -v')"),
                           who, size, host);
}

/* The text's first line is XERBLA's name for the routine. */
static char *describe_illegal_argument(const char *who, int64_t number, const char *text)
{
    g_autofree char *name = g_utf8_make_valid(text, (gssize)strcspn(text, "\n"));

    return g_strdup_printf(_("%s failed: arg %jd of %s has an illegal value, says XERBLA"), who,
                           (intmax_t)number, g_strstrip(name));
}

static char *describe_failure(const char *who, const char *host, ThCause cause, int64_t number,
                              const char *text)
{
    g_autofree char *detail = NULL;

    switch (cause) {
    case TH_CAUSE_SIGNAL:
        return describe_signal_death(who, host, (int)number);
    case TH_CAUSE_STACK:
        return describe_stack_overflow(who, host, number);
    case TH_CAUSE_ILLEGAL_ARGUMENT:
        return describe_illegal_argument(who, number, text);
    case TH_CAUSE_STATE_LOST:
        detail = describe_signal((int)number);
        return g_strdup_printf(_("%s cannot run: the process of the calls before it was killed by %s on host "
                                 "'%s', and with it went their open files and static data"),
                               who, detail, host);
    case TH_CAUSE_FILE_LIMIT:
        detail = g_format_size((guint64)number);
        return g_strdup_printf(
            _("host '%s' has no room for its arrays: their shared memory counts as a file, "
              "and 'ulimit -f' allows only %s"),
            host, detail);
    case TH_CAUSE_EXIT:
        return g_strdup_printf(_("%s called exit or STOP, with status %d, on host '%s'"), who, (int)number,
                               host);
    case TH_CAUSE_MEMORY:
        detail = g_format_size((guint64)number);
        return g_strdup_printf(_("host '%s' is out of memory: it has no room for %s"), host, detail);
    case TH_CAUSE_DISK:
        detail = th_describe_errno((int)number);
        return g_strdup_printf(
            _("host '%s' has more arrays than its memory holds, and cannot keep them in %s: %s; "
              "TMPDIR there may name another place"),
            host, text, detail);
    case TH_CAUSE_READ:
        detail = g_file_read_link(text, NULL);
        return g_strdup_printf(_("host '%s' cannot read %s: %s"), host, detail ? detail : text,
                               number == ENODATA ? _("it has changed during the run")
                                                 : g_strerror((int)number));
    case TH_CAUSE_STARVED:
        return g_strdup_printf(_("host '%s' is out of memory: the kernel has killed %s"), host, who);
    case TH_CAUSE_FILE:
        detail = number == ENOTSUP ? g_strdup(_("it is neither a file nor a directory"))
                                   : th_describe_errno((int)number);
        return g_strdup_printf(_("%s failed on host '%s': %s: %s"), who, host, text, detail);
    case TH_CAUSE_OVERFLOW:
        return g_strdup(_("integer overflow"));
    case TH_CAUSE_SYSTEM:
        detail = number != 0 ? th_describe_errno((int)number) : g_utf8_make_valid(text, -1);
        return g_strdup_printf(_("host '%s' cannot run the program: %s"), host, detail);
    default:
        return g_strdup_printf(_("host '%s' got a message that it does not understand"), host);
    }
}

char *th_describe_operand(const ThRoutine *routine, int64_t operand)
{
    return operand >= 0 && operand < routine->n_args
               ? g_strdup_printf(_("arg '%s'"), routine->args[operand].name)
               : g_strdup(_("its result"));
}

static char *describe_status(const ThRoutine *routine, const char *host, int64_t status)
{
    g_autofree char *who = g_strdup_printf(_("routine '%s'"), routine->name);

    return status < 0 ? describe_signal_death(who, host, (int)-status)
                      : g_strdup_printf(_("%s ended with status %d on host '%s'"), who, (int)status, host);
}

static char *describe_misfit(const char *who, const char *operand, const char *text)
{
    char *next;
    ThMisfit kind = (ThMisfit)g_ascii_strtoll(text, &next, 10);
    int dimension = (int)g_ascii_strtoll(next, &next, 10);
    intmax_t own = g_ascii_strtoll(next, &next, 10), given = g_ascii_strtoll(next, &next, 10);

    switch (kind) {
    case TH_MISFIT_EXTENT:
        return g_strdup_printf(
            _("%s of %s has extent %jd in dimension %d, but the routine's own array has %jd"), operand, who,
            given, dimension, own);
    case TH_MISFIT_LOWER_BOUND:
        return g_strdup_printf(
            _("the array for %s of %s is allocated from %jd in dimension %d, and not from %jd; "
              "declare its lower bounds, as in lower=\"%jd\", in every routine that has it"),
            operand, who, own, dimension, given, own);
    case TH_MISFIT_UNALLOCATED:
        return g_strdup_printf(_("%s of %s is not allocated when the call ends"), operand, who);
    case TH_MISFIT_REDIRECTED:
        return g_strdup_printf(
            _("the pointer for %s of %s has been given other memory, whose size is not known; declare "
              "the arg's shape, without '*'"),
            operand, who);
    case TH_MISFIT_UNKNOWN_SIZE:
        return g_strdup_printf(_("%s of %s cannot find its own size; give its variable a shape without '*'"),
                               operand, who);
    default:
        return g_strdup_printf(_("a string for %s of %s has %jd bytes, and there is room for %jd"), operand,
                               who, given, own);
    }
}

static char *describe_routine_failure(const ThRoutine *routine, const char *host, ThCause cause,
                                      int64_t number, const char *text)
{
    g_autofree char *who = g_strdup_printf(_("routine '%s'"), routine->name);
    g_autofree char *operand = th_describe_operand(routine, number);

    switch (cause) {
    case TH_CAUSE_OVERDUE:
        return g_strdup_printf(_("routine '%s' ran past its time limit of %g s on host '%s'"), routine->name,
                               routine->time_limit, host);
    case TH_CAUSE_STATUS:
        return describe_status(routine, host, number);
    case TH_CAUSE_EXCEPTION:
        return g_strdup_printf(_("%s raised an exception on host '%s'"), who, host);
    case TH_CAUSE_BAD_RETURN:
        return g_strdup_printf(_("what %s returned does not fit: %s"), who, text);
    case TH_CAUSE_NO_OUTPUT:
        return g_strdup_printf(_("%s did not make the file of %s on host '%s'"), who, operand, host);
    case TH_CAUSE_MISFIT:
        return describe_misfit(who, operand, text);
    case TH_CAUSE_LONG_STRING:
        return g_strdup_printf(_("a string for %s of %s is longer than its 'length'"), operand, who);
    case TH_CAUSE_BAD_STRING:
        return g_strdup_printf(
            _("a string for %s of %s has a NUL, or has a newline where each is to be a line"), operand, who);
    default:
        return describe_failure(who, host, cause, number, text);
    }
}

/* Each line starts with its line end, as those of a backtrace do. */
static char *indent(const char *lines)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(lines));
    GString *text = g_string_new(trimmed[0] ? "\n" : "");

    g_string_replace(g_string_append(text, trimmed), "\n", "\n  ", 0);
    return g_string_free(text, FALSE);
}

static char *describe_script_end(const char *text)
{
    const char *line_end = strchrnul(text, '\n');
    g_autofree char *errors = indent(line_end + (*line_end != '\0'));
    g_autofree char *directory = g_strndup(text, (gsize)(line_end - text));
    g_autofree char *kept =
        directory[0] ? g_strdup_printf(_("Its directory is kept there, as %s"), directory) : NULL;

    return g_strconcat(errors, kept ? "\n  " : NULL, kept, NULL);
}

/* The lines that say where it failed, or NULL. */
static char *describe_place(const ThRunOptions *options, int host, const ThRoutine *routine, ThCause cause,
                            const char *text)
{
    const char *library = options->hosts[host].built_library;

    if (cause == TH_CAUSE_EXCEPTION)
        return indent(text);
    if (routine->language == TH_LANGUAGE_SHELL &&
        (cause == TH_CAUSE_STATUS || cause == TH_CAUSE_OVERDUE || cause == TH_CAUSE_NO_OUTPUT))
        return describe_script_end(text);
    return text[0] && library && th_routine_is_compiled(routine) && cause <= TH_CAUSE_UNSET_OUTPUT &&
                   cause != TH_CAUSE_ILLEGAL_ARGUMENT
               ? options->explain_backtrace(library, text)
               : NULL;
}

char *th_describe_routine_failure(const ThRunOptions *options, int host, const ThRoutine *routine,
                                  ThCause cause, int64_t number, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *what =
        describe_routine_failure(routine, options->hosts[host].name, cause, number, valid);
    g_autofree char *where = describe_place(options, host, routine, cause, valid);

    return g_strconcat(what, where, NULL);
}

char *th_describe_failure(const ThRunOptions *options, int host, const ThTask *task, ThCause cause,
                          int64_t number, const char *text)
{
    const char *name = options->hosts[host].name;

    if (!task || task->kind != TH_TASK_CALL)
        return describe_failure(_("a worker"), name, cause, number, text);
    if (cause == TH_CAUSE_CHANGED_INPUT || cause == TH_CAUSE_UNSET_OUTPUT)
        return describe_misconduct(task, cause, number);
    return th_describe_routine_failure(options, host, task->origin.step->routine, cause, number, text);
}
