/* Each host has a queue of contents. They go a chunk at a time between the coordinator's other work, so a
 * large file holds up only the calls that wait for it, and takes little memory. */
#include "coordinator/hosts/uploads.h"

#include "coordinator/hosts/orders.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define MOST_FILES_WEIGHED 64

/* Without contents it stands for the piece that a job waits for. */
typedef struct {
    ThContents *contents;
    int64_t sent;
    int64_t piece;
    ThReceipt receipt;
} Upload;

typedef struct {
    ThHosts *hosts;
    int host;
    int64_t bytes;
} Tally;

static void free_upload(void *data)
{
    g_clear_pointer(&((Upload *)data)->contents, th_contents_unref);
    g_free(data);
}

static void order_forgetting(const ThContents *contents, void *data)
{
    ThHosts *hosts = data;

    for (int host = 1; host < hosts->options->n_hosts; host++) {
        if (th_contents_are_on(contents, host))
            TH_PUT_RECORD(th_orders_to(hosts->registry, host), TH_ORDER_FORGET_CONTENTS,
                          contents->id.words[0], contents->id.words[1]);
    }
}

void th_uploads_init(ThHosts *hosts)
{
    hosts->uploads = g_new0(GQueue, hosts->options->n_hosts);
    if (hosts->options->contents)
        th_contents_watch(order_forgetting, hosts);
}

static void forget_holder(ThContents *contents, void *host)
{
    contents->holders[GPOINTER_TO_INT(host) / 8] &= (uint8_t) ~(1 << GPOINTER_TO_INT(host) % 8);
}

static void forget_holders(ThContents *contents, void *unused)
{
    bool is_linked = th_contents_are_on(contents, 0);

    memset(contents->holders, 0, sizeof contents->holders);
    if (is_linked)
        th_contents_note_holder(contents, 0);
}

static void drop_uploads(ThHosts *hosts, int host)
{
    hosts->n_uploads -= (int)hosts->uploads[host].length;
    g_queue_clear_full(&hosts->uploads[host], free_upload);
}

void th_uploads_forget_host(ThHosts *hosts, int host)
{
    if (hosts->options->contents)
        th_contents_foreach(forget_holder, GINT_TO_POINTER(host));
    drop_uploads(hosts, host);
}

void th_uploads_forget(ThHosts *hosts)
{
    if (hosts->options->contents)
        th_contents_foreach(forget_holders, NULL);
    for (int host = 0; host < hosts->options->n_hosts; host++)
        drop_uploads(hosts, host);
}

void th_uploads_clear(ThHosts *hosts)
{
    th_uploads_forget(hosts);
    if (hosts->options->contents)
        th_contents_watch(NULL, NULL);
    g_free(hosts->uploads);
}

static void enqueue(ThHosts *hosts, int host, Upload upload)
{
    g_queue_push_tail(&hosts->uploads[host], g_memdup2(&upload, sizeof upload));
    hosts->n_uploads++;
}

static void fail_to_read(ThHosts *hosts, const ThContents *contents, int error)
{
    th_status_fail(hosts->status, _("%s: error: %s"), contents->path,
                   error == ENODATA ? _("it has changed during the run") : g_strerror(error));
}

static void upload_contents(ThContents *contents, void *data)
{
    Tally *tally = data;
    char path[PATH_MAX];

    if (th_contents_are_on(contents, tally->host))
        return;
    th_contents_note_holder(contents, tally->host);
    if (tally->host > 0) {
        enqueue(tally->hosts, tally->host, (Upload){th_contents_ref(contents)});
        tally->bytes += contents->bytes;
    } else if (contents->is_input) {
        th_contents_path(path, tally->hosts->options->contents, contents->id);
        if (symlink(contents->path, path) != 0)
            fail_to_read(tally->hosts, contents, errno);
    }
}

int64_t th_upload(ThHosts *hosts, const ThInterned *value, int host)
{
    Tally tally = {hosts, host};

    th_interned_foreach_contents(value, upload_contents, &tally);
    return tally.bytes;
}

int64_t th_await_uploads(ThHosts *hosts, const ThTask *task, const char *name, int64_t bytes)
{
    if (!hosts->uploads[task->host].head)
        return 0;

    Upload upload = {.piece = th_new_piece_id(hosts->registry),
                     .receipt = {0, TH_COORDINATOR, th_status_now(hosts->status)}};
    hosts->statistics.bytes_between_hosts += bytes;
    if (hosts->tracer && bytes > 0)
        upload.receipt.tag = th_tracer_contents(task, name, bytes, false);
    enqueue(hosts, task->host, upload);
    TH_PUT_RECORD(th_orders_to(hosts->registry, task->host), TH_ORDER_EXPECT, upload.piece, 1);
    th_put(&hosts->inputs, upload.piece);
    return upload.piece;
}

/* Returns whether the upload is through. */
static bool put_next(ThHosts *hosts, ThWriter *orders, Upload *upload)
{
    const ThContents *contents = upload->contents;

    if (!contents) {
        th_put_data(orders, TH_ORDER_DATA, upload->piece, TH_UINT8, "", &(ThView){0}, 0, upload->receipt);
        return true;
    }
    int error = th_put_contents_chunk(orders, TH_ORDER_CONTENTS, contents->path, contents->id,
                                      contents->bytes, &upload->sent);
    if (error != 0)
        fail_to_read(hosts, contents, error);
    return upload->sent >= contents->bytes || error != 0;
}

void th_upload_some(ThHosts *hosts)
{
    for (int host = 1; host < hosts->options->n_hosts; host++) {
        GQueue *queue = &hosts->uploads[host];
        if (!queue->head)
            continue;
        ThWriter *orders = th_orders_to(hosts->registry, host);
        while (queue->head && orders->length * sizeof(int64_t) < TH_CHUNK_BYTES) {
            if (!put_next(hosts, orders, queue->head->data))
                continue;
            free_upload(g_queue_pop_head(queue));
            hosts->n_uploads--;
        }
        th_orders_send(hosts, host);
    }
}

static void weigh_contents(ThContents *contents, void *data)
{
    Tally *tally = data;
    tally->bytes += th_contents_are_on(contents, tally->host) ? 0 : contents->bytes;
}

int64_t th_count_missing_contents(const ThTask *task, int host)
{
    Tally tally = {.host = host};

    for (const ThOperand *operand = task->operands; host > 0 && operand < task->operands + task->n_operands;
         operand++) {
        if (operand->type <= TH_STRING ||
            (operand->box &&
             (!operand->parts.first || th_box_volume(operand->box, operand->rank) > MOST_FILES_WEIGHED)))
            continue;
        g_autoptr(ThArray) handles = th_operand_assemble(operand);
        for (int64_t i = 0; i < th_view_count(&handles->view); i++) {
            const ThInterned *value = th_interned_at(th_array_element(handles, i));
            if (value->n_entries <= MOST_FILES_WEIGHED)
                th_interned_foreach_contents(value, weigh_contents, &tally);
        }
    }
    return tally.bytes;
}
