/* Painting the rows that are in view, and scrolling and selecting among them. */
#include "views/sheet.h"

#include <glib/gi18n.h>
#include <math.h>

#define ROWS_BELOW_REVEALED 2
#define MOST_BYTES_SPOKEN 1000
#define MOST_BYTES_COPIED ((gsize)64 << 20)

struct _ThSheet {
    ThPaintedView painted_view;
    const ThSheetModel *model;
    void *data;
    int64_t n_rows;
    double width;
    int64_t anchor, current;       /* The ends of the selection, or TH_NONE. */
    GtkAdjustment *adjustments[2]; /* By orientation, in pixels. */
    int64_t to_reveal;             /* Once its size is known; or TH_NONE. */
    bool is_at_end;
    GtkWidget *menu;
};

enum { PROP_HADJUSTMENT = 1, PROP_VADJUSTMENT, PROP_HSCROLL_POLICY, PROP_VSCROLL_POLICY };

G_DEFINE_FINAL_TYPE_WITH_CODE(ThSheet, th_sheet, TH_TYPE_PAINTED_VIEW,
                              G_IMPLEMENT_INTERFACE(GTK_TYPE_SCROLLABLE, NULL))

static double scrolled(ThSheet *self, GtkOrientation orientation)
{
    return round(gtk_adjustment_get_value(self->adjustments[orientation])) /
           self->painted_view.watch->text_scale;
}

static float heading_height(ThSheet *self)
{
    return self->model->has_heading ? TH_ROW_HEIGHT : 0;
}

/* It may be past the last. */
static int64_t row_at(ThSheet *self, float y)
{
    return (int64_t)floor((y - heading_height(self) + scrolled(self, GTK_ORIENTATION_VERTICAL)) /
                          TH_ROW_HEIGHT);
}

static bool is_selected(ThSheet *self, int64_t row)
{
    return MIN(self->anchor, self->current) <= row && row <= MAX(self->anchor, self->current);
}

static void th_sheet_paint(ThPaintedView *painted_view, const ThPainter *painter)
{
    ThSheet *self = TH_SHEET(painted_view);
    double left = scrolled(self, GTK_ORIENTATION_HORIZONTAL), top = scrolled(self, GTK_ORIENTATION_VERTICAL);
    graphene_rect_t rect = GRAPHENE_RECT_INIT(0, 0, painter->area.size.width, TH_ROW_HEIGHT);
    GdkRGBA wash = th_faded(&painter->colors->accent, 0.25F);

    gtk_snapshot_append_color(painter->snapshot, &painter->colors->background, &painter->area);
    for (int64_t row = row_at(self, heading_height(self));
         row < MIN(row_at(self, painter->area.size.height) + 1, self->n_rows); row++) {
        rect.origin.y = (float)((double)row * TH_ROW_HEIGHT - top) + heading_height(self);
        self->model->paint_row(self->data, painter, row, rect.origin.y + TH_ROW_HEIGHT / 2.0F, left);
        if (is_selected(self, row))
            gtk_snapshot_append_color(painter->snapshot, &wash, &rect);
    }
    if (self->model->has_heading && self->n_rows > 0)
        self->model->paint_row(self->data, painter, TH_HEADING_ROW, TH_ROW_HEIGHT / 2.0F, left);
}

static char *th_sheet_describe(ThPaintedView *painted_view, graphene_point_t point)
{
    ThSheet *self = TH_SHEET(painted_view);
    int64_t row = row_at(self, point.y);

    return self->model->describe && point.y >= heading_height(self) && row < self->n_rows
               ? self->model->describe(self->data, row, point.x, scrolled(self, GTK_ORIENTATION_HORIZONTAL))
               : NULL;
}

static void configure(GtkAdjustment *adjustment, double length, int page, bool to_end)
{
    double upper = MAX(ceil(length), page);

    gtk_adjustment_configure(adjustment, to_end ? upper - page : gtk_adjustment_get_value(adjustment), 0,
                             upper, TH_ROW_HEIGHT, page * 0.9, page);
}

static void scroll_to(ThSheet *self, int64_t row)
{
    double scale = self->painted_view.watch->text_scale, top = (double)row * TH_ROW_HEIGHT;

    gtk_adjustment_clamp_page(self->adjustments[GTK_ORIENTATION_VERTICAL], top * scale,
                              (top + TH_ROW_HEIGHT + heading_height(self)) * scale);
}

static void th_sheet_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    ThSheet *self = TH_SHEET(widget);
    double scale = self->painted_view.watch->text_scale;

    configure(self->adjustments[GTK_ORIENTATION_HORIZONTAL], self->width * scale, width, false);
    configure(self->adjustments[GTK_ORIENTATION_VERTICAL],
              ((double)self->n_rows * TH_ROW_HEIGHT + heading_height(self)) * scale, height,
              self->model->sticks_to_end && self->is_at_end);
    if (self->to_reveal != TH_NONE)
        gtk_adjustment_set_value(self->adjustments[GTK_ORIENTATION_VERTICAL],
                                 (double)(self->to_reveal + 1 + ROWS_BELOW_REVEALED) * TH_ROW_HEIGHT * scale -
                                     height);
    self->to_reveal = TH_NONE;
    gtk_popover_present(GTK_POPOVER(self->menu));
}

