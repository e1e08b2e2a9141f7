/* Builds the tree from libxml2's SAX events, which, unlike its own tree, let us see each tag as written. */
#include "model/document.h"

#include "base/error.h"
#include "plan/plan.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdio.h>

/* An `if` takes two levels of elements. The checker applies the limit on blocks itself. */
#define MAX_ELEMENT_DEPTH (2 * TH_MAX_BLOCK_DEPTH + 8)

typedef struct {
    ThDocument *document;
    xmlParserCtxt *parser;
    ThElement *current;
    int depth;
    GString *markup; /* Since the last tag. */
    GString *text;
    GError *error;
} Reader;

static void stop(Reader *reader, int line, const char *message)
{
    if (!reader->error)
        th_refuse(&reader->error, _("%s:%d: error: %s"), reader->document->path, MAX(line, 1), message);
}

static void refuse_here(Reader *reader, const char *message)
{
    stop(reader, reader->parser->input->line, message);
    xmlStopParser(reader->parser);
}

static char *take(GString *string)
{
    char *contents = g_strndup(string->str, string->len);

    g_string_truncate(string, 0);
    return contents;
}

static int count_lines(const char *text, const char *end)
{
    int count = 0;

    for (; text < end; text++)
        count += *text == '\n';
    return count;
}

/* The parser stands at the tag's "/>" or ">", and no "<" can occur within a tag. */
static char *tag_as_written(const xmlParserInput *input)
{
    const xmlChar *start = input->cur;
    g_autoptr(GString) tag = g_string_new(NULL);

    while (start > input->base && *start != '<')
        start--;
    g_string_append_len(tag, (const char *)start, input->cur - start);
    g_string_replace(tag, "\r\n", "\n", 0);
    return take(tag);
}

static void find_attribute_lines(ThElement *element)
{
    const char *next = element->start_tag;
    int line = element->line;

    for (guint i = 0; i < element->attributes->len; i++) {
        const char *open = strpbrk(next, "\"'");
        const char *close = open ? strchr(open + 1, *open) : NULL;
        if (!close)
            return;
        g_array_index(element->attributes, ThAttribute, i).line = line + count_lines(next, open);
        line += count_lines(next, close);
        next = close + 1;
    }
}

static char *qualified_name(const xmlChar *prefix, const xmlChar *name)
{
    return prefix ? g_strjoin(":", (const char *)prefix, name, NULL) : g_strdup((const char *)name);
}

static void add_attribute(ThElement *element, char *name, char *value)
{
    ThAttribute attribute = {name, value, element->line};
    g_array_append_val(element->attributes, attribute);
}

static void on_start(void *data, const xmlChar *local_name, const xmlChar *prefix, const xmlChar *uri,
                     int n_namespaces, const xmlChar **namespaces, int n_attributes, int n_defaulted,
                     const xmlChar **attributes)
{
    Reader *reader = data;

    if (++reader->depth > MAX_ELEMENT_DEPTH) {
        g_autofree char *message =
            g_strdup_printf(_("blocks are nested more than %d deep"), TH_MAX_BLOCK_DEPTH);
        refuse_here(reader, message);
        return;
    }

    g_autofree char *name = qualified_name(prefix, local_name);
    ThElement *element = th_element_new(name);
    element->before = take(reader->markup);
    element->start_tag = tag_as_written(reader->parser->input);
    element->line =
        reader->parser->input->line - count_lines(element->start_tag, strchr(element->start_tag, 0));

    /* Each attribute is a name, a prefix, a URI, and the two ends of its value. */
    for (int i = 0; i < n_attributes; i++, attributes += 5)
        add_attribute(element, qualified_name(attributes[1], attributes[0]),
                      g_strndup((const char *)attributes[3], (gsize)(attributes[4] - attributes[3])));
    for (int i = 0; i < n_namespaces; i++, namespaces += 2)
        add_attribute(element, qualified_name(BAD_CAST "xmlns", namespaces[0]),
                      g_strdup(namespaces[1] ? (const char *)namespaces[1] : ""));
    find_attribute_lines(element);

    if (reader->current)
        th_element_insert(reader->current, element, NULL);
    else
        reader->document->root = element;
    reader->current = element;
    g_string_truncate(reader->text, 0);
}

static void on_end(void *data, const xmlChar *local_name, const xmlChar *prefix, const xmlChar *uri)
{
    Reader *reader = data;
    ThElement *element = reader->current;
    const xmlParserInput *input = reader->parser->input;
    bool is_empty_tag = input->cur - input->base >= 2 && input->cur[-2] == '/';

    element->inside = is_empty_tag ? NULL : take(reader->markup);
    if (element->text_line > 0)
        element->text = take(reader->text);
    reader->current = element->parent;
    reader->depth--;
}

static void on_text(void *data, const xmlChar *characters, int length)
{
    Reader *reader = data;
    const char *text = (const char *)characters;
    int blanks = 0;

    /* After an error libxml2 goes on reporting text, but not the tags around it. */
    if (reader->error)
        return;
    th_append_escaped(reader->markup, text, (gsize)length, false);
    g_string_append_len(reader->text, text, length);
    while (blanks < length && g_ascii_isspace(text[blanks]))
        blanks++;
    if (blanks < length && reader->current->text_line == 0)
        reader->current->text_line = MAX(
            reader->parser->input->line - count_lines(text + blanks, text + length), reader->current->line);
}

