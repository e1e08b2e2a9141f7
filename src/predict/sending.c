/* As a real agent sends: to the other hosts in turn, a chunk each, and for each host the most pressing first.
 */
#include "predict/simulation.h"

typedef struct {
    int host, rank;
    int64_t piece, tag;
} Destination;

typedef struct {
    ThHeapNode by_priority;
    int64_t piece, offset, bytes, sent;
    int64_t departure;
    GArray *destinations;
} Transfer;

typedef struct {
    GList link;
    ThHeap transfers;
} Target;

/* What a message carries of one transfer, for one host. */
typedef struct {
    Destination destination;
    int via;
    int64_t bytes, departure;
    bool is_last;
} Share;

typedef struct {
    ThSimulation *simulation;
    GArray *shares;
    int n_events; /* Its leaving, and its arrival at each host. */
} Message;

static guint hash_transfer(const void *data)
{
    const Transfer *transfer = data;
    return (guint)(transfer->piece * 31 + transfer->offset);
}

static gboolean carry_the_same(const void *a, const void *b)
{
    const Transfer *first = a, *second = b;
    return first->piece == second->piece && first->offset == second->offset && first->bytes == second->bytes;
}

GHashTable *th_transfer_set_new(void)
{
    return g_hash_table_new(hash_transfer, carry_the_same);
}

static void enqueue(ThModelledHost *host, Transfer *transfer)
{
    void *key = GINT_TO_POINTER(g_array_index(transfer->destinations, Destination, 0).host);
    Target *target = g_hash_table_lookup(host->by_target, key);

    if (!target) {
        target = g_new0(Target, 1);
        target->link.data = target;
        g_hash_table_insert(host->by_target, key, target);
    }
    if (!target->transfers.least)
        g_queue_push_tail_link(&host->targets, &target->link);
    th_heap_push(&target->transfers, &transfer->by_priority);
}

void th_sending_order(ThModelledHost *host, int64_t piece, int64_t priority, ThReader *recipe)
{
    ThSimulation *simulation = host->simulation;
    const ThTopology *topology = &simulation->pool->network.topology;
    Transfer wanted = {{.key = priority}, piece};
    Destination destination = {.host = (int)th_get(recipe)};
    ThView view;

    destination.tag = th_get(recipe);
    destination.piece = th_get(recipe);
    destination.rank = (th_topology_rank(topology, destination.host) -
                        th_topology_rank(topology, host->host) + topology->n_nodes) %
                       topology->n_nodes;
    th_get(recipe);
    wanted.offset = th_get(recipe);
    th_get_view(recipe, &view);
    wanted.bytes = th_view_count(&view);

    Transfer *transfer = g_hash_table_lookup(simulation->unstarted, &wanted);
    if (transfer) {
        g_array_append_val(transfer->destinations, destination);
        return;
    }
    transfer = g_memdup2(&wanted, sizeof wanted);
    transfer->destinations = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(Destination)), destination);
    if (simulation->scenario->multicast >= TH_MULTICAST_MULTIDESTINATION)
        g_hash_table_add(simulation->unstarted, transfer);
    enqueue(host, transfer);
}

void th_sending_resume(ThModelledHost *host, ThAwaited *piece)
{
    g_autoptr(GSList) transfers = g_slist_reverse(g_steal_pointer(&piece->transfers));

    for (const GSList *item = transfers; item; item = item->next)
        enqueue(host, item->data);
}

void th_sending_record(const ThSimulation *simulation, int64_t tag, int64_t departure, int via)
{
    if (tag == 0)
        return;
    th_record_moved(simulation->writer, tag - 1, departure - TH_EPOCH,
                    simulation->event_queue.now - TH_EPOCH);
    if (via != TH_NONE)
        th_trace_put(simulation->writer, via);
}

static void end_event(Message *message)
{
    if (--message->n_events > 0)
        return;
    g_array_unref(message->shares);
    g_free(message);
}

