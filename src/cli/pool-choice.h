/* The options that say which hosts to use. */
#pragma once

#include "pool/pool.h"

#define TH_UNSET G_MININT

typedef struct {
    char *file, *memory;
    int hosts, slots;
    gboolean join, allocation, serial, is_private;
} ThPoolChoice;

#define TH_NO_POOL_CHOICE ((ThPoolChoice){.hosts = TH_UNSET, .slots = TH_UNSET})

/* A command's own entries with those for a choice, all but --serial, after them. Free it with g_free(). */
GOptionEntry *th_pool_choice_options(ThPoolChoice *choice, const GOptionEntry *own);
ThPool *th_pool_choose(const ThPoolChoice *choice, GError **error);

void th_pool_choice_clear(ThPoolChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThPoolChoice, th_pool_choice_clear)
