/* For the tests of code that is called as it is. */
#pragma once

#include "support.h"

/* Two hosts take the calls in turn, so that whatever stays behind in a worker shows. */
#define TAKING_TURNS "--hosts 2 --slots 1 --schedule round-robin"

/* Makes p.thence by importing, and gives it those further declarations and that graph. */
void import_program(const char *sources, const char *declarations, const char *graph);
/* That p.thence has the text, once it has single quotes and no layout. */
void assert_declared(const char *text);
/* Runs p.thence, and expects that JSON, without blanks, for its outputs. It must warn of nothing but guesses.
 */
void assert_outputs(const char *options, const char *expected);
void assert_refused(int status, const char *pattern);
