/* Architectures go by one name each, whether it came from a file, from uname or from a compiler. */
#pragma once

#include <stdbool.h>

/* "i386" for "i686", "x86_64" for "amd64" and so on; otherwise `name`. The result lasts for ever. */
const char *th_architecture_name(const char *name);
const char *th_native_architecture(void);

/* Those that Debian builds PVM for. NULL ends the list. */
extern const char *const th_known_architectures[];

/* `list` is names with blanks or commas between them; NULL stands for all. */
bool th_architecture_is_among(const char *architecture, const char *list);
char **th_architectures_split(const char *list);
