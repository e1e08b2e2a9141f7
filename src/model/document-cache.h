/* The other files that a program names, each read once however many ask for it. */
#pragma once

#include "model/document.h"

typedef struct ThDocumentCache ThDocumentCache;

ThDocumentCache *th_document_cache_new(void);
void th_document_cache_free(ThDocumentCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThDocumentCache, th_document_cache_free)

/* The document is the cache's. A file that cannot be read gives the same error each time. */
const ThDocument *th_document_cache_load(ThDocumentCache *cache, const char *path, GError **error);
