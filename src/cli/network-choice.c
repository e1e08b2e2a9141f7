/* Turning the options of `thence network` into a design. */
#include "cli/network-choice.h"

#include "cli/option-values.h"

#include <glib/gi18n.h>
#include <math.h>

#define USUAL_BUFFER 8
#define USUAL_PACKET 16
#define USUAL_ROUTER_DELAY 4
#define MOST_FLITS 65536
#define MOST_DIMENSIONS 12
#define MOST_ROUTER_DELAY 1000

typedef struct {
    char *topology, *radix, *dimensions, *routing, *forbid;
    char *channels, *buffer, *packet, *switching, *router_delay;
} Words;

static bool choose_topology(const Words *words, ThTopology *topology, GError **error)
{
    int shape = 0, dimensions = 2;

    if (!th_read_name(words->topology, "--topology", th_network_shape_names + TH_NETWORK_MESH, sizeof(char *),
                      &shape, error))
        return false;
    shape += TH_NETWORK_MESH;

    int radix = shape == TH_NETWORK_HYPERCUBE ? 2 : 8;
    if (!th_read_count(words->radix, "--radix", 2, TH_MOST_NODES, &radix, error) ||
        !th_read_count(words->dimensions, "--dimensions", 1, MOST_DIMENSIONS, &dimensions, error))
        return false;
    if (shape == TH_NETWORK_HYPERCUBE && radix != 2)
        return th_refuse_usage(error, _("a hypercube has a radix of 2, not %d; --dimensions gives its size"),
                               radix);
    if (pow(radix, dimensions) > TH_MOST_NODES)
        return th_refuse_usage(
            error, _("a network may have at most %d nodes, and a radix of %d in %d dimensions makes %.0f"),
            TH_MOST_NODES, radix, dimensions, pow(radix, dimensions));
    *topology = th_topology_of((ThShapeOfNetwork)shape, (int)lround(pow(radix, dimensions)), dimensions);
    return true;
}

static bool read_turns(const char *text, unsigned *turns, GError **error)
{
    static const char letters[] = TH_DIRECTION_LETTERS;
    g_autofree char *capitals = g_ascii_strup(text, -1);
    g_auto(GStrv) words = g_strsplit(capitals, ",", -1);

    for (char **word = words; *word; word++) {
        bool has_letters = strlen(g_strstrip(*word)) == 2 && strspn(*word, letters) == 2;
        int going = has_letters ? (int)(strchr(letters, (*word)[0]) - letters) : 0;
        int turning = has_letters ? (int)(strchr(letters, (*word)[1]) - letters) : 0;
        if (going / 2 == turning / 2)
            return th_refuse_usage(
                error, _("--forbid takes turns among EN, ES, WN, WS, NE, NW, SE and SW, not '%s'"), *word);
        *turns |= th_turn(going, turning);
    }
    return true;
}

static bool choose_design(const Words *words, ThNetworkDesign *design, GError **error)
{
    int routing = words->forbid ? TH_ROUTING_BY_TURNS : 0, switching = 0;

    *design = (ThNetworkDesign){.packet = USUAL_PACKET, .router_delay = USUAL_ROUTER_DELAY};
    if (words->forbid && words->routing)
        return th_refuse_usage(error, _("--forbid takes the place of --routing, so give only one of them"));
    if (!choose_topology(words, &design->topology, error) ||
        !th_read_name(words->routing, "--routing", th_routing_names, sizeof(char *), &routing, error) ||
        !th_read_name(words->switching, "--switching", th_switching_names, sizeof(char *), &switching,
                      error) ||
        (words->forbid && !read_turns(words->forbid, &design->forbidden, error)) ||
        !th_read_count(words->packet, "--packet", 1, MOST_FLITS, &design->packet, error))
        return false;
    design->routing = (ThRouting)routing;
    design->switching = (ThSwitching)switching;
    design->channels = th_count_needed_channels(design);
    design->buffer = switching == TH_SWITCHING_WORMHOLE ? USUAL_BUFFER : design->packet;
    return th_read_count(words->channels, "--channels", 1, TH_MOST_CHANNELS, &design->channels, error) &&
           th_read_count(words->buffer, "--buffer", 1, MOST_FLITS, &design->buffer, error) &&
           th_read_count(words->router_delay, "--router-delay", 1, MOST_ROUTER_DELAY, &design->router_delay,
                         error) &&
           (th_network_design_check(design, error) || th_make_usage_error(error));
}

bool th_parse_network_action(const ThCommand *command, char ***arguments, const GOptionEntry *own,
                             const char *details, ThNetworkDesign *design, gboolean *json, GError **error)
{
    Words words = {0};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, json, N_("Print one JSON object, and nothing else"), NULL},
        {"topology", 0, 0, G_OPTION_ARG_STRING, &words.topology,
         N_("One of mesh (the default), torus, hypercube and fat-tree"), N_("NAME")},
        {"radix", 0, 0, G_OPTION_ARG_STRING, &words.radix,
         N_("The nodes along a side, or under a switch (8 by default)"), "N"},
        {"dimensions", 0, 0, G_OPTION_ARG_STRING, &words.dimensions,
         N_("Of a cube, or the levels of a fat tree (2 by default)"), "N"},
        {"routing", 0, 0, G_OPTION_ARG_STRING, &words.routing,
         N_("One of dimension-order (the default), west-first, negative-first, adaptive, unrestricted and "
            "split-north"),
         N_("NAME")},
        {"forbid", 0, 0, G_OPTION_ARG_STRING, &words.forbid,
         N_("Allow any path on a mesh without these turns, such as ES,EN"), N_("TURNS")},
        {"channels", 0, 0, G_OPTION_ARG_STRING, &words.channels,
         N_("Virtual channels on a link (by default, the fewest that the routing needs)"), "N"},
        {"buffer", 0, 0, G_OPTION_ARG_STRING, &words.buffer,
         N_("The flits that a channel holds (8 by default, or a whole packet where it must)"), "N"},
        {"packet", 0, 0, G_OPTION_ARG_STRING, &words.packet, N_("The flits in a packet (16 by default)"),
         "N"},
        {"switching", 0, 0, G_OPTION_ARG_STRING, &words.switching,
         N_("One of wormhole (the default), cut-through and store-and-forward"), N_("NAME")},
        {"router-delay", 0, 0, G_OPTION_ARG_STRING, &words.router_delay,
         N_("The cycles for a head to cross a router and its link (4 by default)"), "N"},
    };
    g_autofree GOptionEntry *options = th_join_options(own, entries, design ? G_N_ELEMENTS(entries) : 1);
    char **rest = th_command_parse_words(command, arguments, options, details, error);
    bool is_sound = rest &&
                    (!rest[0] || th_refuse_usage(error, _("'%s' is one argument too many; see '%s --help'"),
                                                 rest[0], g_get_prgname())) &&
                    (!design || choose_design(&words, design, error));

    th_clear_words(&words, sizeof words);
    return is_sound;
}
