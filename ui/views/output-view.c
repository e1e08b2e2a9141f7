/* Choosing between a picture, a plot and a table for an output, and saving it. */
#include "views/output-view.h"

#include "views/arrays.h"

#include <glib/gi18n.h>

G_DECLARE_FINAL_TYPE(ThOutputView, th_output_view, TH, OUTPUT_VIEW, AdwBin)

struct _ThOutputView {
    AdwBin parent;
    ThOutput *output;
    GCancellable *loading;
    ThSlice slice;
    bool is_updating;

    GtkWidget *title, *modes, *as_drawing, *as_table, *logarithmic, *options, *part, *place, *place_name;
    GtkWidget *notices, *pages, *scalar;
    ThSheet *table;
    ThChart *plot;
    ThZoomableChart *picture;
};

G_DEFINE_FINAL_TYPE(ThOutputView, th_output_view, ADW_TYPE_BIN)

char *th_name_layout(const ThTraceOutput *output)
{
    GString *text = g_string_new(th_type_names[output->type]);

    for (int d = 0; d < output->view.rank; d++)
        g_string_append_printf(text, "%s%lld", d > 0 ? " × " : ", ", (long long)output->view.extents[d]);
    return g_string_free(text, FALSE);
}

static const ThArray *array_of(ThOutputView *self)
{
    return self->output ? self->output->record.array : NULL;
}

static void show_page(ThOutputView *self)
{
    const ThArray *array = self->slice.array;
    int rank = array ? array->view.rank : 0;
    bool is_drawn = array && gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->as_drawing));
    bool has_parts = is_drawn && th_type_is_complex(array->type);

    gtk_stack_set_visible_child_name(GTK_STACK(self->pages), rank == 0   ? "scalar"
                                                             : !is_drawn ? "table"
                                                             : rank == 1 ? "plot"
                                                                         : "picture");
    gtk_button_set_label(GTK_BUTTON(self->as_drawing), rank > 1 ? _("Picture") : _("Plot"));
    gtk_widget_set_visible(self->modes, rank > 0);
    gtk_widget_set_visible(self->logarithmic, is_drawn && rank > 1);
    gtk_widget_set_visible(self->part, has_parts);
    gtk_widget_set_visible(self->place, rank > 2);
    gtk_widget_set_visible(self->place_name, rank > 2);
    gtk_widget_set_visible(self->options, has_parts || (is_drawn && rank > 2));
}

static void cut_slice(ThOutputView *self)
{
    const ThArray *array = array_of(self);
    if (self->is_updating || !array)
        return;

    int64_t number = (int64_t)gtk_spin_button_get_value(GTK_SPIN_BUTTON(self->place));
    g_autofree char *indices = th_name_indices(array, array->view.rank - 2, number);
    bool is_new = !self->slice.array;

    self->slice = th_slice_of(array, self->output->record.name, number,
                              gtk_drop_down_get_selected(GTK_DROP_DOWN(self->part)));
    if (is_new)
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->logarithmic), self->slice.is_logarithmic);
    self->slice.is_logarithmic = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->logarithmic));
    th_label_printf(self->place_name, "[%s, :, :]", indices);
    th_chart_invalidate(self->plot);
    th_chart_invalidate(&self->picture->chart);
}

static void on_scale_toggled(ThOutputView *self)
{
    self->slice.is_logarithmic = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->logarithmic));
    th_chart_invalidate(&self->picture->chart);
}

/* A complex number has spaces, to wrap at. */
static char *name_scalar(ThValue value)
{
    if (value.kind != TH_VALUE_COMPLEX)
        return th_name_exactly(value);

    g_autofree char *real = th_name_exactly(th_real(value.real));
    g_autofree char *imaginary = th_name_exactly(th_real(fabs(value.imaginary)));
    return g_strdup_printf("%s %c\u00a0%sj", real, value.imaginary < 0 ? '-' : '+', imaginary);
}

