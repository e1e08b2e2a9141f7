#include "script.h"

#include <glib.h>

static const ScriptName common_names[] = {
    {"mark", TH_BYTE_ORDER_MARK}, {"max", INT64_MAX}, {"min", INT64_MIN}, {"vast", INT64_C(1) << 61}, {NULL},
};

char **script_lines(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(bytes, length);
    return g_strsplit(text ? text : "", "\n", -1);
}

static int64_t value_of(const char *word, const ScriptName *names)
{
    for (const ScriptName *name = names; name->name; name++) {
        if (g_str_equal(word, name->name))
            return name->value;
    }
    return names == common_names ? g_ascii_strtoll(word, NULL, 10) : value_of(word, common_names);
}

/* Returns the word after the "]" that ended it, if one did. */
static char **encode(ThWriter *writer, char **word, const ScriptName *names)
{
    while (*word && **word != '#') {
        const char *text = *word++;
        size_t start = writer->length + 1;
        if (*text == ']')
            break;
        if (*text != '\0')
            th_put(writer, value_of(text, names));
        if (*text == '[') {
            word = encode(writer, word, names);
            writer->words[start - 1] = (int64_t)((writer->length - start) * sizeof(int64_t));
        }
    }
    return word;
}

void *script_message(const char *line, const ScriptName *names, int64_t *sender, ThReader *message)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    ThWriter writer = {0};
    void *memory = NULL;

    encode(&writer, words, names);
    if (writer.length > 2) {
        size_t bytes = (writer.length - 2) * sizeof(int64_t);
        memory = g_memdup2(writer.words + 2, bytes);
        if (writer.words[1])
            th_swap_bytes(TH_INT64, memory, bytes);
        *sender = writer.words[0];
        *message = th_reader_open(memory, bytes);
    }
    th_writer_clear(&writer);
    return memory;
}
