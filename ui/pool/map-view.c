/* What probes have measured: the speeds of the pool's hosts, and of the links between them. */
#include "pool/measurements.h"
#include "pool/parts.h"
#include "pool/table.h"

#include <glib/gi18n.h>
#include <math.h>

/* The style sheet has a tint for each doubling, up to this many. */
#define DEEPEST_TINT 4
#define BAR_WIDTH 220
#define MOST_HOSTS_SIDE_BY_SIDE 6

typedef struct {
    GKeyFile *file;
    GPtrArray *elements, *hosts; /* Of those that have been probed. */
} Map;

typedef enum { LATENCY, BANDWIDTH } Figure;

static ThHostSpeed speed_of(const Map *map, guint host)
{
    ThHostSpeed speed = {1, 1};

    th_map_get_speed(map->file, map->hosts->pdata[host], &speed);
    return speed;
}

static const char *name_of(const Map *map, guint host)
{
    return th_pool_element_name(map->elements->pdata[host]);
}

static GtkWidget *new_bar(double speed, double first, double greatest)
{
    g_autofree char *text = g_strdup_printf("%.*f", speed / first < 0.1 ? 3 : 2, speed / first);
    GtkWidget *bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "fraction", speed / greatest, "valign",
                                  GTK_ALIGN_CENTER, "width-request", BAR_WIDTH, NULL);

    return th_row_of(bar, th_label_new(text, "numeric"));
}

static GtkWidget *new_speeds(const Map *map)
{
    GtkGrid *grid =
        g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 24, "name", "speeds", NULL);
    double first = speed_of(map, 0).alone, greatest = 0;

    for (guint i = 0; i < map->hosts->len; i++)
        greatest = MAX(greatest, MAX(speed_of(map, i).alone, speed_of(map, i).contended));
    gtk_grid_attach(grid, th_label_new(_("Alone"), "heading"), 2, 0, 1, 1);
    gtk_grid_attach(grid, th_label_new(_("All at once"), "heading"), 3, 0, 1, 1);
    for (guint i = 0; i < map->hosts->len; i++) {
        g_autofree char *kind = th_describe_kind(map->elements->pdata[i]);
        int row = (int)i + 1;
        gtk_grid_attach(grid, th_host_label_new(name_of(map, i), NULL), 0, row, 1, 1);
        gtk_grid_attach(grid, th_label_new(kind, "dim-label"), 1, row, 1, 1);
        gtk_grid_attach(grid, new_bar(speed_of(map, i).alone, first, greatest), 2, row, 1, 1);
        gtk_grid_attach(grid, new_bar(speed_of(map, i).contended, first, greatest), 3, row, 1, 1);
    }
    return GTK_WIDGET(grid);
}

static bool get_link(const Map *map, guint from, guint to, ThLinkSpec *link)
{
    return from != to && th_map_get_link(map->file, map->hosts->pdata[from], map->hosts->pdata[to], link);
}

static double slowness(ThLinkSpeed speed, Figure figure)
{
    return figure == LATENCY ? speed.latency : 1 / speed.bandwidth;
}

static double least_slowness(const Map *map, Figure figure)
{
    double least = INFINITY;
    ThLinkSpec link;

    for (guint from = 0; from < map->hosts->len; from++) {
        for (guint to = 0; to < map->hosts->len; to++) {
            if (get_link(map, from, to, &link))
                least = MIN(least, slowness(link.alone, figure));
        }
    }
    return least;
}

/* All of a table's figures have one unit, so that they compare at a glance. */
static GtkWidget *new_figure(ThLinkSpeed speed, Figure figure, double least)
{
    double value = figure == LATENCY ? speed.latency * 1e6 : speed.bandwidth / 1e6;
    g_autofree char *text = g_strdup_printf("%'.*f", value < 1 ? 2 : value < 10 ? 1 : 0, value);
    g_autofree char *classes = g_strdup_printf(
        "numeric figure tint-%d", (int)CLAMP(log2(slowness(speed, figure) / least), 0, DEEPEST_TINT));
    GtkWidget *label = th_label_new(text, classes);

    gtk_label_set_xalign(GTK_LABEL(label), 1);
    return label;
}

