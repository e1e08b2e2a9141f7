/* The input is a hostfile or a pool file. What is read must survive being saved as a pool file. */
#include "targets.h"

#include "pool/pool.h"

bool fuzz_hostfiles(const char *bytes, size_t length)
{
    const char *path = fuzz_file(bytes, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(ThPool) pool = th_pool_load(path, &error);

    if (!pool) {
        g_assert_true(g_str_has_prefix(error->message, path) && g_utf8_validate(error->message, -1, NULL));
        return false;
    }
    g_autofree char *text = th_pool_to_string(pool);
    g_autoptr(ThPool) again = th_pool_load(fuzz_file(text, strlen(text)), &error);
    g_assert_no_error(error);
    g_assert_cmpuint(again->hosts->len, ==, pool->hosts->len);
    return true;
}
