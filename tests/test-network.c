/* The modelled network, against closed forms. */
#include "predict/network.h"

#define BANDWIDTH 1e8
#define LATENCY 2e-6
#define OVERHEAD 1e-5
#define BYTES 100000
#define ON_THE_WIRE (BYTES / BANDWIDTH)

typedef struct {
    ThNetworkSpec spec;
    ThEventQueue event_queue;
    ThNetwork *network;
    int n_arrived;
    double first, last;
} Trial;

static void start(Trial *trial, ThShapeOfNetwork shape, int n_hosts, ThSwitching switching,
                  double total_bandwidth)
{
    *trial = (Trial){
        {th_topology_of(shape, n_hosts, 2), switching, BANDWIDTH, LATENCY, OVERHEAD, total_bandwidth}};
    trial->network = th_network_new(&trial->spec, &trial->event_queue);
}

static void ignore(void *subject, int number)
{
}

static void note_arrival(void *subject, int number)
{
    Trial *trial = subject;

    trial->last = (double)trial->event_queue.now / 1e9;
    if (trial->n_arrived++ == 0)
        trial->first = trial->last;
}

static void send_to(Trial *trial, int from, int to)
{
    th_network_send(trial->network, &(ThPacket){from, &to, 1, BYTES, ignore, note_arrival, trial});
}

/* Returns when the last arrived, less the overheads. */
static double finish(Trial *trial, int n_expected)
{
    th_event_queue_run(&trial->event_queue);
    th_network_free(trial->network);
    g_assert_cmpint(trial->n_arrived, ==, n_expected);
    return trial->last - 2 * OVERHEAD;
}

#define assert_time(actual, expected) g_assert_cmpfloat_with_epsilon(actual, expected, 1e-8)

static void test_alone(void)
{
    static const struct {
        ThShapeOfNetwork shape;
        int to, hops;
    } routes[] = {{TH_NETWORK_MESH, 63, 14},     {TH_NETWORK_TORUS, 63, 2}, {TH_NETWORK_TORUS, 36, 8},
                  {TH_NETWORK_HYPERCUBE, 63, 6}, {TH_NETWORK_STAR, 63, 1},  {TH_NETWORK_BUS, 63, 1}};
    Trial trial;

    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        for (ThSwitching switching = 0; switching <= TH_SWITCHING_STORE_AND_FORWARD; switching++) {
            start(&trial, routes[i].shape, 64, switching, 0);
            send_to(&trial, 0, routes[i].to);
            assert_time(finish(&trial, 1),
                        routes[i].hops * LATENCY +
                            (switching == TH_SWITCHING_STORE_AND_FORWARD ? routes[i].hops : 1) * ON_THE_WIRE);
        }
    }
}

static double time_two(ThShapeOfNetwork shape, int to, int other_from, int other_to)
{
    Trial trial;

    start(&trial, shape, 16, TH_SWITCHING_CUT_THROUGH, 0);
    send_to(&trial, 0, to);
    send_to(&trial, other_from, other_to);
    return finish(&trial, 2);
}

static void test_sharing(void)
{
    assert_time(time_two(TH_NETWORK_STAR, 1, 2, 3), LATENCY + ON_THE_WIRE);
    assert_time(time_two(TH_NETWORK_STAR, 1, 1, 0), LATENCY + ON_THE_WIRE);
    assert_time(time_two(TH_NETWORK_STAR, 1, 2, 1), LATENCY + 2 * ON_THE_WIRE);
    assert_time(time_two(TH_NETWORK_BUS, 1, 2, 3), LATENCY + 2 * ON_THE_WIRE);
    assert_time(time_two(TH_NETWORK_MESH, 2, 1, 2), 2 * LATENCY + 2 * ON_THE_WIRE);
}

/* In a row, 2 → 3 blocks 0 → 3. A worm then keeps the link 0 → 1 from a third message. */
static void test_blocking(void)
{
    for (ThSwitching switching = 0; switching <= TH_SWITCHING_CUT_THROUGH; switching++) {
        Trial trial;
        start(&trial, TH_NETWORK_MESH, 16, switching, 0);
        send_to(&trial, 2, 3);
        trial.event_queue.now = 1;
        send_to(&trial, 0, 3);
        trial.event_queue.now = 2;
        send_to(&trial, 0, 1);
        g_assert_cmpfloat_with_epsilon(
            finish(&trial, 3), (switching == TH_SWITCHING_WORMHOLE ? 3 : 2) * ON_THE_WIRE, ON_THE_WIRE / 20);
    }
}

