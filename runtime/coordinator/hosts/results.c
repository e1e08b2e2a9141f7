/* Decoding a call's results, and holding them against the shapes that are wanted. */
#include "coordinator/hosts/results.h"

#include "coordinator/hosts/failure-text.h"
#include "coordinator/tracing/records.h"

#include <glib/gi18n.h>

#define QUOTED_BYTES 200

typedef struct {
    ThHosts *hosts;
    ThTask *task;
    ThReader fields;
    const char *name; /* Of the first operand with contents. */
    int64_t bytes;    /* Of all the contents. */
} Decoding;

static void note_holder(ThContents *contents, void *data)
{
    Decoding *decoding = data;

    th_contents_note_holder(contents, decoding->task->host);
    decoding->bytes += contents->bytes;
}

static const ThInterned *get_value(Decoding *decoding, const ThOperand *operand, ThType type)
{
    const ThInterned *value = th_get_interned(&decoding->fields, type, decoding->hosts->options->contents);

    th_interned_foreach_contents(value, note_holder, decoding);
    decoding->name = decoding->name || decoding->bytes == 0 ? decoding->name : operand->name;
    return value;
}

static bool has_shape(const ThView *given, const ThView *wanted)
{
    bool fits = given->rank == wanted->rank;

    for (int d = 0; fits && d < wanted->rank; d++)
        fits = wanted->extents[d] == TH_OPEN_EXTENT || wanted->extents[d] == given->extents[d];
    return fits;
}

static char *quote_start(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize length = file ? g_mapped_file_get_length(file) : 0;
    g_autofree char *start = g_utf8_make_valid(length > 0 ? g_mapped_file_get_contents(file) : "",
                                               (gssize)MIN(length, QUOTED_BYTES));
    g_autoptr(GString) text = g_string_new(g_strchomp(start));

    g_string_replace(text, "\n", "\\n", 0);
    return g_strconcat(text->str, length > QUOTED_BYTES ? "..." : "", NULL);
}

static char *describe_shapes(const ThView *given, const ThView *wanted)
{
    g_autofree char *given_text = th_format_shape(given->rank, given->extents);
    g_autofree char *wanted_text = th_format_shape(wanted->rank, wanted->extents);

    if (wanted->rank == 0)
        return g_strdup(th_view_count(given) == 0 ? _("it holds no number")
                                                  : _("it holds more than one number"));
    return g_strdup_printf(_("it has shape %s, and %s is wanted"), given_text, wanted_text);
}

static void refuse(Decoding *decoding, int operand, const char *written, const char *cause)
{
    ThTask *task = decoding->task;
    const ThRoutine *routine = task->origin.step->routine;
    g_autofree char *what = th_describe_operand(routine, operand);

    if (!task->refusal)
        task->refusal = written ? g_strdup_printf(_("routine '%s' wrote \"%s\" for %s: %s"), routine->name,
                                                  written, what, cause)
                                : g_strdup_printf(_("what routine '%s' gave for %s does not fit: %s"),
                                                  routine->name, what, cause);
}

/* A text of no numbers has no width either. */
static void fill_in_empty_shape(ThArray *array, const ThView *wanted)
{
    for (int d = 1; array->view.rank == wanted->rank && array->view.extents[0] == 0 && d < wanted->rank; d++)
        array->view.extents[d] =
            wanted->extents[d] == TH_OPEN_EXTENT ? array->view.extents[d] : wanted->extents[d];
}

static ThArray *read_script_numbers(Decoding *decoding, int number)
{
    const ThOperand *operand = &decoding->task->operands[number];
    const ThInterned *file = get_value(decoding, operand, TH_FILE);
    ThView wanted = th_operand_shape(operand);
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    if (!file->contents) {
        refuse(decoding, number, NULL, _("it is a directory"));
        return NULL;
    }
    g_autoptr(ThArray) array = decoding->hosts->options->read_numbers(
        file->contents->path, file->text, operand->type, wanted.rank, warnings, &error);
    if (array)
        fill_in_empty_shape(array, &wanted);
    if (array && has_shape(&array->view, &wanted)) {
        if (warnings->len > 0 && th_view_count(&array->view) > 0 &&
            g_hash_table_add(decoding->hosts->doubted_routines, (void *)decoding->task->origin.step->routine))
            th_status_warn(decoding->hosts->status, _("in what routine '%s' wrote, %s"),
                           decoding->task->origin.step->routine->name, g_strchomp(warnings->str));
        return array->column_major ? th_array_reorder(array, false) : g_steal_pointer(&array);
    }
    g_autofree char *cause = array ? describe_shapes(&array->view, &wanted) : g_strdup(error->message);
    g_autofree char *written =
        g_str_has_suffix(file->text, ".npy") ? NULL : quote_start(file->contents->path);
    refuse(decoding, number, written, cause);
    return NULL;
}

