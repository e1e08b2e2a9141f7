/* Messages written as text, which mutates better than 64-bit words do, and outlives a renumbering.
 *
 * Each line is a message, up to any "#". A word is a number or a name, and [ ] make a blob. The first word is
 * the sender, and the second is 1 if that has the other byte order. */
#pragma once

#include "protocol/wire.h"

typedef struct {
    const char *name;
    int64_t value;
} ScriptName;

char **script_lines(const char *bytes, size_t length);

/* A name of NULL ends `names`. Returns the memory that `message` reads, or NULL if the line has none. */
void *script_message(const char *line, const ScriptName *names, int64_t *sender, ThReader *message);