/* The second worm is blocked, but fits in one buffer, so the third has the links behind it at once. */
static void test_short_worm(void)
{
    Trial trial;

    start(&trial, TH_NETWORK_MESH, 16, TH_SWITCHING_WORMHOLE, 0);
    send_to(&trial, 2, 3);
    th_network_send(trial.network, &(ThPacket){0, &(int){3}, 1, 100, ignore, ignore, &trial});
    send_to(&trial, 0, 1);
    g_assert_cmpfloat_with_epsilon(finish(&trial, 2), ON_THE_WIRE, ON_THE_WIRE / 20);
}

static void test_limit_of_a_switch(void)
{
    Trial trial;

    start(&trial, TH_NETWORK_STAR, 64, TH_SWITCHING_CUT_THROUGH, 16 * BANDWIDTH);
    for (int host = 0; host < 64; host++)
        send_to(&trial, host, (host + 1) % 64);
    assert_time(finish(&trial, 64), LATENCY + 4 * ON_THE_WIRE);
}

/* In a k-ary n-cube with k even, it is n k / 4. */
static void test_mean_distance(void)
{
    for (int dimensions = 1; dimensions <= 3; dimensions++) {
        ThTopology torus = th_topology_of(TH_NETWORK_TORUS, 64, dimensions);
        g_autoptr(GArray) route = g_array_new(FALSE, FALSE, sizeof(int));
        int sum = 0;
        for (int pair = 0; pair < 64 * 64; pair++) {
            int node = pair / 64, dimension = 0;
            th_topology_route(&torus, node, pair % 64, g_array_set_size(route, 0));
            for (guint i = 0; i < route->len; i++) {
                ThLinkEnds link = th_topology_link(&torus, g_array_index(route, int, i));
                g_assert_cmpint(link.from, ==, node);
                g_assert_cmpint(g_array_index(route, int, i) % torus.n_ports / 2, >=, dimension);
                node = link.to;
                dimension = g_array_index(route, int, i) % torus.n_ports / 2;
            }
            g_assert_cmpint(node, ==, pair % 64);
            g_assert_cmpint(th_topology_distance(&torus, pair / 64, node), ==, route->len);
            sum += (int)route->len;
        }
        g_assert_cmpint(sum, ==, 64 * 64 * dimensions * torus.radix / 4);
    }
}

/* When all of N nodes send to all, N² / 4 messages cross each way between two halves, over 2 k links.
 * Messages that block each other do worse, but must not deadlock. */
static void test_bisection(void)
{
    const double limit = 64 * 64 / 4.0 / (2 * 8) * ON_THE_WIRE;

    for (ThSwitching switching = 0; switching <= TH_SWITCHING_STORE_AND_FORWARD; switching++) {
        Trial trial;
        start(&trial, TH_NETWORK_TORUS, 64, switching, 0);
        for (int pair = 64; pair < 64 * 64; pair++)
            send_to(&trial, pair % 64, (pair % 64 + pair / 64 * 11) % 64);
        double time = finish(&trial, 64 * 63);
        g_assert_cmpfloat(time, >=, limit);
        g_assert_cmpfloat(time, <, 6 * limit);
    }
}

static void test_multidestination(void)
{
    Trial trial;
    int path[16];

    start(&trial, TH_NETWORK_MESH, 16, TH_SWITCHING_WORMHOLE, 0);
    for (int node = 0; node < 16; node++)
        path[th_topology_rank(&trial.spec.topology, node)] = node;
    th_network_send(trial.network, &(ThPacket){path[0], path + 1, 15, BYTES, ignore, note_arrival, &trial});
    assert_time(finish(&trial, 15), 15 * LATENCY + ON_THE_WIRE);
    assert_time(trial.first, 2 * OVERHEAD + LATENCY + ON_THE_WIRE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/network/alone", test_alone);
    g_test_add_func("/network/sharing", test_sharing);
    g_test_add_func("/network/blocking", test_blocking);
    g_test_add_func("/network/short-worm", test_short_worm);
    g_test_add_func("/network/limit-of-a-switch", test_limit_of_a_switch);
    g_test_add_func("/network/mean-distance", test_mean_distance);
    g_test_add_func("/network/bisection", test_bisection);
    g_test_add_func("/network/multidestination", test_multidestination);
    return g_test_run();
}
