#include "host/last-words.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define MOST_FRAMES 48
#define STACK_BYTES (256 * 1024)
#define PATIENCE_SECONDS 2

static char *last_words;
static const void *library_base, *own_base;

static const void *base_of(const void *address)
{
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fbase : NULL;
}

/* A crash may have left a lock taken that the unwinder needs. The second signal is fatal. */
static void limit_own_time(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    timer_t timer;

    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
}

static void say_last_words(int number)
{
    void *frames[MOST_FRAMES];
    size_t length = 0;

    limit_own_time(number);
    int count = backtrace(frames, MOST_FRAMES);
    /* A sanitizer's frame may come before the handler's own. After that is the kernel's way back from it. */
    int first = (count > 0 && base_of(frames[0]) != own_base) + 2;
    for (int i = first; i < count && length < TH_LAST_WORDS_BYTES; i++) {
        /* A return address may belong to the next line. */
        const char *address = (const char *)frames[i] - (i > first);
        Dl_info place;
        if (!dladdr(address, &place) || place.dli_fbase == own_base)
            continue;
        const char *file = strrchr(place.dli_fname, '/');
        char *line = last_words + length;
        length +=
            (size_t)(place.dli_fbase == library_base ? snprintf(line, TH_LAST_WORDS_BYTES - length, "+%tx\n",
                                                                address - (const char *)library_base)
                                                     : snprintf(line, TH_LAST_WORDS_BYTES - length, "%s %s\n",
                                                                file ? file + 1 : place.dli_fname,
                                                                place.dli_sname ? place.dli_sname : ""));
    }
    raise(number);
}

void th_prepare_last_words(char *words, const void *in_library)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, TH_OVERDUE_SIGNAL};
    static char stack[STACK_BYTES];
    struct sigaction action = {.sa_handler = say_last_words,
                               .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND | SA_NODEFER)};
    void *frame;

    last_words = words;
    library_base = base_of(in_library);
    own_base = base_of(numbers);
    /* Its first use loads the unwinder, which needs a sound heap. */
    backtrace(&frame, 1);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
}
