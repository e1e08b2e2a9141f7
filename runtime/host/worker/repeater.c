/* Forking a fresh process for each repeated call, and comparing its outputs with the worker's. */
#include "host/worker/repeater.h"

#include "host/shared/sockets.h"
#include "host/worker/packed-call.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A repetition is given up after this many times the call's own time, and these seconds more. */
#define PATIENCE 10
#define SPARE_SECONDS 10

enum { FAILED = -1, ALIKE = -2 };

struct ThRepeater {
    int socket;
    const bool *is_repeated;
    int n_routines;
    ThWriter message; /* A packed call, and then the elements of each operand that it has written. */
    uint64_t n_calls[];
};

typedef struct {
    int64_t bytes, seconds;
} Request;

static int64_t repeat(const ThStub *stubs, ThReader message)
{
    static ThReceivedCall call;
    int64_t number;
    size_t bytes;

    if (th_read_packed_call(&message, &call, &number) != TH_CAUSE_NONE)
        return ALIKE;
    if (th_debug_call(stubs[call.routine], call.operands, call.n_operands,
                      (const int64_t(*)[TH_MAX_RANK])call.extents, &number) != TH_CAUSE_NONE)
        return FAILED;
    for (int i = 0; i < call.n_operands; i++) {
        const ThDebugOperand *operand = &call.operands[i];
        int64_t offset = operand->is_written ? th_find_change(operand, th_get_blob(&message, &bytes)) : -1;
        if (offset >= 0)
            return th_element_number(operand, i, offset);
    }
    return ALIKE;
}

/* Nothing is said of a repetition that could not be made, or that took too long. */
_Noreturn static void serve(int socket, const ThStub *(*start)(const void *), const void *data)
{
    int64_t *verdict = mmap(NULL, sizeof *verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *requests = fdopen(socket, "r");
    int nothing = open("/dev/null", O_WRONLY), status = 0;
    void *message = NULL;

    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    for (Request request; verdict != MAP_FAILED && fread(&request, sizeof request, 1, requests) == 1;) {
        message = th_reallocate(message, (size_t)request.bytes);
        if (fread(message, (size_t)request.bytes, 1, requests) != 1)
            break;
        *verdict = FAILED;
        pid_t child = fork();
        if (child == 0) {
            const ThStub *stubs = start(data);
            alarm((unsigned)request.seconds);
            *verdict = repeat(stubs, th_reader_open(message, (size_t)request.bytes));
            _exit(EXIT_SUCCESS);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0 ||
            (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM))
            *verdict = ALIKE;
        if (write(socket, verdict, sizeof *verdict) < 0)
            break;
    }
    _exit(EXIT_SUCCESS);
}

ThRepeater *th_repeater_new(const bool *is_repeated, int n_routines, const ThStub *(*start)(const void *data),
                            const void *data)
{
    int sockets[2];

    if (n_routines == 0 || !memchr(is_repeated, true, (size_t)n_routines) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return NULL;
    /* It is a grandchild, so that a routine that waits for all its children does not wait for it. */
    pid_t child = fork();
    if (child == 0) {
        close(sockets[0]);
        if (fork() == 0)
            serve(sockets[1], start, data);
        _exit(EXIT_SUCCESS);
    }
    close(sockets[1]);
    waitpid(child, NULL, 0);

    size_t bytes = sizeof(ThRepeater) + (size_t)n_routines * sizeof(uint64_t);
    ThRepeater *repeater = memset(th_reallocate(NULL, bytes), 0, bytes);
    *repeater = (ThRepeater){sockets[0], is_repeated, n_routines};
    return repeater;
}

void th_repeater_free(ThRepeater *repeater)
{
    close(repeater->socket);
    th_writer_clear(&repeater->message);
    free(repeater);
}

/* The sample is a routine's first, second, fourth, eighth… call, so its cost hardly grows with the run. */
bool th_repeater_sample(ThRepeater *repeater, int routine, const ThDebugOperand *operands, int n_operands,
                        const int64_t (*extents)[TH_MAX_RANK])
{
    ThWriter *message = &repeater->message;

    if (routine >= repeater->n_routines || !repeater->is_repeated[routine] ||
        __builtin_popcountll(++repeater->n_calls[routine]) != 1)
        return false;
    message->length = 0;
    TH_PUT_RECORD(message, routine, n_operands);
    for (int i = 0; i < n_operands; i++) {
        TH_PUT(message, operands[i].type, operands[i].is_read, operands[i].is_written);
        th_put_words(message, extents[i], TH_MAX_RANK);
        th_put_bytes(message, operands[i].elements, (size_t)operands[i].bytes);
    }
    return true;
}

bool th_repeater_repeat(ThRepeater *repeater, const ThDebugOperand *operands, int n_operands,
                        int64_t nanoseconds, int64_t *difference)
{
    ThWriter *message = &repeater->message;

    for (int i = 0; i < n_operands; i++) {
        if (operands[i].is_written)
            th_put_bytes(message, operands[i].elements, (size_t)operands[i].bytes);
    }
    Request request = {(int64_t)(message->length * sizeof *message->words),
                       nanoseconds / (1000000000 / PATIENCE) + SPARE_SECONDS};
    return th_send_all(repeater->socket, &request, sizeof request) &&
           th_send_all(repeater->socket, message->words, (size_t)request.bytes) &&
           TEMP_FAILURE_RETRY(read(repeater->socket, difference, sizeof *difference)) == sizeof *difference &&
           *difference != ALIKE;
}