static void on_scrolled(ThSheet *self, GtkAdjustment *adjustment)
{
    if (adjustment == self->adjustments[GTK_ORIENTATION_VERTICAL])
        self->is_at_end = gtk_adjustment_get_value(adjustment) + gtk_adjustment_get_page_size(adjustment) >=
                          gtk_adjustment_get_upper(adjustment) - 1;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void select_row(ThSheet *self, int64_t row, bool extends)
{
    self->current = CLAMP(row, 0, self->n_rows - 1);
    if (!extends || self->anchor == TH_NONE)
        self->anchor = self->current;
    scroll_to(self, self->current);

    g_autofree char *text = self->model->row_text(self->data, self->current, MOST_BYTES_SPOKEN);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_pressed(ThSheet *self, int n_presses, double x, double y, GtkGestureSingle *gesture)
{
    GdkEvent *event = gtk_event_controller_get_current_event(GTK_EVENT_CONTROLLER(gesture));
    bool wants_menu = gdk_event_triggers_context_menu(event);
    int64_t row = row_at(self, th_painted_view_point(&self->painted_view, x, y).y);

    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (row >= 0 && row < self->n_rows && !(wants_menu && is_selected(self, row))) {
        select_row(self, row, gdk_event_get_modifier_state(event) & GDK_SHIFT_MASK);
        if (n_presses == 2 && self->model->activate)
            self->model->activate(self->data, row);
    }
    if (wants_menu) {
        gtk_popover_set_pointing_to(GTK_POPOVER(self->menu), &(GdkRectangle){(int)x, (int)y, 1, 1});
        gtk_popover_popup(GTK_POPOVER(self->menu));
    }
}

static gboolean on_key(ThSheet *self, guint key, guint code, GdkModifierType state)
{
    GtkAdjustment *across = self->adjustments[GTK_ORIENTATION_HORIZONTAL];
    int64_t page = MAX((int64_t)(th_painted_view_size(&self->painted_view).height / TH_ROW_HEIGHT) - 2, 1);
    int64_t from = self->current == TH_NONE ? row_at(self, heading_height(self)) - 1 : self->current;
    bool extends = state & GDK_SHIFT_MASK;

    if (self->n_rows == 0 || state & GDK_ALT_MASK)
        return FALSE;
    if (key == GDK_KEY_Up || key == GDK_KEY_Down)
        select_row(self, from + (key == GDK_KEY_Up ? -1 : 1), extends);
    else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
        select_row(self, from + (key == GDK_KEY_Page_Up ? -page : page), extends);
    else if (key == GDK_KEY_Home || key == GDK_KEY_End)
        select_row(self, key == GDK_KEY_Home ? 0 : self->n_rows, extends);
    else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        gtk_adjustment_set_value(across,
                                 gtk_adjustment_get_value(across) +
                                     gtk_adjustment_get_page_size(across) / (key == GDK_KEY_Left ? -4 : 4));
    else if ((key == GDK_KEY_Return || key == GDK_KEY_KP_Enter) && self->model->activate &&
             self->current != TH_NONE)
        self->model->activate(self->data, self->current);
    else
        return FALSE;
    return TRUE;
}

void th_sheet_copy(ThSheet *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t last = self->current == TH_NONE ? self->n_rows - 1 : MAX(self->anchor, self->current);

    for (int64_t row = MAX(MIN(self->anchor, self->current), 0); row <= last; row++) {
        g_autofree char *line = self->model->row_text(self->data, row, MOST_BYTES_COPIED);
        g_string_append_c(g_string_append(text, line), '\n');
        if (text->len > MOST_BYTES_COPIED) {
            th_show_error(widget, _("Too Much to Copy"), &(GError){.message = _("Select fewer rows.")});
            return;
        }
    }
    gdk_clipboard_set_text(gtk_widget_get_clipboard(widget), text->str);
}

static void copy(GtkWidget *widget, const char *action, GVariant *parameter)
{
    th_sheet_copy(TH_SHEET(widget));
}

static void select_all(GtkWidget *widget, const char *action, GVariant *parameter)
{
    ThSheet *self = TH_SHEET(widget);

    self->anchor = self->n_rows > 0 ? 0 : TH_NONE;
    self->current = self->n_rows - 1;
    gtk_widget_queue_draw(widget);
}

static void th_sheet_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    ThSheet *self = TH_SHEET(object);
    if (id > PROP_VADJUSTMENT)
        return;

    GtkAdjustment **adjustment = &self->adjustments[id - PROP_HADJUSTMENT];
    GtkAdjustment *given = g_value_get_object(value);
    g_autoptr(GtkAdjustment) old = *adjustment;

    if (old)
        g_signal_handlers_disconnect_by_data(old, self);
    *adjustment = g_object_ref_sink(given ? given : gtk_adjustment_new(0, 0, 0, 0, 0, 0));
    g_signal_connect_object(*adjustment, "value-changed", G_CALLBACK(on_scrolled), self, G_CONNECT_SWAPPED);
}

static void th_sheet_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id > PROP_VADJUSTMENT)
        g_value_set_enum(value, GTK_SCROLL_MINIMUM);
    else
        g_value_set_object(value, TH_SHEET(object)->adjustments[id - PROP_HADJUSTMENT]);
}

