/* The stages of a call that are the same in every language: unpacking its values, and writing its results. */
#include "host/routines/caller.h"

#include "host/routines/files.h"
#include "host/routines/languages.h"
#include "host/shared/memory-use.h"

#include <unistd.h>

static bool is_returned(const ThCall *call, const ThArgument *argument)
{
    bool is_open = false;

    for (int d = 0; d < argument->spec->rank; d++)
        is_open |= argument->extents[d] == TH_OPEN_EXTENT;
    return argument->spec->intent != TH_INTENT_IN && (is_open || !th_type_is_number(argument->spec->type) ||
                                                      call->routine->language == TH_LANGUAGE_SHELL);
}

static void unpack_values(ThCall *call, ThArgument *argument)
{
    const ThArgSpec *spec = argument->spec;
    ThReader *values = &argument->values;
    int64_t count = th_argument_count(argument);

    values->bad |= count > values->end - values->next;
    th_argument_make_texts(call, argument, values->bad ? 0 : count);
    for (int64_t i = 0; i < argument->n_texts && !values->bad && call->cause == TH_CAUSE_NONE; i++)
        argument->texts[i] = spec->type == TH_STRING ? th_get_string(values)
                             : spec->type == TH_FILE
                                 ? th_lay_out_file(call, values, spec->intent != TH_INTENT_IN)
                                 : th_find_pickle(call, values);
    if (values->bad)
        th_call_fail(call, TH_CAUSE_PROTOCOL, 0, "");
}

static void choose_path(ThCall *call, ThArgument *argument)
{
    const ThArgSpec *spec = argument->spec;

    if (spec->type == TH_OBJECT) {
        argument->path =
            th_call_subdirectory(call, th_call_printf(call, "pickles-%td", argument - call->arguments));
    } else if (spec->type == TH_FILE && spec->intent == TH_INTENT_OUT) {
        const char *directory = th_call_subdirectory(call, "out");
        argument->path = spec->rank > 0
                             ? th_call_subdirectory(call, th_call_printf(call, "out/%s", spec->name))
                             : th_call_printf(call, "%s/%s%s", directory, spec->name, spec->suffix);
    }
}

static void find_files(ThCall *call, ThArgument *argument)
{
    if (argument->path && argument->spec->rank > 0)
        th_list_files(call, argument);
    else if (argument->path)
        th_argument_make_texts(call, argument, 1)[0] = argument->path;
    for (int64_t i = 0; i < argument->n_texts; i++) {
        if (argument->texts[i][0] != '\0' && access(argument->texts[i], F_OK) != 0 &&
            argument->spec->rank == 0)
            th_call_fail(call, TH_CAUSE_NO_OUTPUT, argument - call->arguments, "");
    }
}

/* What came in a list has only a length, unless that fits the shape that is wanted. */
static void put_result(ThCall *call, const ThArgument *argument)
{
    const ThArgSpec *spec = argument->spec;
    ThWriter *results = &call->results;
    bool is_number = th_type_is_number(spec->type);

    if (is_number && call->routine->language == TH_LANGUAGE_SHELL) {
        th_take_in_file(call, argument->path, true);
        return;
    }
    if (is_number || (argument->n_texts == th_argument_count(argument) && spec->rank != 1)) {
        th_put(results, spec->rank);
        th_put_words(results, argument->extents, (size_t)spec->rank);
    } else {
        TH_PUT(results, 1, argument->n_texts);
    }
    if (is_number)
        th_put_bytes(results, argument->elements, (size_t)argument->bytes);
    for (int64_t i = 0; i < argument->n_texts && call->cause == TH_CAUSE_NONE; i++) {
        if (spec->type == TH_STRING)
            th_put_string(results, argument->texts[i]);
        else
            th_take_in_file(call, argument->texts[i], spec->type == TH_FILE);
    }
}

static void collect_results(ThCall *call)
{
    ThArgument *end = call->arguments + call->routine->n_operands;

    for (ThArgument *argument = call->arguments; argument < end && call->cause == TH_CAUSE_NONE; argument++) {
        if (argument->is_returned && argument->spec->type == TH_FILE)
            find_files(call, argument);
    }
    for (const ThArgument *argument = call->arguments; argument < end && call->cause == TH_CAUSE_NONE;
         argument++) {
        if (!argument->is_returned)
            continue;
        th_writer_begin(&call->results);
        put_result(call, argument);
    }
}

bool th_prepare_call(ThCall *call)
{
    return call->routine->language != TH_LANGUAGE_PYTHON || th_prepare_python(call);
}

void th_make_call(ThCall *call)
{
    const ThRoutineSpec *routine = call->routine;

    for (int i = 0; i < routine->n_operands; i++) {
        ThArgument *argument = &call->arguments[i];
        argument->spec = &routine->operands[i];
        argument->is_returned = is_returned(call, argument);
        if (!th_type_is_number(argument->spec->type) && argument->spec->intent != TH_INTENT_OUT)
            unpack_values(call, argument);
        if (argument->is_returned)
            choose_path(call, argument);
    }
    if (call->cause == TH_CAUSE_NONE)
        (routine->language == TH_LANGUAGE_PYTHON  ? th_run_python
         : routine->language == TH_LANGUAGE_SHELL ? th_run_script
                                                  : th_run_compiled)(call);
    collect_results(call);
    th_review_copies(call);
    if (routine->language == TH_LANGUAGE_SHELL)
        th_keep_script_directory(call);
}

int64_t th_caller_take_peak_memory(const ThCaller *caller, int routine)
{
    ThLanguage language = caller->table->routines[routine].language;

    return language == TH_LANGUAGE_SHELL
               ? caller->script_memory
               : th_take_peak_memory(language == TH_LANGUAGE_PYTHON ? caller->groups[TH_PYTHON_GROUP]
                                                                    : getpid());
}

void th_caller_clear(ThCaller *caller)
{
    th_stop_python(caller);
    th_drop_copies(caller);
}
