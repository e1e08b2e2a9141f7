/* The runtime's data structures, each against the obvious way to do the same. */
#include "base/box-tree.h"
#include "coordinator/data/variable.h"
#include "host/agent/piece-table.h"
#include "protocol/heap.h"

#include <sys/stat.h>

static void random_box(GRand *random, ThSpan *box, int rank, int size)
{
    for (int d = 0; d < rank; d++) {
        box[d].lo = g_rand_int_range(random, 0, size);
        box[d].hi = g_rand_int_range(random, (int)box[d].lo, MIN((int)box[d].lo + size / 2, size)) + 1;
    }
}

static void test_box_tree(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    ThBoxTree tree = {.rank = 3};
    ThSpan box[3];

    for (int round = 0; round < 4000; round++) {
        guint chosen = (guint)g_rand_int_range(random, 0, MAX((int)nodes->len, 1));
        random_box(random, box, 3, 40);
        if (nodes->len == 0 || round % 4 < 2)
            g_ptr_array_add(nodes, th_box_tree_add(&tree, sizeof(ThBoxNode), box));
        else if (round % 4 == 2)
            th_box_tree_enclose(&tree, nodes->pdata[chosen], box);
        else
            th_box_tree_remove(&tree, g_ptr_array_remove_index_fast(nodes, chosen));

        int expected = 0;
        random_box(random, box, 3, 40);
        for (guint i = 0; i < nodes->len; i++)
            expected += th_box_overlaps(((ThBoxNode *)nodes->pdata[i])->box, box, 3);
        TH_FOR_OVERLAPS (ThBoxNode, node, &tree, box) {
            g_assert_true(th_box_overlaps(node->box, box, 3));
            expected--;
        }
        g_assert_cmpint(expected, ==, 0);
    }
    th_box_tree_clear(&tree, NULL);
}

static void test_heap(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    ThHeapNode nodes[500];
    bool queued[G_N_ELEMENTS(nodes)] = {false};
    ThHeap heap = {0};

    for (int round = 0; round < 20000; round++) {
        int i = g_rand_int_range(random, 0, G_N_ELEMENTS(nodes));
        if (!queued[i]) {
            nodes[i].key = round + g_rand_int_range(random, -300, 10);
            th_heap_push(&heap, &nodes[i]);
            queued[i] = true;
            continue;
        }
        const ThHeapNode *least = th_heap_pop(&heap);
        g_assert_true(queued[least - nodes]);
        queued[least - nodes] = false;
        for (size_t j = 0; j < G_N_ELEMENTS(nodes); j++)
            g_assert_true(!queued[j] || nodes[j].key >= least->key);
    }
}

static void test_piece_table(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    static ThCell pieces[3000];
    bool present[G_N_ELEMENTS(pieces)] = {false};
    ThPieceTable table = {0};

    for (int round = 0; round < 100000; round++) {
        int id = g_rand_int_range(random, 0, G_N_ELEMENTS(pieces));
        g_assert_true((void *)th_piece_table_find(&table, id) == (present[id] ? &pieces[id] : NULL));
        if (present[id])
            th_piece_table_remove(&table, id);
        else
            th_piece_table_add(&table, id, (ThHostPiece *)&pieces[id]);
        present[id] = !present[id];
    }
    th_piece_table_clear(&table);
}

/* Writes boxes of either layout into a variable of rank 3, and reads others back in either layout. */
static void test_variable(void)
{
    enum { SIDE = 20, VOLUME = SIDE * SIDE * SIDE };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    static int16_t plain[SIDE][SIDE][SIDE], got[VOLUME];
    ThPieceRegistry registry = {0};
    ThDeclaration declaration = {.type = TH_INT16, .rank = 3};
    ThVariable *variable = th_variable_new(&registry, &declaration, (int64_t[]){SIDE, SIDE, SIDE});
    GSList *sparse = NULL;
    ThSpan box[3], point[3];

    th_variable_fill(variable, variable->whole, &(ThCell){{0}}, 0, &sparse);
    for (int round = 0; round < 3000; round++) {
        random_box(random, box, 3, round % 2 ? SIDE : 6);
        ThPiece *piece =
            th_piece_new(&registry, TH_INT16, box, 3, g_rand_boolean(random) ? TH_PIECE_COLUMN_MAJOR : 0);
        th_piece_learn(piece);
        TH_FOR_POINTS (point, box, 3)
            *(int16_t *)th_piece_element(piece, point) = plain[point[0].lo][point[1].lo][point[2].lo] =
                (int16_t)g_rand_int(random);
        th_variable_write(variable, piece, &sparse);
        th_piece_release(piece);

        ThScratch scratch;
        ThParts parts = {0};
        bool column_major = g_rand_boolean(random);
        random_box(random, box, 3, SIDE);
        ThView view = th_box_view(box, 3, column_major);
        th_scratch_init(&scratch);
        th_variable_read(variable, box, &parts, &scratch);
        th_parts_assemble(&parts, got, box, 3, column_major);
        TH_FOR_POINTS (point, box, 3)
            g_assert_cmpint(got[th_box_offset(box, point, view.strides, 3)], ==,
                            plain[point[0].lo][point[1].lo][point[2].lo]);
        th_parts_release(&parts);
        th_scratch_clear(&scratch);
    }
    g_slist_free_full(sparse, (GDestroyNotify)th_piece_release);
    th_variable_free(variable);
}