static GtkWidget *new_matrix(const Map *map, Figure figure, bool is_contended)
{
    ThTable table = th_table_new(map->elements, 1);
    double least = least_slowness(map, figure);
    ThLinkSpec link;

    for (guint from = 0; from < map->hosts->len; from++) {
        for (guint to = 0; to < map->hosts->len; to++) {
            if (get_link(map, from, to, &link))
                gtk_grid_attach(table.cells,
                                new_figure(is_contended ? link.contended : link.alone, figure, least),
                                (int)to, (int)from + 1, 1, 1);
            else
                gtk_grid_attach(table.cells, th_label_new(NULL, "figure"), (int)to, (int)from + 1, 1, 1);
        }
        th_table_label_row(table, (int)from + 1, th_host_label_new(name_of(map, from), NULL));
    }
    return th_column_of(th_label_new(is_contended ? _("All at once") : _("Alone"), "heading"),
                        th_table_finish(table));
}

static GtkWidget *new_links(const Map *map, Figure figure)
{
    GtkWidget *pair = th_box_of(map->hosts->len > MOST_HOSTS_SIDE_BY_SIDE ? GTK_ORIENTATION_VERTICAL
                                                                          : GTK_ORIENTATION_HORIZONTAL,
                                12, new_matrix(map, figure, false), new_matrix(map, figure, true), NULL);

    gtk_box_set_homogeneous(GTK_BOX(pair), TRUE);
    return pair;
}

static void add_section(GtkWidget *page, const char *title, const char *about, GtkWidget *contents)
{
    gtk_box_append(GTK_BOX(page), th_box_of(GTK_ORIENTATION_VERTICAL, 8,
                                            th_column_of(th_label_new(title, "title-4"),
                                                         th_paragraph_new(about, "dim-label")),
                                            contents, NULL));
}

static GtkWidget *new_page(const Map *map, const char *unprobed)
{
    GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 18);
    g_autofree char *missing = g_strdup_printf(_("Not probed: %s"), unprobed);
    g_autofree char *about_speed = g_strdup_printf(
        _("Of one slot, relative to “%s”: by itself, and with all slots busy."), name_of(map, 0));

    if (unprobed[0])
        gtk_box_append(GTK_BOX(page), th_paragraph_new(missing, "warning"));
    add_section(page, _("Speed"), about_speed, new_speeds(map));
    if (isfinite(least_slowness(map, LATENCY))) {
        const char *about = _("From the row’s host to the column’s. The slower, the deeper the colour.");
        add_section(page, _("Bandwidth in MB/s"), about, new_links(map, BANDWIDTH));
        add_section(page, _("Latency in µs"), about, new_links(map, LATENCY));
    }
    return th_scroller_new(th_padded(page, 18));
}

static GtkWidget *build(ThProject *project)
{
    g_autoptr(GPtrArray) all = th_project_hosts(project);
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func((GDestroyNotify)th_pool_host_free);
    g_autoptr(GString) unprobed = g_string_new(NULL);
    ThHostSpeed speed;

    for (guint i = 0; project->map.file && i < all->len; i++) {
        ThPoolHost *host = th_host_identity(all->pdata[i]);
        if (th_map_get_speed(project->map.file, host, &speed)) {
            g_ptr_array_add(elements, all->pdata[i]);
            g_ptr_array_add(hosts, host);
        } else {
            /* A probe submits no jobs. */
            if (host->kind != TH_HOST_QUEUE)
                g_string_append_printf(unprobed, "%s%s", unprobed->len > 0 ? ", " : "", host->name);
            th_pool_host_free(host);
        }
    }
    if (hosts->len > 0)
        return new_page(&(Map){project->map.file, elements, hosts}, unprobed->str);
    return g_object_new(ADW_TYPE_STATUS_PAGE, "icon-name", "network-transmit-receive-symbolic", "title",
                        _("Not Probed Yet"), "description",
                        _("A probe measures each host’s speed, and each link’s latency and bandwidth. Later "
                          "runs go by its figures."),
                        NULL);
}

static void summarise(ThProject *project, GString *summary)
{
    g_string_append_printf(summary, "%u", project->map.edition);
    th_summarise_hosts(project, summary);
}

GtkWidget *th_map_view_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