static void show_array(ThOutputView *self)
{
    const ThArray *array = array_of(self);
    bool is_empty = array && th_view_count(&array->view) == 0;

    self->slice = (ThSlice){0};
    if (array && array->view.rank == 0) {
        g_autofree char *value = name_scalar(th_element_of(array, 0));
        gtk_label_set_label(GTK_LABEL(self->scalar), value);
    } else if (array && !is_empty) {
        self->is_updating = true;
        gtk_spin_button_set_range(GTK_SPIN_BUTTON(self->place), 0, (double)th_count_slices(array) - 1);
        self->is_updating = false;
        cut_slice(self);
    }
    th_array_table_refresh(self->table);
    th_chart_invalidate(self->plot);
    th_zoomable_chart_fit(self->picture);
    show_page(self);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "output.save-npy", array != NULL);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "output.save-csv", array && array->view.rank <= 2);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "output.save-png", self->slice.array != NULL);
    if (array)
        th_show_notice(self->notices, is_empty ? _("Empty") : NULL, _("This array has no elements."));
    else
        th_show_notice(self->notices, _("Loading…"),
                       _("This output is read from the file that the run saved."));
}

static void on_loaded(GObject *source, GAsyncResult *result, void *self)
{
    g_autoptr(GError) error = NULL;

    if (th_output_load_finish(result, &error))
        show_array(self);
    else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        th_show_notice(TH_OUTPUT_VIEW(self)->notices, _("Cannot Show This Output"), error->message);
}

static void stop_loading(ThOutputView *self)
{
    g_cancellable_cancel(self->loading);
    g_clear_object(&self->loading);
}

void th_output_view_show(GtkWidget *view, ThOutput *output)
{
    ThOutputView *self = TH_OUTPUT_VIEW(view);
    g_autoptr(ThOutput) old = self->output;

    stop_loading(self);
    self->output = output ? th_output_ref(output) : NULL;
    show_array(self);
    if (!output)
        return;

    g_autofree char *layout = th_name_layout(&output->record);
    g_autofree char *title =
        g_markup_printf_escaped("<b>%s</b>  <span alpha='70%%'>%s</span>", output->record.name, layout);
    g_autofree char *name = g_markup_printf_escaped("<b>%s</b>", output->record.name);
    /* The list of outputs gives an array's layout, and leaves little room to repeat it. */
    bool is_listed = output->trace->outputs->len > 1 && output->record.view.rank > 0;
    gtk_label_set_markup(GTK_LABEL(self->title), is_listed ? name : title);
    gtk_widget_set_tooltip_markup(self->title, title);
    if (!output->record.array) {
        self->loading = g_cancellable_new();
        th_output_load(output, self->loading, on_loaded, self);
    }
}

static void save_as(GtkWidget *view, const char *path)
{
    ThOutputView *self = TH_OUTPUT_VIEW(view);

    if (array_of(self))
        th_output_save(self->output, &self->slice, path, view);
    else
        th_show_error(view, _("Could Not Save the Output"),
                      &(GError){.message = _("Another run has started.")});
}

/* The action's name ends in the format. */
static void save(GtkWidget *view, const char *action, GVariant *parameter)
{
    const char *suffix = strrchr(action, '-') + 1;
    g_autofree char *name = g_strconcat(TH_OUTPUT_VIEW(view)->output->record.name, ".", suffix, NULL);
    g_autofree char *pattern = g_strconcat("*.", suffix, NULL);

    th_choose_file(view, (ThFileRequest){_("Save Output"), pattern, suffix, name}, save_as);
}

static void th_output_view_dispose(GObject *object)
{
    ThOutputView *self = TH_OUTPUT_VIEW(object);

    stop_loading(self);
    G_OBJECT_CLASS(th_output_view_parent_class)->dispose(object);
    g_clear_pointer(&self->output, th_output_unref);
}

static void th_output_view_class_init(ThOutputViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = th_output_view_dispose;
    gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "output.save-npy", NULL, save);
    gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "output.save-csv", NULL, save);
    gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "output.save-png", NULL, save);
}

