/* Digests of 128 bits, by which reuse knows code and values. They are XXH3's: fast, and proof against chance,
 * though not against someone who may write the user's files anyway. */
#pragma once

#include "protocol/contents.h"

#include <glib.h>

/* Contents that come from a cache have their digest as their id. */
typedef ThContentsId ThDigest;

#define TH_DIGEST_TEXT_BYTES 33

typedef struct XXH3_state_s ThDigester;

ThDigester *th_digester_new(void);
/* A ThTakeBytes. */
void th_digester_add(const void *bytes, size_t count, void *digester);
/* Also frees it. */
ThDigest th_digester_finish(ThDigester *digester);

ThDigest th_digest(const void *bytes, size_t count);
ThDigest th_digest_of_text(const char *text);
/* Passes on the file's bytes, unless `take` is NULL. Returns an errno, or 0. */
int th_digest_file(const char *path, ThDigest *digest,
                   void (*take)(const void *bytes, size_t count, void *data), void *data);

static inline bool th_digests_are_equal(ThDigest a, ThDigest b)
{
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

/* In hexadecimal. The first returns `text`. The second reads the start of a text, and fails unless that is
 * one. */
char *th_digest_format(ThDigest digest, char text[TH_DIGEST_TEXT_BYTES]);
bool th_digest_parse(const char *text, ThDigest *digest);
