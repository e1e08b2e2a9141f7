/* The symbols of an object file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TH_SYMBOL_UNDEFINED,
    TH_SYMBOL_FUNCTION,
    TH_SYMBOL_CONSTANT,
    TH_SYMBOL_INITIALISED, /* Data that can be written, like the next. */
    TH_SYMBOL_ZEROED,
} ThSymbolKind;

typedef struct {
    ThSymbolKind kind;
    bool is_local;
} ThObjectSymbol;

/* From each name to its ThObjectSymbol. It is empty if the file is no ELF object. */
GHashTable *th_read_symbols(const char *object);
