/* Taking digests with libxxhash. */
#include "base/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#define READ_BYTES ((size_t)64 * 1024)
#define WORD_DIGITS 16

static ThDigest digest_of(XXH128_hash_t hash)
{
    return (ThDigest){{(int64_t)hash.high64, (int64_t)hash.low64}};
}

ThDigester *th_digester_new(void)
{
    ThDigester *digester = XXH3_createState();

    XXH3_128bits_reset(digester);
    return digester;
}

void th_digester_add(const void *bytes, size_t count, void *digester)
{
    XXH3_128bits_update(digester, bytes, count);
}

ThDigest th_digester_finish(ThDigester *digester)
{
    ThDigest digest = digest_of(XXH3_128bits_digest(digester));

    XXH3_freeState(digester);
    return digest;
}

ThDigest th_digest(const void *bytes, size_t count)
{
    return digest_of(XXH3_128bits(bytes, count));
}

ThDigest th_digest_of_text(const char *text)
{
    return th_digest(text, strlen(text));
}

int th_digest_file(const char *path, ThDigest *digest,
                   void (*take)(const void *bytes, size_t count, void *data), void *data)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno;
    ThDigester *digester = th_digester_new();
    char buffer[READ_BYTES];
    ssize_t got;

    while ((got = TEMP_FAILURE_RETRY(read(file, buffer, sizeof buffer))) > 0) {
        th_digester_add(buffer, (size_t)got, digester);
        if (take)
            take(buffer, (size_t)got, data);
    }
    int cause = got < 0 ? errno : 0;
    close(file);
    *digest = th_digester_finish(digester);
    return cause;
}

char *th_digest_format(ThDigest digest, char text[TH_DIGEST_TEXT_BYTES])
{
    snprintf(text, TH_DIGEST_TEXT_BYTES, "%016jx%016jx", (uintmax_t)digest.words[0],
             (uintmax_t)digest.words[1]);
    return text;
}

bool th_digest_parse(const char *text, ThDigest *digest)
{
    if (strspn(text, "0123456789abcdef") < TH_DIGEST_TEXT_BYTES - 1)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(digest->words); i++) {
        char word[WORD_DIGITS + 1];
        g_strlcpy(word, text + i * WORD_DIGITS, sizeof word);
        digest->words[i] = (int64_t)g_ascii_strtoull(word, NULL, 16);
    }
    return true;
}
