/* The handlers that record a crash's cause and its backtrace before the worker dies. */
#include "host/worker/crash-report.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MOST_FRAMES 48
#define STACK_BYTES (256 * 1024)
#define PATIENCE_SECONDS 2
/* A frame's first touch may be this far beyond the end of the stack. */
#define OVERSHOOT_BYTES ((uintptr_t)1 << 20)
#define LONGEST_ROUTINE_NAME 32

static ThCrashReport *crash_report;
static pid_t speaker;
static const void *library_base, *own_base;
static uintptr_t stack_top;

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

/* The stack grows on demand, so a fault within its reach means that it could not. */
static void look_for_overflow(uintptr_t fault)
{
    struct rlimit stack;

    if (getrlimit(RLIMIT_STACK, &stack) != 0 || fault >= stack_top)
        return;
    uintptr_t depth = stack_top - fault;
    if (depth > (stack.rlim_cur < stack_top / 8 ? stack.rlim_cur : stack_top / 8) + OVERSHOOT_BYTES)
        return;
    crash_report->cause = TH_CAUSE_STACK;
    crash_report->number = (int64_t)(depth + OVERSHOOT_BYTES < stack.rlim_cur ? depth : stack.rlim_cur);
}

static void write_crash_report(int number, siginfo_t *about, void *context)
{
    void *frames[MOST_FRAMES];
    size_t length = 0;

    /* A child that a routine has forked does not speak for the worker. */
    if (getpid() != speaker)
        raise(number);
    crash_report->cause = TH_CAUSE_SIGNAL;
    if (number == SIGSEGV && about->si_code > 0)
        look_for_overflow((uintptr_t)about->si_addr);
    limit_own_time(number);
    int count = backtrace(frames, MOST_FRAMES);
    /* A sanitizer's frame may come before the handler's own. After that is the kernel's way back from it. */
    int first = (count > 0 && base_of(frames[0]) != own_base) + 2;
    for (int i = first; i < count && length < TH_CRASH_REPORT_BYTES; i++) {
        /* A return address may belong to the next line. */
        const char *address = (const char *)frames[i] - (i > first);
        Dl_info place;
        if (!dladdr(address, &place) || place.dli_fbase == own_base)
            continue;
        const char *file = strrchr(place.dli_fname, '/');
        char *line = crash_report->text + length;
        length += (size_t)(place.dli_fbase == library_base
                               ? snprintf(line, TH_CRASH_REPORT_BYTES - length, "+%tx\n",
                                          address - (const char *)library_base)
                               : snprintf(line, TH_CRASH_REPORT_BYTES - length, "%s %s\n",
                                          file ? file + 1 : place.dli_fname,
                                          place.dli_sname ? place.dli_sname : ""));
    }
    raise(number);
}

void th_die_of(ThCause cause, int64_t number, const char *text)
{
    if (getpid() == speaker) {
        *crash_report = (ThCrashReport){cause, number};
        snprintf(crash_report->text, sizeof crash_report->text, "%s", text);
    }
    _exit(1);
}

void th_die_of_illegal_argument(const char *routine, size_t length, int arg)
{
    char name[LONGEST_ROUTINE_NAME + 1];

    snprintf(name, sizeof name, "%.*s", (int)(length < LONGEST_ROUTINE_NAME ? length : LONGEST_ROUTINE_NAME),
             routine);
    th_die_of(TH_CAUSE_ILLEGAL_ARGUMENT, arg, name);
}

void th_prepare_crash_report(ThCrashReport *words, const void *in_library)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, TH_OVERDUE_SIGNAL};
    static char stack[STACK_BYTES];
    struct sigaction action = {.sa_sigaction = write_crash_report,
                               .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER)};
    void *frame;

    crash_report = words;
    speaker = getpid();
    stack_top = (uintptr_t)__builtin_frame_address(0);
    library_base = base_of(in_library);
    own_base = base_of(numbers);
    /* Its first use loads the unwinder, which needs a sound heap. */
    backtrace(&frame, 1);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
}
