/* Sending orders, and writing the one that sets a host up. */
#include "coordinator/hosts/orders.h"

#include "coordinator/hosts/uploads.h"

void th_orders_send(ThHosts *hosts, int host)
{
    ThWriter *orders = &hosts->registry->orders[host];

    if (hosts->states[host] > TH_HOST_READY)
        orders->length = 0;
    else
        th_link_flush(hosts->link, host, orders);
}

void th_orders_send_beyond(ThHosts *hosts, int host, size_t bytes)
{
    if (hosts->registry->orders[host].length * sizeof(int64_t) > bytes)
        th_orders_send(hosts, host);
}

void th_orders_flush(ThHosts *hosts)
{
    while (hosts->registry->addressed.count > 0)
        th_orders_send_beyond(hosts, th_host_set_pop(&hosts->registry->addressed), 0);
}

/* Of the hosts before `end` that are on the same machine as this one. */
static int count_slots_beside(const ThRunOptions *options, int host, int end)
{
    int slots = 0;

    for (const ThHostSpec *other = options->hosts; other < options->hosts + end; other++)
        slots += g_strcmp0(other->machine, options->hosts[host].machine) == 0 ? other->slots : 0;
    return slots;
}

static void put_contents_id(ThContents *contents, void *ids)
{
    th_put_contents_id(ids, contents->id);
}

static void supply(ThHosts *hosts, int host, const ThInterned *value, ThWriter *ids)
{
    th_upload(hosts, value, host);
    th_interned_foreach_contents(value, put_contents_id, ids);
}

/* The program's own files, and those that its setups take. */
static void put_needed_contents(ThHosts *hosts, int host, ThWriter *orders)
{
    const ThRunOptions *options = hosts->options;
    ThWriter ids = {0};

    for (int i = 0; i < options->plan->n_attachments; i++)
        supply(hosts, host, options->files->attachments[i], &ids);
    for (int i = 0; i < options->plan->n_python_sources; i++)
        supply(hosts, host, options->files->python_sources[i], &ids);
    for (guint number = 0; options->setups && number < options->setups->len; number++) {
        const ThPackedCall *setup = options->setups->pdata[number];
        for (ThArray **array = setup->arrays; array < setup->arrays + setup->routine->n_args; array++) {
            for (int64_t i = 0; (*array)->type > TH_STRING && i < th_view_count(&(*array)->view); i++)
                supply(hosts, host, th_interned_at(th_array_element(*array, i)), &ids);
        }
    }
    th_put(orders, (int64_t)ids.length / 2);
    th_put_words(orders, ids.words, ids.length);
    th_writer_clear(&ids);
}

/* Only a run that guards its calls repeats any. */
static void put_repeated_routines(ThWriter *orders, const ThRunOptions *options)
{
    int count = options->is_debugged ? options->plan->n_routines : 0;
    bool *is_repeated = th_put_blob(orders, (size_t)count);

    for (int i = 0; i < count; i++)
        is_repeated[i] = options->plan->routines[i].pure;
}

static void put_setups(ThWriter *orders, const GPtrArray *setups, const ThHostSpec *spec)
{
    ThWriter message = {0};

    th_writer_begin(&message);
    for (guint i = 0; setups && i < setups->len; i++) {
        if (spec->library || !th_routine_is_compiled(((ThPackedCall *)setups->pdata[i])->routine))
            th_put_packed_call(&message, setups->pdata[i]);
    }
    th_put_bytes(orders, message.words, message.length * sizeof *message.words);
    th_writer_clear(&message);
}

static void put_needs(ThWriter *orders, const ThRunOptions *options, int host)
{
    const ThHostSpec *spec = &options->hosts[host];
    int count = options->needs ? options->plan->n_routines : 0;

    TH_PUT(orders, spec->memory, th_array_budget(spec), spec->n_gpus);
    for (int i = 0; i < spec->n_gpus; i++)
        th_put_string(orders, spec->gpus[i]);
    th_put(orders, count);
    for (int i = 0; i < count; i++) {
        ThNeeds needs = options->needs[i];
        bool fits = th_count_fitting(needs, th_host_means(spec)) > 0 &&
                    (needs.cores <= spec->slots || options->serial);
        TH_PUT(orders, needs.cores, needs.gpus, needs.memory, fits && options->plan->routines[i].called);
    }
}

void th_order_setup(ThHosts *hosts, int host)
{
    const ThRunOptions *options = hosts->options;
    const ThHostSpec *spec = &options->hosts[host];
    ThWriter *orders = th_orders_to(hosts->registry, host);

    TH_PUT_RECORD(orders, TH_ORDER_SETUP, host, spec->slots,
                  th_count_workers(hosts->options, host) > spec->slots, spec->shares_cores);
    TH_PUT(orders, count_slots_beside(options, host, host),
           count_slots_beside(options, host, options->n_hosts));
    TH_PUT(orders, options->serial, options->trace != NULL, options->is_debugged,
           options->is_controlled ? options->plan->steps->len : 0, (int64_t)(options->timeout * 1000));
    th_put_string(orders, spec->name);
    th_put_string(orders, spec->library ? spec->library : "");
    th_put_string(orders, spec->directory);
    th_put_string(orders, spec->interpreter ? spec->interpreter : "");
    th_put_string(orders, host == 0 && options->contents ? options->contents : "");
    th_put_routine_table(orders, options->plan, options->files);
    put_needed_contents(hosts, host, orders);
    put_repeated_routines(orders, options);
    put_setups(orders, spec->slots > 0 || options->plan->has_local_calls ? options->setups : NULL, spec);
    put_needs(orders, options, host);
    th_put(orders, spec->sees_files);
    th_put_string(orders, options->n_hosts > 1 && spec->ip_address ? spec->ip_address : "");
    th_put(orders, options->n_hosts);
    for (int peer = 0; peer < options->n_hosts; peer++)
        th_put(orders, options->hosts[peer].address);
}