static GtkWidget *new_save_button(void)
{
    g_autoptr(GMenu) menu = g_menu_new();

    g_menu_append(menu, _("Save as _NumPy Array…"), "output.save-npy");
    g_menu_append(menu, _("Save as _CSV…"), "output.save-csv");
    g_menu_append(menu, _("Save as _PNG…"), "output.save-png");
    GtkWidget *button =
        g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "document-save-symbolic", "menu-model", menu,
                     "has-frame", FALSE, "tooltip-text", _("Save Output"), NULL);
    th_set_accessible_label(button, _("Save Output"));
    return button;
}

static GtkWidget *new_bar(ThOutputView *self)
{
    self->title = th_line_new(NULL, NULL);
    self->logarithmic = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", _("Log"), "tooltip-text",
                                     _("Logarithmic Colour Scale"), NULL);
    self->as_drawing = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "active", TRUE, NULL);
    self->as_table =
        g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", _("Table"), "group", self->as_drawing, NULL);
    self->modes = th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, self->as_drawing, self->as_table, NULL);
    gtk_widget_add_css_class(self->modes, "linked");
    gtk_widget_add_css_class(self->logarithmic, "switch-button");
    g_signal_connect_swapped(self->as_drawing, "toggled", G_CALLBACK(show_page), self);
    g_signal_connect_swapped(self->logarithmic, "toggled", G_CALLBACK(on_scale_toggled), self);
    return th_toolbar_of(th_row_of(self->title, self->logarithmic, self->modes, new_save_button()));
}

static GtkWidget *new_options(ThOutputView *self)
{
    g_autoptr(GtkStringList) parts =
        gtk_string_list_new((const char *[]){_("Magnitude"), _("Real"), _("Imaginary"), _("Phase"), NULL});

    self->place = gtk_spin_button_new_with_range(0, 1, 1);
    self->place_name = th_line_new(NULL, "code dim-label");
    self->part =
        th_drop_down_new("complex-part", _("Part of Each Complex Number"), G_CALLBACK(cut_slice), self);
    gtk_drop_down_set_model(GTK_DROP_DOWN(self->part), G_LIST_MODEL(parts));
    g_object_set(self->place, "name", "slice", "tooltip-text", _("Slice"), NULL);
    th_set_accessible_label(self->place, _("Slice"));
    g_signal_connect_swapped(self->place, "value-changed", G_CALLBACK(cut_slice), self);
    return th_toolbar_of(th_row_of(self->part, self->place, self->place_name));
}

static void th_output_view_init(ThOutputView *self)
{
    self->scalar = th_paragraph_new(NULL, "title-2 numeric");
    g_object_set(th_padded(self->scalar, 12), "name", "scalar", "selectable", TRUE, "xalign", 0.5, "justify",
                 GTK_JUSTIFY_CENTER, NULL);
    self->pages = g_object_new(GTK_TYPE_STACK, "hhomogeneous", FALSE, "vhomogeneous", FALSE, NULL);
    self->notices = th_notice_stack_new("output", self->pages);
    self->options = new_options(self);
    adw_bin_set_child(ADW_BIN(self), th_box_of(GTK_ORIENTATION_VERTICAL, 0, new_bar(self), self->options,
                                               self->notices, NULL));
}

GtkWidget *th_output_view_new(ThWatch *watch)
{
    ThOutputView *self = g_object_new(th_output_view_get_type(), NULL);
    GtkStack *pages = GTK_STACK(self->pages);

    self->table = th_array_table_new(watch, &self->slice);
    self->plot = th_array_plot_new(watch, &self->slice);
    self->picture = th_array_picture_new(watch, &self->slice);
    gtk_stack_add_named(pages, th_scroller_new(self->scalar), "scalar");
    gtk_stack_add_named(pages, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->table, NULL), "table");
    gtk_stack_add_named(pages, th_chart_view_new(self->plot, "array-plot", _("Plot")), "plot");
    gtk_widget_set_focusable(GTK_WIDGET(self->plot->view), FALSE);
    gtk_stack_add_named(pages, th_zoomable_view_new(self->picture, "array-picture", _("Picture")), "picture");
    return GTK_WIDGET(self);
}
