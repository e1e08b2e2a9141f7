/* The toolbar's buttons, one for each kind of step. */
#include "canvas/canvas.h"
#include "canvas/painter.h"
#include "panels/widgets.h"

#include <adwaita.h>
#include <glib/gi18n.h>

static const char *const kinds[][2] = {
    {N_("Node"), N_("Add a node: one call or assignment")},
    {N_("Group"), N_("Add a group, which runs its body once")},
    {N_("Fan"), N_("Add a fan, which runs its body for every index at once")},
    {N_("Loop"), N_("Add a loop, which runs its body turn after turn")},
    {N_("Pipe"), N_("Add a pipe, whose stages overlap from item to item")},
    {N_("If"), N_("Add an if, which runs one of two bodies")},
};

const char *th_step_title(ThTag tag)
{
    return _(kinds[tag - TH_TAG_NODE][0]);
}

static void draw_glyph(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data)
{
    ThTag tag = (ThTag)GPOINTER_TO_INT(data);

    gdk_cairo_set_source_rgba(
        cr, th_color_of(th_colors(adw_style_manager_get_dark(adw_style_manager_get_default())), tag));
    cairo_set_line_width(cr, 1.5);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    th_draw_glyph(cr, tag);
}

static GtkWidget *new_picture(ThTag tag)
{
    GtkWidget *glyph = g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", TH_GLYPH_SIZE, "content-height",
                                    TH_GLYPH_SIZE, "valign", GTK_ALIGN_CENTER, NULL);

    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(glyph), draw_glyph, GINT_TO_POINTER(tag), NULL);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), glyph, G_CONNECT_SWAPPED);
    return th_row_of(glyph, gtk_label_new(th_step_title(tag)));
}

/* It has a background, since without a compositor that would be black. */
static void on_drag_begin(GtkDragSource *source, GdkDrag *drag, void *tag)
{
    GtkWidget *icon = th_row_of(th_padded(new_picture((ThTag)GPOINTER_TO_INT(tag)), 6));

    gtk_widget_add_css_class(icon, "view");
    gtk_drag_icon_set_child(GTK_DRAG_ICON(gtk_drag_icon_get_for_drag(drag)), icon);
}

static GtkWidget *new_button(ThTag tag)
{
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "child", new_picture(tag), "has-frame", FALSE, "tooltip-text",
                     _(kinds[tag - TH_TAG_NODE][1]), "focus-on-click", FALSE, NULL);
    g_autoptr(GdkContentProvider) content = gdk_content_provider_new_typed(G_TYPE_INT, tag);
    GtkEventController *source =
        g_object_new(GTK_TYPE_DRAG_SOURCE, "content", content, "propagation-phase", GTK_PHASE_CAPTURE, NULL);

    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "s", th_tag_name(tag));
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "graph.add");
    th_set_accessible_label(button, _(kinds[tag - TH_TAG_NODE][1]));
    g_signal_connect(source, "drag-begin", G_CALLBACK(on_drag_begin), GINT_TO_POINTER(tag));
    gtk_widget_add_controller(button, source);
    return button;
}

GtkWidget *th_palette_new(void)
{
    static const ThTag order[] = {TH_TAG_NODE, TH_TAG_FAN, TH_TAG_LOOP, TH_TAG_PIPE, TH_TAG_IF, TH_TAG_GROUP};
    GtkWidget *palette = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);

    gtk_widget_add_css_class(palette, "palette");
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        gtk_box_append(GTK_BOX(palette), new_button(order[i]));
    return palette;
}
