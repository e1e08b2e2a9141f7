/* A worker that crashes first writes where it was, for its agent to pass on. */
#pragma once

#include <signal.h>

#define TH_LAST_WORDS_BYTES 4096
/* It makes a worker die with its last words. */
#define TH_OVERDUE_SIGNAL SIGXCPU

/* `words` gets the frames of TH_REPORT_FAILED. `in_library` is any address in the program's library. */
void th_prepare_last_words(char *words, const void *in_library);
