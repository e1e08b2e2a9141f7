/* Running sh scripts on a host: this machine, one reached by ssh or by a batch system, or one in a PVM. That
 * is all that Thence asks of a host before it has put anything there. Threads may share a shell. */
#pragma once

#include "remote/channel.h"

/* What running a script gives if the host does not answer in time, or has gone. */
#define TH_SHELL_LOST (-1)
/* For a script that does no real work. */
#define TH_SHELL_SECONDS 20

typedef struct ThShell ThShell;

struct ThShell {
    /* Returns the script's exit status, and appends its output and its errors to `output`. */
    int (*run)(ThShell *shell, const char *script, int seconds, GString *output);
    void (*free)(ThShell *shell);
};

ThShell *th_local_shell(void);
/* The command's input and output lead to a shell; or, with `own_name`, it is a launcher, as channel.h has
 * that. The prologue, unless it is NULL, is run in that shell itself, before the first script. */
ThShell *th_connected_shell_new(char *const *command, const char *own_name, const char *prologue,
                                GError **error);
/* This process must be enrolled in the PVM, and use it for nothing else meanwhile. */
ThShell *th_pvm_shell_new(const char *name);

/* The last use of a connected shell is to become a program, which then has the channel to itself. */
ThChannel *th_shell_channel(ThShell *shell);

/* On this machine. */
bool th_write_scratch_file(const char *path, const void *contents, gsize length, GString *errors);
/* These copy a file to the host and from it. What is put appears whole or not at all, and is executable. */
bool th_shell_put(ThShell *shell, const char *from, const char *to, GString *errors);
bool th_shell_get(ThShell *shell, const char *from, const char *to, GString *errors);

/* Appends a space and a quoted word. */
void th_script_add(GString *script, const char *word);
/* Likewise for each word of a text that is quoted as for a shell. Nothing in it is expanded. */
void th_script_add_words(GString *script, const char *text);
/* Like the first, but the host expands a leading ~, and $NAME and ${NAME}. One that is not set there ends
 * the shell. */
void th_script_add_path(GString *script, const char *path);

/* For the shells that have only the output to go by. The first makes a script end by printing its status;
 * the second appends a line to `output`, unless it is that one. */
char *th_script_with_status(const char *script);
bool th_script_take_line(const char *line, GString *output, int *status);