static void on_left(void *subject, int from)
{
    ThModelledHost *host = &((Message *)subject)->simulation->hosts[from];

    end_event(subject);
    host->is_sending = false;
    th_sending_start(host);
}

static void on_arrived(void *subject, int host)
{
    Message *message = subject;
    ThSimulation *simulation = message->simulation;

    for (guint i = 0; i < message->shares->len; i++) {
        const Share *share = &g_array_index(message->shares, Share, i);
        if (share->destination.host != host)
            continue;
        if (share->is_last)
            th_sending_record(simulation, share->destination.tag, share->departure, share->via);
        th_modelled_host_receive(&simulation->hosts[share->destination.host], share->destination.piece,
                                 share->bytes);
    }
    end_event(message);
}

static int compare_ranks(const void *a, const void *b)
{
    return ((const Destination *)a)->rank - ((const Destination *)b)->rank;
}

static bool passes_each(const ThNetworkSpec *network)
{
    return network->multicast == TH_MULTICAST_MULTIDESTINATION && th_topology_has_routers(&network->topology);
}

/* Returns the bytes that it added. A whole piece is passed on as it arrives. */
static int64_t add_chunk(ThModelledHost *host, Target *target, GArray *shares)
{
    ThSimulation *simulation = host->simulation;
    Transfer *transfer = (Transfer *)target->transfers.least;
    ThAwaited *source = g_hash_table_lookup(simulation->awaited, &transfer->piece);
    int64_t bytes = MIN(transfer->bytes - transfer->sent, TH_CHUNK_BYTES);

    if (source && (transfer->bytes < source->bytes || transfer->sent + bytes > source->received)) {
        source->transfers = g_slist_prepend(source->transfers, th_heap_pop(&target->transfers));
        return 0;
    }
    if (transfer->sent == 0) {
        g_hash_table_remove(simulation->unstarted, transfer);
        g_array_sort(transfer->destinations, compare_ranks);
        transfer->departure = simulation->event_queue.now;
    }
    bool is_last = (transfer->sent += bytes) == transfer->bytes;
    for (guint i = 0; i < transfer->destinations->len; i++) {
        const Destination *destination = &g_array_index(transfer->destinations, Destination, i);
        int via = i > 0 && passes_each(&simulation->pool->network) ? destination[-1].host : TH_NONE;
        g_array_append_vals(shares, &(Share){*destination, via, bytes, transfer->departure, is_last}, 1);
    }
    if (is_last) {
        g_array_unref(transfer->destinations);
        g_free(th_heap_pop(&target->transfers));
    }
    return bytes;
}

static void send(ThModelledHost *host, GArray *shares, int64_t bytes)
{
    Message *message = g_memdup2(&(Message){host->simulation, shares}, sizeof(Message));
    g_autofree int *to = g_new(int, shares->len);
    int n_to = 0;

    for (guint i = 0; i < shares->len; i++) {
        to[n_to] = g_array_index(shares, Share, i).destination.host;
        n_to += n_to == 0 || to[n_to] != to[n_to - 1];
    }
    message->n_events = n_to + 1;
    host->is_sending = true;
    th_network_send(host->simulation->network,
                    &(ThPacket){host->host, to, n_to, bytes, on_left, on_arrived, message});
}

void th_sending_start(ThModelledHost *host)
{
    while (!host->is_sending && host->targets.head) {
        Target *target = g_queue_pop_head_link(&host->targets)->data;
        g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(Share));
        int64_t bytes = 0;
        int n_to = 1;

        /* Small pieces share a message, unless one is for several hosts. */
        for (const Transfer *next; (next = (Transfer *)target->transfers.least) &&
                                   bytes < TH_CHUNK_BYTES / 4 &&
                                   (bytes == 0 || (n_to == 1 && next->destinations->len == 1));) {
            n_to = (int)next->destinations->len;
            bytes += add_chunk(host, target, shares);
        }
        if (target->transfers.least)
            g_queue_push_tail_link(&host->targets, &target->link);
        if (bytes > 0)
            send(host, g_steal_pointer(&shares), bytes);
    }
}
