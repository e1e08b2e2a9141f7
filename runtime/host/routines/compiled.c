/* Passing strings and paths to C and Fortran. For text, a stub takes the extent after the last as the length
 * of each element. */
#include "host/routines/languages.h"

#include <stdlib.h>

/* Fortran's elements are padded with blanks; C's each end with a NUL. */
static void *fill_buffer(ThCall *call, const ThArgument *argument, const char **texts, int64_t count,
                         size_t length)
{
    bool is_fortran = call->routine->language == TH_LANGUAGE_FORTRAN;
    size_t stride = length + !is_fortran;
    char *buffer = th_call_alloc(call, (size_t)count * stride + 1);

    if (is_fortran)
        memset(buffer, ' ', (size_t)count * stride);
    for (int64_t i = 0; texts && i < count; i++) {
        if (strlen(texts[i]) > length)
            th_call_fail(call, TH_CAUSE_LONG_STRING, argument - call->arguments, "");
        else
            memcpy(buffer + (size_t)i * stride, texts[i], strlen(texts[i]));
    }
    return buffer;
}

static void *pass_text(ThCall *call, const ThArgument *argument, int64_t *extents)
{
    const ThArgSpec *spec = argument->spec;
    const char *path = argument->path;
    const char **texts = path ? &path : argument->texts;
    int64_t count = path ? 1 : th_argument_count(argument);
    int rank = path ? 0 : spec->rank;
    size_t length = (size_t)spec->length;

    if (rank > 0 && length == 0 && call->routine->language != TH_LANGUAGE_FORTRAN)
        return (void *)texts;
    for (int64_t i = 0; spec->length == 0 && i < count; i++)
        length = strlen(texts[i]) > length ? strlen(texts[i]) : length;
    if (rank < TH_MAX_RANK)
        extents[rank] = (int64_t)length;
    return fill_buffer(call, argument, texts, count, length);
}

static void take_strings(ThCall *call, ThArgument *argument, const char *buffer)
{
    bool is_fortran = call->routine->language == TH_LANGUAGE_FORTRAN;
    size_t room = (size_t)argument->spec->length;

    th_argument_make_texts(call, argument, th_argument_count(argument));
    for (int64_t i = 0; i < argument->n_texts; i++, buffer += room + !is_fortran) {
        size_t length = strnlen(buffer, room + !is_fortran);
        if (length > room)
            th_call_fail(call, TH_CAUSE_LONG_STRING, argument - call->arguments, "");
        while (is_fortran && length > 0 && buffer[length - 1] == ' ')
            length--;
        argument->texts[i] = th_call_printf(call, "%.*s", (int)length, buffer);
    }
}

/* See ThBinder. */
static void take_sized(ThCall *call, ThArgument *argument, void *elements, const int64_t *extents)
{
    if (elements == argument->elements) {
        th_call_fail(call, TH_CAUSE_PROTOCOL, 0, "");
        return;
    }
    memcpy(argument->extents, extents, TH_MAX_RANK * sizeof *extents);
    argument->bytes = th_argument_count(argument) * (int64_t)th_type_size(argument->spec->type);
    argument->elements =
        memcpy(th_call_alloc(call, (size_t)argument->bytes), elements, (size_t)argument->bytes);
    free(elements);
}

void th_run_compiled(ThCall *call)
{
    const ThRoutineSpec *routine = call->routine;
    int n_args = routine->n_operands - routine->returns;
    void *pointers[TH_MAX_OPERANDS];
    int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
    const char *result = NULL;

    for (int i = 0; i < routine->n_operands; i++) {
        const ThArgument *argument = &call->arguments[i];
        memcpy(extents[i], argument->extents, sizeof extents[i]);
        pointers[i] = th_type_is_number(argument->spec->type) ? argument->elements
                      : i < n_args                            ? pass_text(call, argument, extents[i])
                                                              : (void *)&result;
    }
    if (call->cause != TH_CAUSE_NONE)
        return;
    call->caller->stubs[routine->number](pointers, (const int64_t(*)[TH_MAX_RANK])extents);

    for (int i = 0; i < routine->n_operands; i++) {
        ThArgument *argument = &call->arguments[i];
        if (th_type_is_number(argument->spec->type) && argument->is_returned)
            take_sized(call, argument, pointers[i], extents[i]);
        if (argument->spec->type != TH_STRING || !argument->is_returned)
            continue;
        if (i < n_args)
            take_strings(call, argument, pointers[i]);
        else
            th_argument_make_texts(call, argument, 1)[0] = th_call_printf(call, "%s", result ? result : "");
    }
}
