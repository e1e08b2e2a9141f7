/* Laying out a legend, and the one for the canvas. */
#include "canvas/legend.h"

#include "panels/widgets.h"

#include <glib/gi18n.h>

#define MEANING_CHARACTERS 30
#define MOST_HEIGHT 560

static const graphene_point_t centre = {TH_LEGEND_WIDTH / 2.0F, TH_LEGEND_HEIGHT / 2.0F};

typedef struct {
    const ThColors *(*colors)(bool dark);
    void (*fill)(ThLegend *legend);
    void *data;
} Filler;

void th_legend_begin_column(ThLegend *legend)
{
    legend->column = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 3));
    gtk_box_append(legend->columns, GTK_WIDGET(legend->column));
}

void th_legend_add_heading(ThLegend *legend, const char *title)
{
    GtkWidget *heading = th_label_new(title, "heading");

    gtk_widget_set_margin_top(heading, gtk_widget_get_first_child(GTK_WIDGET(legend->column)) ? 9 : 0);
    gtk_box_append(legend->column, heading);
}

void th_legend_add(ThLegend *legend, const char *meaning)
{
    g_autoptr(GdkPaintable) mark =
        gtk_snapshot_free_to_paintable(legend->painter.snapshot, &legend->painter.area.size);
    GtkWidget *text = th_paragraph_new(meaning, "caption");

    legend->painter.snapshot = gtk_snapshot_new();
    g_object_set(text, "width-chars", MEANING_CHARACTERS, "max-width-chars", MEANING_CHARACTERS, NULL);
    gtk_box_append(
        legend->column,
        th_row_of(g_object_new(GTK_TYPE_PICTURE, "paintable", mark, "can-shrink", FALSE, "valign",
                               GTK_ALIGN_CENTER, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL),
                  text));
}

static void add_port(ThLegend *legend, const char *type, int rank, bool is_open, const char *meaning)
{
    ThElement declaration = {0};

    th_paint_mark(&legend->painter, legend->texts,
                  &(ThPort){.declaration = is_open ? NULL : &declaration, .type = type, .rank = rank},
                  centre);
    th_legend_add(legend, meaning);
}

void th_legend_add_ports(ThLegend *legend)
{
    th_legend_add_heading(legend, _("Ports"));
    add_port(legend, "float64", 0, false, _("One value"));
    add_port(legend, "float64", 1, false, _("An array of one dimension"));
    add_port(legend, "float64", 2, false, _("An array of two dimensions"));
    add_port(legend, "float64", 3, false, _("An array of three or more"));
    add_port(legend, "int32", 0, false,
             _("The letter is the type: integer, real, complex, logical, string, file or object"));
}

void th_legend_add_wire(ThLegend *legend, ThWireKind kind, const char *meaning)
{
    const ThColors *colors = legend->painter.colors;
    const GdkRGBA *inks[] = {[TH_WIRE_ORDER] = &colors->wire,
                             [TH_WIRE_FLOW] = &colors->wire,
                             [TH_WIRE_OFFER] = &colors->accent,
                             [TH_WIRE_RACE] = &colors->error};
    ThPath path = {{{0, 2}, {0, TH_LEGEND_WIDTH - 2}}, 2};

    /* Wires run downwards. */
    gtk_snapshot_translate(legend->painter.snapshot, &GRAPHENE_POINT_INIT(0, centre.y));
    gtk_snapshot_rotate(legend->painter.snapshot, -90);
    ThPainter turned = legend->painter;
    turned.area = GRAPHENE_RECT_INIT(-centre.y, 0, TH_LEGEND_HEIGHT, TH_LEGEND_WIDTH);
    th_paint_path(&turned, &path, kind, inks[kind], 2);
    th_legend_add(legend, meaning);
}

static void add_box(ThLegend *legend, float radius, const GdkRGBA *border, const char *meaning)
{
    th_paint_box(&legend->painter, GRAPHENE_RECT_INIT(3, 3, TH_LEGEND_WIDTH - 6, TH_LEGEND_HEIGHT - 6),
                 radius, &legend->painter.colors->card, border, 1.5F);
    th_legend_add(legend, meaning);
}

static void fill_for_canvas(ThLegend *legend)
{
    const ThColors *colors = legend->painter.colors;

    th_legend_begin_column(legend);
    th_legend_add_ports(legend);
    add_port(legend, "float64", 0, true, _("Nothing is passed here yet: drag to or from it"));
    add_box(legend, TH_LEGEND_HEIGHT / 2.0F - 3, &colors->line,
            _("An input or an output; on a block, a value that passes its edge"));
    th_legend_begin_column(legend);
    th_legend_add_heading(legend, _("Arcs"));
    th_legend_add_wire(legend, TH_WIRE_FLOW,
                       _("Data flows from the port that writes to the port that reads"));
    th_legend_add_wire(legend, TH_WIRE_ORDER, _("One step runs after another, and no data flows"));
    th_legend_add_wire(legend, TH_WIRE_OFFER, _("An arc is missing: click to add it"));
    th_legend_add_wire(legend, TH_WIRE_RACE, _("Two steps race"));
    th_legend_add_heading(legend, _("Steps"));
    add_box(legend, 4, &colors->accent, _("Selected, or uses the selected variable"));
    add_box(legend, 4, &colors->error, _("Has an error"));
    add_box(legend, 4, &colors->warning, _("Has a warning"));
    th_paint_rerun(&legend->painter, TH_RERUN_SURELY, centre);
    th_legend_add(legend, _("With Reuse Results, it will run again"));
    th_paint_rerun(&legend->painter, TH_RERUN_MAYBE, centre);
    th_legend_add(legend, _("It will run again if its args turn out to be new"));
}

static void fill_popover(GtkMenuButton *button, void *data)
{
    const Filler *filler = data;
    ThLegend legend = {{gtk_snapshot_new(),
                        filler->colors(adw_style_manager_get_dark(adw_style_manager_get_default())),
                        GRAPHENE_RECT_INIT(0, 0, TH_LEGEND_WIDTH, TH_LEGEND_HEIGHT), 1},
                       th_texts_new(),
                       GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12)),
                       NULL,
                       filler->data};
    GtkWidget *scroller = th_scroller_new(th_padded(GTK_WIDGET(legend.columns), 6));

    filler->fill(&legend);
    g_object_set(scroller, "propagate-natural-height", TRUE, "max-content-height", MOST_HEIGHT, NULL);
    gtk_menu_button_set_popover(button, g_object_new(GTK_TYPE_POPOVER, "child", scroller, "has-arrow", FALSE,
                                                     "halign", GTK_ALIGN_END, NULL));
    g_object_unref(legend.painter.snapshot);
    th_texts_free(legend.texts);
}

GtkWidget *th_legend_button_new(const ThColors *(*colors)(bool dark), void (*fill)(ThLegend *legend),
                                void *data)
{
    GtkWidget *button =
        g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "dialog-information-symbolic", "tooltip-text",
                     _("Legend"), "name", "legend", "has-frame", FALSE, "focus-on-click", FALSE, NULL);

    th_set_accessible_label(button, _("Legend"));
    gtk_menu_button_set_create_popup_func(GTK_MENU_BUTTON(button), fill_popover,
                                          g_memdup2(&(Filler){colors, fill, data}, sizeof(Filler)), g_free);
    return button;
}

GtkWidget *th_canvas_legend_button_new(void)
{
    return th_legend_button_new(th_colors, fill_for_canvas, NULL);
}
