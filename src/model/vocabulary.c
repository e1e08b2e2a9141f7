/* The table of elements and attributes, and the check of a document against it. */
#include "model/vocabulary.h"
#include "model/sizes.h"

#include <glib/gi18n.h>
#include <math.h>

#define BIT(tag) (1U << TH_TAG_##tag)
#define BODY                                                                                                 \
    (BIT(DESCRIPTION) | BIT(VARIABLE) | BIT(ARC) | BIT(NODE) | BIT(GROUP) | BIT(FAN) | BIT(LOOP) |           \
     BIT(PIPE) | BIT(IF))
#define AT_MOST_ONCE (BIT(DESCRIPTION) | BIT(SCRIPT) | BIT(GRAPH) | BIT(THEN) | BIT(ELSE))
#define AT_LEAST_ONCE (BIT(GRAPH) | BIT(THEN) | BIT(HOST))

typedef struct {
    const char *attributes[24];
    int n_required; /* These come first. */
    unsigned children;
} Rule;

static const Rule rules[TH_N_TAGS] = {
    [TH_TAG_PROGRAM] = {{"version", "name"},
                        1,
                        BIT(DESCRIPTION) | BIT(USE) | BIT(SOURCE) | BIT(ATTACH) | BIT(LIBRARY) |
                            BIT(INCLUDE) | BIT(DEFINE) | BIT(FLAGS) | BIT(ARG) | BIT(ROUTINE) | BIT(SETUP) |
                            BIT(GRAPH)},
    [TH_TAG_USE] = {{"file", "name"}, 0, 0},
    [TH_TAG_SOURCE] = {{"file", "arch"}, 1, 0},
    [TH_TAG_ATTACH] = {{"file"}, 1, 0},
    [TH_TAG_LIBRARY] = {{"name", "file", "arch"}, 0, 0},
    [TH_TAG_INCLUDE] = {{"directory", "arch"}, 1, 0},
    [TH_TAG_DEFINE] = {{"name", "value", "arch"}, 1, 0},
    [TH_TAG_FLAGS] = {{"value", "language", "arch"}, 1, 0},
    [TH_TAG_SETUP] = {{"call"}, 1, BIT(DESCRIPTION)},
    [TH_TAG_REDUCE] = {{"name", "into", "by", "init"}, 3, BIT(DESCRIPTION)},
    [TH_TAG_ARG] = {{"name", "type", "shape", "intent", "default", "suffix", "length", "guessed", "static",
                     "member", "lower", "optional", "result", "allocatable"},
                    2,
                    BIT(DESCRIPTION)},
    [TH_TAG_ROUTINE] = {{"name", "returns", "language", "module", "symbol", "pure", "local", "time-limit",
                         "retries", "graph", "cores", "memory", "gpus"},
                        1,
                        BIT(DESCRIPTION) | BIT(ARG) | BIT(SCRIPT) | BIT(DEPENDS)},
    [TH_TAG_DEPENDS] = {{"command", "file", "env"}, 0, 0},
    [TH_TAG_GRAPH] = {{NULL}, 0, BODY},
    [TH_TAG_VARIABLE] = {{"name", "type", "shape", "init"}, 2, BIT(DESCRIPTION)},
    [TH_TAG_ARC] = {{"from", "to"}, 2, 0},
    [TH_TAG_NODE] = {{"id", "call", "failed", "x", "y"}, 2, BIT(DESCRIPTION)},
    [TH_TAG_GROUP] = {{"id", "x", "y"}, 1, BODY},
    [TH_TAG_FAN] = {{"id", "index", "range", "x", "y"}, 3, BODY | BIT(REDUCE)},
    [TH_TAG_LOOP] = {{"id", "index", "range", "while", "x", "y"}, 1, BODY},
    [TH_TAG_PIPE] = {{"id", "index", "range", "x", "y"}, 3, BODY},
    [TH_TAG_IF] = {{"id", "test", "x", "y"}, 2, BIT(DESCRIPTION) | BIT(THEN) | BIT(ELSE)},
    [TH_TAG_THEN] = {{NULL}, 0, BODY},
    [TH_TAG_ELSE] = {{NULL}, 0, BODY},
    [TH_TAG_POOL] = {{"version"}, 1, BIT(DESCRIPTION) | BIT(HOST) | BIT(SLURM) | BIT(COST)},
    [TH_TAG_HOST] = {{"name",      "virtual", "slots",  "speed",  "arch",  "login",  "address",
                      "directory", "pvmd",    "cc",     "cflags", "fc",    "fflags", "cxx",
                      "cxxflags",  "python",  "memory", "gpus",   "route", "setup"},
                     1,
                     0},
    [TH_TAG_SLURM] = {{"name", "jobs", "slots", "options", "idle", "speed", "login", "directory", "cc",
                       "cflags", "fc", "fflags", "cxx", "cxxflags", "python", "memory", "gpus", "route",
                       "setup"},
                      0,
                      0},
    [TH_TAG_COST] = {{"routine", "host", "value"}, 3, 0},
};

static bool is_number(const char *text)
{
    char *end;
    return isfinite(g_ascii_strtod(text, &end)) && end > text && *end == '\0';
}