static void th_sheet_dispose(GObject *object)
{
    ThSheet *self = TH_SHEET(object);

    g_clear_pointer(&self->menu, gtk_widget_unparent);
    g_clear_object(&self->adjustments[GTK_ORIENTATION_HORIZONTAL]);
    g_clear_object(&self->adjustments[GTK_ORIENTATION_VERTICAL]);
    G_OBJECT_CLASS(th_sheet_parent_class)->dispose(object);
}

static void th_sheet_class_init(ThSheetClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    object_class->dispose = th_sheet_dispose;
    object_class->set_property = th_sheet_set_property;
    object_class->get_property = th_sheet_get_property;
    widget_class->size_allocate = th_sheet_size_allocate;
    class->parent_class.paint = th_sheet_paint;
    class->parent_class.describe = th_sheet_describe;

    g_object_class_override_property(object_class, PROP_HADJUSTMENT, "hadjustment");
    g_object_class_override_property(object_class, PROP_VADJUSTMENT, "vadjustment");
    g_object_class_override_property(object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
    g_object_class_override_property(object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
    gtk_widget_class_install_action(widget_class, "sheet.copy", NULL, copy);
    gtk_widget_class_install_action(widget_class, "sheet.select-all", NULL, select_all);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "sheet.copy", NULL);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_a, GDK_CONTROL_MASK, "sheet.select-all", NULL);
}

static void th_sheet_init(ThSheet *self)
{
    g_autoptr(GMenu) menu = g_menu_new();

    g_menu_append(menu, _("_Copy"), "sheet.copy");
    g_menu_append(menu, _("Select _All"), "sheet.select-all");
    self->menu = gtk_popover_menu_new_from_model(G_MENU_MODEL(menu));
    g_object_set(self->menu, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
    gtk_widget_set_parent(self->menu, GTK_WIDGET(self));
    th_painted_view_add_controller(&self->painted_view,
                                   g_object_new(GTK_TYPE_GESTURE_CLICK, "button", 0, NULL), "pressed",
                                   G_CALLBACK(on_pressed));
    th_painted_view_add_controller(&self->painted_view, gtk_event_controller_key_new(), "key-pressed",
                                   G_CALLBACK(on_key));
}

ThSheet *th_sheet_new(ThWatch *watch, const char *name, const char *label, const ThSheetModel *model,
                      void *data)
{
    ThSheet *self = th_painted_view_new(TH_TYPE_SHEET, watch, name, label);

    self->model = model;
    self->data = data;
    th_sheet_set_size(self, 0, 0);
    return self;
}

void th_sheet_set_size(ThSheet *self, int64_t n_rows, double width)
{
    self->n_rows = n_rows;
    self->width = width;
    if (n_rows == 0) {
        self->anchor = self->current = self->to_reveal = TH_NONE;
        gtk_adjustment_set_value(self->adjustments[GTK_ORIENTATION_HORIZONTAL], 0);
        gtk_adjustment_set_value(self->adjustments[GTK_ORIENTATION_VERTICAL], 0);
        self->is_at_end = true;
    }
    gtk_widget_queue_resize(GTK_WIDGET(self));
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void th_sheet_reveal(ThSheet *self, int64_t row)
{
    self->to_reveal = row;
    gtk_widget_queue_resize(GTK_WIDGET(self));
}

PangoLayout *th_sheet_text(ThSheet *self, const char *text)
{
    return th_texts_get(self->painted_view.texts, TH_FONT_LINE, text);
}

float th_sheet_character_width(ThSheet *self)
{
    return th_text_width(th_sheet_text(self, "00000000000000000000")) / 20;
}

void th_sheet_paint_stripe(const ThPainter *painter, int64_t row, float middle)
{
    const ThColors *colors = painter->colors;
    GdkRGBA colour = row == TH_HEADING_ROW ? th_mix(&colors->background, &colors->text, 0.07F)
                                           : th_faded(&colors->text, 0.03F);

    if (row == TH_HEADING_ROW || row % 2 == 1)
        gtk_snapshot_append_color(
            painter->snapshot, &colour,
            &GRAPHENE_RECT_INIT(0, middle - TH_ROW_HEIGHT / 2.0F, painter->area.size.width, TH_ROW_HEIGHT));
}
