#include "model/document.h"
#include "model/vocabulary.h"
#include "support.h"

#include <glob.h>
#include <libxml/relaxng.h>

#define PROLOG "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

static const char untidy[] = PROLOG "<!-- Before. -->\n"
                                    "<program  version='1'\n"
                                    "          name = \"a &amp; b\">\n"
                                    "\t<description>x² &lt; y <!-- Within. --> and more</description>\n"
                                    "\n"
                                    "  <graph>\n"
                                    "    <!-- Of the node. -->\n"
                                    "    <node id='n' call='x = a > b' />\n"
                                    "    <group id='g'></group>\n"
                                    "  </graph>\n"
                                    "</program>\n"
                                    "<!-- After. -->\n";

static ThDocument *parse(const char *text, gsize length)
{
    g_autoptr(GError) error = NULL;
    ThDocument *document = th_document_parse("p.thence", text, length, &error);

    g_assert_no_error(error);
    return document;
}

static void assert_round_trip(const char *text)
{
    g_autoptr(ThDocument) document = parse(text, strlen(text));
    g_autofree char *saved = th_document_to_string(document);

    g_assert_cmpstr(saved, ==, text);
}

static void test_layout_is_kept(void)
{
    g_autoptr(GString) crlf = g_string_new(untidy);

    assert_round_trip(untidy);
    g_string_replace(crlf, "\n", "\r\n", 0);
    assert_round_trip(crlf->str);
}

static void test_edits_are_small(void)
{
    g_autoptr(ThDocument) document = parse(untidy, strlen(untidy));
    ThElement *graph = th_element_child(document->root, TH_TAG_GRAPH);
    ThElement *arc = th_element_new("arc");
    g_autoptr(GString) expected = g_string_new(untidy);

    th_element_set(graph->first_child, "call", "f('<\"&\">',\n1)");
    th_element_set(arc, "from", "n");
    th_element_insert(graph, arc, NULL);
    g_string_replace(expected, "<node id='n' call='x = a > b' />",
                     "<node id=\"n\" call=\"f('&lt;&quot;&amp;&quot;>',&#10;1)\"/>", 1);
    g_string_replace(expected, "</group>", "</group>\n    <arc from=\"n\"/>", 1);

    g_autofree char *saved = th_document_to_string(document);
    g_assert_cmpstr(saved, ==, expected->str);
    g_autoptr(ThDocument) reopened = parse(saved, strlen(saved));
    g_assert_cmpstr(th_element_get(th_element_child(reopened->root, TH_TAG_GRAPH)->first_child, "call"), ==,
                    "f('<\"&\">',\n1)");
}

static void test_encodings(void)
{
    static const char *const encodings[] = {"UTF-16",       "UTF-16BE",  "ISO-8859-1",
                                            "windows-1252", "macintosh", "GB18030"};

    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        g_autofree char *text = g_strdup_printf(
            "<?xml version='1.0' encoding='%s'?>\n<program\n\nname='Ångström'/>", encodings[i]);
        gsize length;
        g_autofree char *bytes = g_convert(text, -1, encodings[i], "UTF-8", NULL, &length, NULL);
        g_autoptr(ThDocument) document = parse(bytes, length);
        g_assert_cmpstr(th_element_get(document->root, "name"), ==, "Ångström");
        g_assert_cmpint(document->root->line, ==, 2);
        g_assert_cmpint(th_element_attribute(document->root, "name")->line, ==, 4);
    }
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"", "p.thence:1: .*empty"},
        {"<program>\n<graph>\n</program>", "p.thence:3: .*mismatch"},
        {"<program>\r<graph>\r\n</program>", "p.thence:3: .*mismatch"},
        {"<?xml version='1.0' encoding='UTF-16'?><program>text</program>", "p.thence:1: .*UTF-16.*UTF-8"},
        {"<program>\n<if test='a < b'/></program>", "p.thence:2: .*&lt;"},
        {"\n<!DOCTYPE program SYSTEM 'absent.dtd'>\n<program/>", "p.thence:2: .*DOCTYPE"},
        {"<program>\n<description>\xe5ngstr\xf6m</description></program>", "p.thence:2: .*UTF-8"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(th_document_parse("p.thence", cases[i][0], strlen(cases[i][0]), &error));
        assert_matches(error->message, cases[i][1]);
    }

    g_autoptr(GError) error = NULL;
    g_assert_null(th_document_load("/dev/zero", &error));
    assert_matches(error->message, "64 MiB");
}

static void ignore_error(void *data, xmlError *error)
{
}

static bool schema_accepts(const char *text)
{
    xmlRelaxNGParserCtxt *parser = xmlRelaxNGNewParserCtxt(SOURCE_DIR "/data/thence.rng");
    xmlRelaxNG *schema = xmlRelaxNGParse(parser);
    xmlRelaxNGValidCtxt *validator = xmlRelaxNGNewValidCtxt(schema);
    xmlDoc *document = xmlReadDoc(BAD_CAST text, NULL, NULL, 0);

    g_assert_nonnull(schema);
    xmlRelaxNGSetValidStructuredErrors(validator, (xmlStructuredErrorFunc)ignore_error, NULL);
    bool valid = xmlRelaxNGValidateDoc(validator, document) == 0;
    xmlFreeDoc(document);
    xmlRelaxNGFreeValidCtxt(validator);
    xmlRelaxNGFree(schema);
    xmlRelaxNGFreeParserCtxt(parser);
    return valid;
}

static void test_our_files(void)
{
    glob_t files;

    g_assert_cmpint(
        glob(SOURCE_DIR "/{examples/*,data/declarations,tests/acceptance/{programs,failing}}/*.{thence,pool}",
             GLOB_BRACE, NULL, &files),
        ==, 0);
    g_assert_cmpuint(files.gl_pathc, >, 20);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        g_autofree char *text = test_read(files.gl_pathv[i]);
        g_assert_true(schema_accepts(text));
        assert_round_trip(text);
    }
    globfree(&files);
}

static void test_schema_and_checker_agree(void)
{
    static const char *const wrong[] = {
        "",
        "<graph/><graph/>",
        "<graph>text</graph>",
        "<graph><host name='h'/></graph>",
        "<graph><node id='n'/></graph>",
        "<graph><node id='n' call='' x='left'/></graph>",
        "<graph><fan id='f' index='i' range='0:1' while='1'/></graph>",
        "<graph><if id='i' test='1'><else/></if></graph>",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autofree char *text = g_strdup_printf("<program version='1'>%s</program>", wrong[i]);
        g_autoptr(ThDocument) document = parse(text, strlen(text));
        g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new("p.thence");
        th_check_vocabulary(document->root, TH_TAG_PROGRAM, diagnostics);
        g_assert_cmpint(diagnostics->n_errors, ==, 1);
        g_assert_false(schema_accepts(text));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/model/layout-is-kept", test_layout_is_kept);
    g_test_add_func("/model/edits-are-small", test_edits_are_small);
    g_test_add_func("/model/encodings", test_encodings);
    g_test_add_func("/model/refusals", test_refusals);
    g_test_add_func("/model/our-files", test_our_files);
    g_test_add_func("/model/schema-and-checker-agree", test_schema_and_checker_agree);
    return g_test_run();
}