/* The blanks outside the root are not reported, so each thing there gets a line of its own. */
static void end_aside(Reader *reader)
{
    if (!reader->current)
        g_string_append_c(reader->markup, '\n');
}

static void on_comment(void *data, const xmlChar *text)
{
    g_string_append_printf(((Reader *)data)->markup, "<!--%s-->", text);
    end_aside(data);
}

static void on_instruction(void *data, const xmlChar *target, const xmlChar *text)
{
    g_string_append_printf(((Reader *)data)->markup, "<?%s %s?>", target, text ? (const char *)text : "");
    end_aside(data);
}

static void on_doctype(void *data, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    refuse_here(data, _("a <!DOCTYPE> is not allowed"));
}

static void on_error(void *data, xmlError *error)
{
    if (error->level < XML_ERR_ERROR)
        return;

    g_autofree char *cause = g_strdelimit(g_strchomp(g_utf8_make_valid(error->message, -1)), "\n", ' ');
    bool stray_less_than = error->code == XML_ERR_LT_IN_ATTRIBUTE;
    g_autofree char *message = stray_less_than
                                   ? g_strdup(_("in XML, '<' within an attribute is written &lt;"))
                                   : g_strdup_printf(_("not well-formed XML: %s"), cause);
    Reader *reader = data;
    stop(reader, error->line > 0 || !reader->parser->input ? error->line : reader->parser->input->line,
         message);
}

static void run_parser(Reader *reader)
{
    *reader->parser->sax = (xmlSAXHandler){
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .comment = on_comment,
        .processingInstruction = on_instruction,
        .internalSubset = on_doctype,
        .serror = (xmlStructuredErrorFunc)on_error,
    };
    reader->parser->userData = reader;

    /* With no DOCTYPE there are no entities but XML's own, and the limits are ours. */
    xmlCtxtUseOptions(reader->parser, XML_PARSE_NOENT | XML_PARSE_HUGE | XML_PARSE_NONET);
    /* Faults of encoding do not go to the parser's own handler. */
    xmlSetStructuredErrorFunc(reader, (xmlStructuredErrorFunc)on_error);
    xmlParseDocument(reader->parser);
    xmlSetStructuredErrorFunc(NULL, NULL);
}

/* XML lets a lone CR end a line, but libxml2 does not count it. Returns NULL unless there is one, in an
 * encoding that extends ASCII. */
static char *with_line_feeds(const char *bytes, gsize length)
{
    char *copy = NULL;

    if (length == 0 || !memchr(bytes, '<', length) || memchr(bytes, '\0', length))
        return NULL;
    for (gsize i = 0; i + 1 < length; i++) {
        if (bytes[i] == '\r' && bytes[i + 1] != '\n') {
            copy = copy ? copy : g_memdup2(bytes, length);
            copy[i] = '\n';
        }
    }
    return copy;
}

ThDocument *th_document_parse(const char *path, const char *bytes, gsize length, GError **error)
{
    g_autoptr(ThDocument) document = g_new0(ThDocument, 1);
    g_autoptr(GString) markup = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {.document = document, .markup = markup, .text = text};

    document->path = g_strdup(path);
    document->crlf = length > 0 && memmem(bytes, length, "\r\n", 2);
    g_autofree char *mended = with_line_feeds(bytes, length);
    reader.parser = xmlCreateMemoryParserCtxt(mended ? mended : bytes, (int)length);
    if (reader.parser) {
        run_parser(&reader);
        xmlFreeParserCtxt(reader.parser);
    }
    if (!document->root)
        stop(&reader, 1, _("the file is empty"));
    if (reader.error) {
        g_propagate_error(error, reader.error);
        return NULL;
    }
    document->after = take(markup);
    return g_steal_pointer(&document);
}

char *th_read_file(const char *path, gsize *length, GError **error)
{
    FILE *file = fopen(path, "rbe");
    g_autoptr(GString) contents = g_string_new(NULL);
    char chunk[BUFSIZ];

    /* Only reading tells the size of a pipe. */
    *length = 0;
    for (size_t got; file && (got = fread(chunk, 1, sizeof chunk, file)) > 0;) {
        if ((*length += got) > TH_MAX_FILE_BYTES)
            break;
        g_string_append_len(contents, chunk, (gssize)got);
    }
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause != 0)
        th_refuse(error, _("%s: error: %s"), path, g_strerror(cause));
    else if (*length > TH_MAX_FILE_BYTES)
        th_refuse(error, _("%s: error: the file is larger than the limit of 64 MiB"), path);
    else
        return g_string_free(g_steal_pointer(&contents), FALSE);
    return NULL;
}

ThDocument *th_document_load(const char *path, GError **error)
{
    gsize length;
    g_autofree char *bytes = th_read_file(path, &length, error);

    return bytes ? th_document_parse(path, bytes, length, error) : NULL;
}

void th_document_free(ThDocument *document)
{
    g_clear_pointer(&document->root, th_element_free);
    g_free(document->path);
    g_free(document->after);
    g_free(document);
}