static void check_attributes(const ThElement *element, ThDiagnostics *diagnostics)
{
    const Rule *rule = &rules[element->tag];

    for (guint i = 0; i < element->attributes->len; i++) {
        const ThAttribute *attribute = &g_array_index(element->attributes, ThAttribute, i);
        ThSite site = th_site(element, attribute->name);
        if (!g_strv_contains(rule->attributes, attribute->name)) {
            th_report_error(diagnostics, site, _("<%s> has no attribute '%s'"), element->name,
                            attribute->name);
            th_suggest(diagnostics, attribute->name, rule->attributes);
        } else if (attribute->name[1] == '\0' && !is_number(attribute->value)) {
            th_report_error(diagnostics, site, _("a position must be a number"));
        }
    }
    for (int i = 0; i < rule->n_required; i++) {
        if (!th_element_get(element, rule->attributes[i]))
            th_report_error(diagnostics, th_site(element, NULL), _("<%s> needs the attribute '%s'"),
                            element->name, rule->attributes[i]);
    }
}

static void report_stranger(const ThElement *child, ThDiagnostics *diagnostics)
{
    const char *allowed[TH_N_TAGS] = {NULL};

    if (child->tag != TH_TAG_UNKNOWN) {
        th_report_error(diagnostics, th_site(child, NULL), _("<%s> cannot stand in <%s>"), child->name,
                        child->parent->name);
        return;
    }
    for (int tag = 0, count = 0; tag < TH_N_TAGS; tag++) {
        if (rules[child->parent->tag].children >> tag & 1)
            allowed[count++] = th_tag_name((ThTag)tag);
    }
    th_report_error(diagnostics, th_site(child, NULL), _("unknown element <%s>"), child->name);
    th_suggest(diagnostics, child->name, allowed);
}

static void check_element(const ThElement *element, ThDiagnostics *diagnostics)
{
    unsigned allowed = rules[element->tag].children;
    unsigned seen = 0;

    check_attributes(element, diagnostics);
    if (element->text && element->tag != TH_TAG_DESCRIPTION && element->tag != TH_TAG_SCRIPT)
        th_report_error(diagnostics, th_site(element, NULL),
                        _("stray text in <%s>; text belongs in a <description> or a comment"), element->name)
            ->line = element->text_line;

    TH_FOR_CHILDREN (child, element) {
        unsigned bit = 1U << child->tag;
        if (!(allowed & bit)) {
            report_stranger(child, diagnostics);
            continue;
        }
        if (seen & bit & AT_MOST_ONCE)
            th_report_error(diagnostics, th_site(child, NULL), _("<%s> may have only one <%s>"),
                            element->name, child->name);
        seen |= bit;
        check_element(child, diagnostics);
    }

    unsigned missing = allowed & AT_LEAST_ONCE & ~(seen & BIT(SLURM) ? seen | BIT(HOST) : seen);
    if (missing)
        th_report_error(diagnostics, th_site(element, NULL), _("<%s> needs a <%s>"), element->name,
                        th_tag_name((ThTag)__builtin_ctz(missing)));
}

bool th_check_vocabulary(const ThElement *root, ThTag kind, ThDiagnostics *diagnostics)
{
    const char *version = th_element_get(root, "version");
    guint64 number = TH_FORMAT_VERSION;

    if (root->tag != kind)
        th_report_error(diagnostics, th_site(root, NULL), _("expected a <%s>, but this file holds a <%s>"),
                        th_tag_name(kind), root->name);
    else if (version && !g_ascii_string_to_unsigned(version, 10, 1, G_MAXUINT64, &number, NULL))
        th_report_error(diagnostics, th_site(root, "version"),
                        _("version '%s' is unknown; this Thence reads version %d"), version,
                        TH_FORMAT_VERSION);
    else if (number > TH_FORMAT_VERSION)
        th_report_error(diagnostics, th_site(root, "version"),
                        _("version %s is newer than this Thence, which reads version %d"), version,
                        TH_FORMAT_VERSION);
    else {
        check_element(root, diagnostics);
        return true;
    }
    return false;
}

int th_check_choice(const ThElement *element, const char *attribute, const char *const *choices, int fallback,
                    ThDiagnostics *diagnostics)
{
    const char *value = th_element_get(element, attribute);

    if (!value)
        return fallback;
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(value, choices[i]))
            return i;
    }

    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    ThSite site = {element, attribute, 0, (int)strlen(value)};
    if (th_closest_word(value, choices))
        th_report_error(diagnostics, site, _("'%s' is not a value of '%s'"), value, attribute);
    else
        th_report_error(diagnostics, site, _("'%s' is not a value of '%s', which takes: %s"), value,
                        attribute, list);
    th_suggest(diagnostics, value, choices);
    return -1;
}

int th_check_count(const ThElement *element, const char *attribute, int least, int most, int fallback,
                   ThDiagnostics *diagnostics)
{
    const char *text = th_element_get(element, attribute);
    gint64 count = fallback;

    if (text && !g_ascii_string_to_signed(text, 10, least, most, &count, NULL))
        th_report_error(diagnostics, th_site(element, attribute), _("%s is a whole number from %d to %d"),
                        attribute, least, most);
    return (int)count;
}

int64_t th_check_memory(const ThElement *element, ThDiagnostics *diagnostics)
{
    const char *text = th_element_get(element, "memory");
    int64_t bytes = 0;

    if (text && !th_parse_memory(text, &bytes))
        th_report_error(diagnostics, th_site(element, "memory"),
                        _("memory is a size of 1M or more, such as 512M or 16G"));
    return bytes;
}

bool th_check_flag(const ThElement *element, const char *attribute, ThDiagnostics *diagnostics)
{
    static const char *const choices[] = {"false", "true", NULL};
    return th_check_choice(element, attribute, choices, 0, diagnostics) == 1;
}