static ThArray *read_elements(Decoding *decoding, int number)
{
    const ThOperand *operand = &decoding->task->operands[number];
    ThReader *fields = &decoding->fields;
    ThView wanted = th_operand_shape(operand), given = {th_get_below(fields, TH_MAX_RANK + 1)};

    for (int d = 0; d < given.rank; d++)
        given.extents[d] = th_get_within(fields, 0, INT64_MAX);
    /* Each element takes at least a byte of the message. */
    int64_t count = th_array_bytes(TH_UINT8, given.rank, given.extents);
    if ((fields->bad |= count < 0 || count > (fields->end - fields->next) * (int64_t)sizeof(int64_t)))
        return NULL;

    ThArray *array = th_array_new_small(operand->type, &given, operand->column_major);
    if (th_type_is_number(operand->type))
        th_get_elements(fields, operand->type, array->data, (size_t)count * th_type_size(operand->type));
    for (int64_t i = 0; !th_type_is_number(operand->type) && i < count; i++)
        ((ThCell *)(void *)array->data)[i] = get_value(decoding, operand, operand->type)->handle;
    if (!has_shape(&given, &wanted)) {
        g_autofree char *cause = describe_shapes(&given, &wanted);
        refuse(decoding, number, NULL, cause);
    }
    return array;
}

static void count_download(const Decoding *decoding)
{
    ThHosts *hosts = decoding->hosts;

    if (decoding->task->host == 0 || decoding->bytes == 0)
        return;
    hosts->statistics.bytes_between_hosts += decoding->bytes;
    if (!hosts->tracer)
        return;
    /* No receipts go with them, so the departure is reckoned from the link's speed. */
    const ThLinkSpeed *speed =
        &hosts->options->links[(size_t)decoding->task->host * hosts->options->n_hosts].alone;
    int64_t now = th_tracer_now(hosts->tracer);
    int64_t duration = (int64_t)((speed->latency + (double)decoding->bytes / speed->bandwidth) * 1e9);
    th_record_moved(hosts->tracer->writer,
                    th_tracer_contents(decoding->task, decoding->name, decoding->bytes, true) - 1,
                    MAX(now - duration, 0), now);
}

static GMappedFile *map_long_results(Decoding *decoding, ThReader *message)
{
    ThContents *contents = th_contents_in(decoding->hosts->options->contents, th_get_contents_id(message), 0);
    GMappedFile *file = g_mapped_file_new(contents->path, FALSE, NULL);

    th_contents_note_holder(contents, decoding->task->host);
    th_contents_unref(contents);
    decoding->bytes += file ? (int64_t)g_mapped_file_get_length(file) : 0;
    return file;
}

void th_take_results(ThHosts *hosts, ThTask *task, ThReader *message)
{
    Decoding decoding = {hosts, task};
    size_t bytes;
    const void *results = th_get_blob(message, &bytes);

    if ((message->bad |= !task->has_results || task->has_failed))
        return;
    g_autoptr(GMappedFile) file = bytes == 0 ? map_long_results(&decoding, message) : NULL;
    decoding.fields = file ? th_reader_open(g_mapped_file_get_contents(file), g_mapped_file_get_length(file))
                           : th_reader_open(results, bytes);
    for (int i = 0; i < task->n_operands && !decoding.fields.bad; i++) {
        bool is_scripts = task->origin.step->routine->language == TH_LANGUAGE_SHELL &&
                          th_type_is_number(task->operands[i].type);
        if (th_task_returns(task, i))
            th_task_set_result(task, i, (is_scripts ? read_script_numbers : read_elements)(&decoding, i));
    }
    message->bad |= decoding.fields.bad;
    if (!message->bad)
        count_download(&decoding);
}

static ThArray *blank_result(const ThOperand *operand)
{
    ThView shape = th_operand_shape(operand);
    return operand->box && operand->parts.first
               ? th_operand_assemble(operand)
               : th_array_new_small(operand->type, &shape, operand->column_major);
}

bool th_store_results(ThTask *task)
{
    for (int i = 0; i < task->n_operands; i++) {
        ThOperand *operand = &task->operands[i];
        ThCell flag;
        if (i == th_task_n_passed(task) && th_value_store(th_integer(task->has_failed), operand->type, &flag))
            th_copy_element(th_piece_learn(operand->output), &flag, operand->type);
        if (!th_task_returns(task, i))
            continue;
        if (task->has_failed)
            th_task_set_result(task, i, blank_result(operand));
        if (!task->results || !task->results->pdata[i])
            return false;
        if (!operand->output)
            continue;
        th_piece_adopt(operand->output, task->results->pdata[i]);
        th_task_set_result(task, i, NULL);
    }
    return true;
}