static void test_pack(void)
{
    const int32_t matrix[3][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}};
    const ThView transposed = {2, {3, 3}, {1, 4}};
    int32_t packed[5];

    th_view_pack(packed, &matrix[0][1], &transposed, sizeof(int32_t), 2, 5);
    g_assert_cmpmem(packed, sizeof packed, ((int32_t[]){9, 2, 6, 10, 3}), sizeof packed);
    g_assert_true(th_view_fits(&transposed, 1, 12));
    g_assert_false(th_view_fits(&transposed, 2, 12));
    g_assert_false(th_view_fits(&(ThView){1, {INT64_MAX}, {4}}, 0, 12));
}

static void test_other_byte_order(void)
{
    ThWriter writer = {0};
    float complex_number[2] = {1.5F, -2};

    TH_PUT_RECORD(&writer, TH_REPORT_DONE, INT64_C(1) << 40);
    th_put_bytes(&writer, complex_number, sizeof complex_number);
    th_swap_bytes(TH_INT64, writer.words, 4 * sizeof(int64_t));
    th_swap_bytes(TH_FLOAT32, writer.words + 4, sizeof complex_number);

    ThReader reader = th_reader_open(writer.words, writer.length * sizeof(int64_t));
    float got[2];
    g_assert_cmpint(th_get(&reader), ==, TH_REPORT_DONE);
    g_assert_cmpint(th_get(&reader), ==, INT64_C(1) << 40);
    th_get_elements(&reader, TH_COMPLEX64, got, sizeof got);
    g_assert_cmpmem(got, sizeof got, complex_number, sizeof complex_number);
    g_assert_false(reader.bad);
    th_writer_clear(&writer);
}

static void test_short_message(void)
{
    ThWriter writer = {0};

    TH_PUT_RECORD(&writer, TH_REPORT_READY);
    th_put_string(&writer, "longer than one word");
    for (size_t words = 0; words <= writer.length; words++) {
        ThReader reader = th_reader_open(writer.words, words * sizeof(int64_t));
        th_get(&reader);
        const char *text = th_get_string(&reader);
        g_assert_cmpint(reader.bad, ==, words < writer.length);
        g_assert_cmpstr(text, ==, reader.bad ? "" : "longer than one word");
    }
    th_writer_clear(&writer);
}

static int64_t bytes_held(const ThStore *store)
{
    struct stat status;

    g_assert_cmpint(fstat(th_store_descriptor(store, TH_IN_MEMORY), &status), ==, 0);
    return status.st_blocks * 512;
}

static void test_store_sweeps(void)
{
    const int64_t bytes = (int64_t)512 << 20, stride = (int64_t)4 << 20;
    ThStore *store = th_store_new(th_shared_arena_new());

    for (int is_reused = 1; is_reused >= 0; is_reused--) {
        ThBlock *block = th_store_alloc(store, TH_IN_MEMORY, bytes);
        for (int64_t offset = 0; offset < bytes; offset += stride)
            g_assert_true(th_store_write(store, block, offset, "x", 1));
        th_store_free(store, block);
        int64_t held = bytes_held(store);
        g_assert_cmpint(held, >, 0);

        if (is_reused)
            g_assert_true(th_store_alloc(store, TH_IN_MEMORY, bytes) == block);
        while (th_store_needs_sweeping(store))
            th_store_sweep(store);
        g_assert_cmpint(bytes_held(store), ==, is_reused ? held : 0);
        if (is_reused)
            th_store_free(store, block);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/box-tree", test_box_tree);
    g_test_add_func("/heap", test_heap);
    g_test_add_func("/piece-table", test_piece_table);
    g_test_add_func("/variable", test_variable);
    g_test_add_func("/views/pack", test_pack);
    g_test_add_func("/wire/other-byte-order", test_other_byte_order);
    g_test_add_func("/wire/short-message", test_short_message);
    g_test_add_func("/structures/store-sweeps", test_store_sweeps);
    return g_test_run();
}
