/* A call's memory, its directory and its failure. */
#include "host/routines/call.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Each allocation starts with a link to the one before, in room that keeps the rest aligned. */
#define LINK_BYTES 16

void *th_call_alloc(ThCall *call, size_t bytes)
{
    void **allocation = th_reallocate(NULL, LINK_BYTES + bytes);

    *allocation = (void *)call->allocations;
    call->allocations = allocation;
    return memset((char *)allocation + LINK_BYTES, 0, bytes);
}

char *th_call_printf(ThCall *call, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    char *kept = memcpy(th_call_alloc(call, (size_t)length + 1), text, (size_t)length);
    free(text);
    return kept;
}

const char *th_call_subdirectory(ThCall *call, const char *name)
{
    if (!call->directory) {
        char *directory = th_call_printf(call, "%s/call-XXXXXX", call->caller->contents);
        th_call_check_file(call, mkdtemp(directory) ? 0 : errno, directory);
        call->directory = directory;
    }
    const char *path = th_call_printf(call, "%s/%s", call->directory, name);
    th_call_check_file(call, mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno, path);
    return path;
}

void th_call_clear(ThCall *call)
{
    static void **kept_by_setups;

    if (call->directory && !call->is_setup)
        th_remove_tree(call->directory);
    for (void **allocation = call->allocations, **next; allocation; allocation = next) {
        next = *allocation;
        if (call->is_setup) {
            *allocation = (void *)kept_by_setups;
            kept_by_setups = allocation;
        } else {
            free((void *)allocation);
        }
    }
    th_writer_clear(&call->results);
    th_writer_clear(&call->made);
}

/* Of a long text, the end says most. */
bool th_call_fail(ThCall *call, ThCause cause, int64_t number, const char *text)
{
    size_t length = strlen(text);

    if (call->cause != TH_CAUSE_NONE)
        return false;
    call->cause = cause;
    call->number = number;
    call->text = th_call_printf(
        call, "%s", text + (length < TH_FAILURE_TEXT_BYTES ? 0 : length - TH_FAILURE_TEXT_BYTES + 1));
    return false;
}

bool th_call_check_file(ThCall *call, int error, const char *path)
{
    return error == 0 || th_call_fail(call, TH_CAUSE_FILE, error, path);
}

int64_t th_argument_count(const ThArgument *argument)
{
    int64_t count = 1;

    for (int d = 0; d < argument->spec->rank; d++)
        count *= argument->extents[d] < 0 ? 0 : argument->extents[d];
    return count;
}

const char **th_argument_make_texts(ThCall *call, ThArgument *argument, int64_t count)
{
    argument->n_texts = count;
    return argument->texts = th_call_alloc(call, (size_t)(count + 1) * sizeof *argument->texts);
}
