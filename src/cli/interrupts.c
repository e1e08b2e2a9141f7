/* The handler of the signals that interrupt a run. */
#include "cli/interrupts.h"

#include "base/error.h"
#include "protocol/clock.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define STARTING_SECONDS 2
/* `timeout` and its like signal a process, and then its group. */
#define ECHO_NANOSECONDS 500000000

typedef enum { AT_ONCE, SOON, WHEN_WOUND_UP } Ending;

static volatile sig_atomic_t interrupted, ending;
static const char *message;
static bool wants_json;

static void end_now(int number)
{
    static const char report[] = "{\"status\": \"error\", \"error\": \"interrupted\"}\n";
    ssize_t ignored G_GNUC_UNUSED = write(STDERR_FILENO, message, strlen(message));

    ignored = write(STDERR_FILENO, "\n", 1);
    ignored = wants_json ? write(STDOUT_FILENO, report, sizeof report - 1) : 0;
    _exit(TH_ERROR_INTERRUPTED);
}

/* A second SIGTERM is no sign of impatience: pvmd passes on the one that a batch system has sent it. */
static void on_signal(int number)
{
    static int64_t first;

    if (ending == AT_ONCE || (interrupted && number == SIGINT && th_nanoseconds() - first > ECHO_NANOSECONDS))
        end_now(number);
    if (interrupted)
        return;
    first = th_nanoseconds();
    interrupted = true;
    if (ending == SOON)
        alarm(STARTING_SECONDS);
}

const volatile sig_atomic_t *th_catch_interrupts(bool json)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction hangup;

    wants_json = json;
    message = _("interrupted");
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup it stays ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    signal(SIGALRM, end_now);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return &interrupted;
}

void th_interrupts_wait_briefly(void)
{
    ending = SOON;
}

void th_interrupts_wait(void)
{
    ending = WHEN_WOUND_UP;
    alarm(0);
}
