#include "routines.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

/* Kills the run that the test has named, once, when a worker has made so many calls. With a NAP, some calls
 * take long enough for the journal. */
void age(int64_t k)
{
    static long n_calls;

    if (++n_calls == setting("LIFE") && unlink("doom") == 0)
        kill((pid_t)setting("VICTIM"), SIGKILL);
    if (k % 4 != 0 && setting("NAP") > 0)
        usleep((useconds_t)setting("NAP"));
}

void hold(void)
{
    while (access("hold", F_OK) == 0)
        usleep(2000);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_SCRAMBLE(name, T)                                                                             \
    T scramble_##name(int64_t k)                                                                             \
    {                                                                                                        \
        age(k);                                                                                              \
        return (T)((7 * k + 1) % 101);                                                                       \
    }

#define DEFINE_ROUTINES(name, T)                                                                             \
    DEFINE_SCRAMBLE(name, T)                                                                                 \
    void mix_##name(int m, int n, int64_t k, const T *a, T *b)                                               \
    {                                                                                                        \
        age(k);                                                                                              \
        for (int64_t i = 0; i < m; i++) {                                                                    \
            for (int64_t j = 0; j < n; j++)                                                                  \
                b[i * n + j] = (T)((3 * (int64_t)a[i * n + j] + k + 101 * i + 7 * j + 1) % 1000003);         \
        }                                                                                                    \
    }                                                                                                        \
    void stir_##name(int m, int n, int64_t k, T *a)                                                          \
    {                                                                                                        \
        mix_##name(m, n, k, a, a);                                                                           \
    }                                                                                                        \
    int64_t digest_##name(int m, int n, int64_t k, const T *a, const char *text)                             \
    {                                                                                                        \
        age(k);                                                                                              \
        k += (int64_t)strlen(text);                                                                          \
        for (int i = 0; i < m * n; i++)                                                                      \
            k = (31 * k + (int64_t)a[i]) % 1000003;                                                          \
        return k;                                                                                            \
    }                                                                                                        \
    void last_##name(int m, int n, T *earlier, const T *later)                                               \
    {                                                                                                        \
        for (int i = 0; i < m * n; i++)                                                                      \
            earlier[i] = later[i] != 0 ? later[i] : earlier[i];                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FOR_NARROW_TYPES(DEFINE_SCRAMBLE)
FOR_ARRAY_TYPES(DEFINE_ROUTINES)
