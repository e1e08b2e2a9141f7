/* For tests that use `thence` as a user does. Each test has an empty directory, which is the current one. */
#pragma once

#include <json-glib/json-glib.h>
#include <stdbool.h>
#include <stdio.h>

/* How long a test waits for what must happen. */
#define PATIENCE_MICROSECONDS ((gint64)60 * G_USEC_PER_SEC)

/* Under the sanitizers a run starts far more slowly, so fewer are made. */
#ifdef __SANITIZE_ADDRESS__
#define TEST_IS_BRIEF true
#else
#define TEST_IS_BRIEF false
#endif

/* The pools that a program should give one result on. NULL ends the list. */
extern const char *const test_pools[];

void test_init(int *argc, char ***argv);
void test_add(const char *path, GTestFunc function);
void test_add_data(const char *path, const void *data, GTestDataFunc function);
/* One for each seed of "FIRST:END", which THENCE_TEST_SEEDS overrides. The seed is its data. */
void test_add_seeds(const char *path, const char *usual, GTestDataFunc function);

void test_write(const char *path, const char *contents);
char *test_read(const char *path);
/* Writes p.thence. `declarations` start on its line 2, and `graph` on the line after them. */
void test_write_program(const char *declarations, const char *graph);
/* Likewise, with s.c for its source: the usual headers on three lines, and then `code`. */
void test_write_c_program(const char *code, const char *declarations, const char *graph);

typedef struct {
    GSubprocess *process;
    char *command;
    int status; /* Negative for a signal. */
    char *output, *errors;
    JsonNode *json; /* If the output is JSON. */
} Run;

/* Each takes the words after `thence`, quoted as for a shell. */
Run *run_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
Run *run_thence(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Runs a whole shell command, in which $THENCE is the program. */
Run *run_shell(const char *command);
/* Likewise, in a mount namespace of its own. There the directory `small` is a disk of 100 pages, on which
 * `leave N` leaves N free. */
Run *run_with_small_disk(const char *script);
/* Waits for its end. */
void run_finish(Run *run);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* `pattern` is for standard error, and may be NULL. */
void assert_status(const Run *run, int status, const char *pattern);
/* Runs a shell command, which must succeed. */
void assert_shell(const char *command);
void assert_matches(const char *text, const char *pattern);

/* A member of the report, by a path such as "outputs.pi" or "hosts.0.calls". */
JsonNode *run_member(const Run *run, const char *path);
#define run_integer(run, path) json_node_get_int(run_member(run, path))
#define run_real(run, path) json_node_get_double(run_member(run, path))

/* Runs p.thence on each pool, and expects that status and, for 0, that output, or else that pattern. */
void assert_program(const char *options, int status, const char *expected);

/* The processes of this test's runs whose command line matches. */
GArray *test_processes(const char *pattern);
/* That there are none, and no files of theirs. With `patient`, it may take a while. Every test ends so. */
void assert_nothing_left(bool patient);
void await_file(const char *path);
