/* The keeper sees to it that a run leaves nothing behind, however its launcher ends.
 *
 * It makes a private directory, starts a command with PVM_TMP set to it, and prints the directory's name.
 * What the command prints follows. Then it waits for the end of the command or of its standard input, which
 * is a pipe from the launcher, or from ssh. At that point it kills every process that descends from it, and
 * removes the directory. */
#pragma once

/* `wanted` is NULL, or else the directory of an earlier keeper, whose name is to be used again. */
int th_keeper_main(const char *wanted, char **command);

/* Likewise, but the command gets the keeper's input and output, as these descriptors. Its prints go to the
 * keeper's errors. */
enum { TH_STREAM_INPUT_DESCRIPTOR = 3, TH_STREAM_OUTPUT_DESCRIPTOR };
int th_stream_keeper_main(char **command);
