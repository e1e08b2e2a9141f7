/* What routines printed, and what Thence had to say. */
#include "views/sheet.h"

#include <glib/gi18n.h>

/* In characters. */
#define TIME_WIDTH 8
#define LONGEST_NAME 12
#define LONGEST_SHOWN 1000

/* Within a paragraph, since a label limits the lines of each. */
#define LINE_BREAK "\u2028"

#define MARGIN 8
#define FAILURE_LINES 9
#define LAST_FAILURE_LINES 3

typedef struct {
    ThWatch *watch;
    GtkWidget *stack, *nodes, *hosts, *failure;
    ThSheet *sheet;
    bool is_filled, is_updating; /* Of the drop-downs. */
    bool is_seeking;             /* To a line, which should stay under the pointer. */

    int step, host; /* The filter. */
    GArray *rows;   /* The numbers of the lines that pass it, out of the first `n_sifted`. */
    guint n_sifted;
    int host_width, node_width, text_width;
    guint n_past; /* How many of the rows are at or before the cursor. */
} ConsoleView;

static const ThTraceLine *line_of(ConsoleView *self, int64_t row)
{
    return th_trace_line(self->watch->trace, g_array_index(self->rows, int, row));
}

static int step_of(const ThTrace *trace, const ThTraceLine *line)
{
    return line->task == TH_NONE ? TH_NONE : th_trace_task(trace, line->task)->step;
}

static const char *node_of(const ThTrace *trace, const ThTraceLine *line)
{
    return step_of(trace, line) == TH_NONE ? "" : th_trace_step(trace, step_of(trace, line))->id;
}

static int width_of(const char *text, int most)
{
    int width = 0;

    for (; *text && width < most; text = g_utf8_next_char(text))
        width += *text == '\t' ? 8 : (guchar)*text >= 0x80 && g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
    return MIN(width, most);
}

static PangoLayout *cut_short(ConsoleView *self, const char *text, int most)
{
    if (g_utf8_strlen(text, -1) <= most)
        return th_sheet_text(self->sheet, text);

    g_autofree char *start = g_utf8_substring(text, 0, most - 1);
    g_autofree char *cut = g_strconcat(start, "…", NULL);
    return th_sheet_text(self->sheet, cut);
}

/* Where a line's text starts, in characters. */
static int indent(ConsoleView *self)
{
    return TIME_WIDTH + 2 + self->host_width + 1 + self->node_width + 1;
}

static void paint_row(void *data, const ThPainter *painter, int64_t row, float middle, double scrolled)
{
    ConsoleView *self = data;
    const ThWatch *watch = self->watch;
    const ThTraceLine *line = line_of(self, row);
    const ThColors *colors = painter->colors;
    const GdkRGBA *streams[] = {&colors->text, &colors->warning, &colors->error, &colors->accent};
    float alpha = line->time > watch->cursor ? 0.35F : 1;
    float unit = th_sheet_character_width(self->sheet), left = MARGIN - (float)scrolled;
    GdkRGBA ink = th_faded(streams[line->stream], alpha), dim = th_faded(&colors->dim, alpha);
    graphene_rect_t rect =
        GRAPHENE_RECT_INIT(0, middle - TH_ROW_HEIGHT / 2.0F, painter->area.size.width, TH_ROW_HEIGHT);
    g_autofree char *time = th_format_time(line->time);

    if (line->task != TH_NONE && line->task == watch->focus.task) {
        GdkRGBA wash = th_faded(&colors->accent, 0.15F);
        gtk_snapshot_append_color(painter->snapshot, &wash, &rect);
    }
    rect.size.width = 3;
    if (line->stream != TH_STREAM_OUTPUT)
        gtk_snapshot_append_color(painter->snapshot, &ink, &rect);

    th_paint_aligned(painter, th_sheet_text(self->sheet, time), left + TIME_WIDTH * unit, middle, 1, &dim);
    if (line->host != TH_NONE) {
        GdkRGBA color = th_host_colour(watch, line->host);
        color.alpha = alpha;
        th_paint_box(painter, GRAPHENE_RECT_INIT(left + (TIME_WIDTH + 2) * unit - 9, middle - 3, 6, 6), 3,
                     &color, NULL, 0);
        th_paint_aligned(painter, cut_short(self, th_host_name(watch->trace, line->host), LONGEST_NAME),
                         left + (TIME_WIDTH + 2) * unit, middle, 0, &dim);
    }
    th_paint_aligned(painter, cut_short(self, node_of(watch->trace, line), LONGEST_NAME),
                     left + (float)(TIME_WIDTH + 3 + self->host_width) * unit, middle, 0, &dim);
    th_paint_aligned(painter, cut_short(self, line->text, LONGEST_SHOWN), left + (float)indent(self) * unit,
                     middle, 0, &ink);
}

static char *row_text(void *data, int64_t row, gsize enough)
{
    return g_strdup(line_of(data, row)->text);
}

/* Over the margin, which call it was; over the text, all of it if it does not fit. */
static char *describe(void *data, int64_t row, float x, double scrolled)
{
    ConsoleView *self = data;
    const ThTraceLine *line = line_of(self, row);
    float unit = th_sheet_character_width(self->sheet);
    double start = MARGIN + (float)indent(self) * unit - scrolled;

    if (x < start)
        return line->task == TH_NONE ? NULL : th_trace_describe_task(self->watch->trace, line->task);
    return start + (float)width_of(line->text, LONGEST_SHOWN) * unit >
                   th_painted_view_size((ThPaintedView *)self->sheet).width
               ? g_strdup(line->text)
               : NULL;
}

static void activate(void *data, int64_t row)
{
    ConsoleView *self = data;
    ThTraceLine line = *line_of(self, row);

    self->is_seeking = true;
    th_watch_seek(self->watch, line.time);
    self->is_seeking = false;
    if (line.task != TH_NONE)
        th_watch_focus_task(self->watch, line.task);
}

static bool has_step(ConsoleView *self, int step)
{
    return self->step == TH_NONE || th_trace_step_is_within(self->watch->trace, step, self->step);
}

static bool has_host(ConsoleView *self, int host)
{
    return self->host == TH_NONE || host == self->host;
}

static void sift_new_lines(ConsoleView *self)
{
    const ThTrace *trace = self->watch->trace;

    if (self->n_sifted == trace->lines->len)
        return;
    for (; self->n_sifted < trace->lines->len; self->n_sifted++) {
        const ThTraceLine *line = th_trace_line(trace, (int)self->n_sifted);
        if (line->stream == TH_STREAM_FAILURE || !has_host(self, line->host) ||
            !has_step(self, step_of(trace, line)))
            continue;
        g_array_append_val(self->rows, self->n_sifted);
        self->host_width = MAX(self->host_width, width_of(th_host_name(trace, line->host), LONGEST_NAME));
        self->node_width = MAX(self->node_width, width_of(node_of(trace, line), LONGEST_NAME));
        self->text_width = MAX(self->text_width, width_of(line->text, LONGEST_SHOWN));
    }
    th_sheet_set_size(self->sheet, self->rows->len,
                      2 * MARGIN +
                          (float)(indent(self) + self->text_width) * th_sheet_character_width(self->sheet));
}

/* Lines are nearly in order of time, which is near enough for scrolling. */
static void follow_cursor(ConsoleView *self)
{
    const ThWatch *watch = self->watch;
    guint low = 0, high = self->rows->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (line_of(self, middle)->time <= watch->cursor)
            low = middle + 1;
        else
            high = middle;
    }
    /* At the end of a live run the sheet follows by itself, unless the user has scrolled back to read. */
    if (low != self->n_past && !self->is_seeking &&
        (watch->trace->state != TH_TRACE_GROWING || low < self->rows->len))
        th_sheet_reveal(self->sheet, (int64_t)MAX(low, 1) - 1);
    self->n_past = low;
}

/* Why the run failed is never filtered or scrolled away, and is wrapped. It is the last that a trace says. */
static void show_failure(ConsoleView *self)
{
    const ThTrace *trace = self->watch->trace;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *whole = trace ? th_describe_failure(trace) : NULL;
    g_auto(GStrv) lines = g_strsplit(whole ? whole : "", "\n", -1);
    int end = (int)g_strv_length(lines);

    /* A traceback's first line says which call failed, and its last say why. */
    for (int i = 0; i < end; i++) {
        if (i <= 1 || i >= end - LAST_FAILURE_LINES)
            g_string_append_printf(text, "%s%s", i > 0 ? LINE_BREAK : "",
                                   i == 1 && i + 1 < end - LAST_FAILURE_LINES ? "  …" : lines[i]);
    }
    th_label_printf(self->failure, "%s", text->str);
    gtk_widget_set_tooltip_text(self->failure, whole);
    gtk_widget_set_visible(self->failure, text->len > 0);
}

static void set_filter(ConsoleView *self, int step, int host)
{
    self->step = step;
    self->host = host;
    self->n_sifted = self->n_past = 0;
    self->host_width = self->node_width = self->text_width = 0;
    g_array_set_size(self->rows, 0);
    th_sheet_set_size(self->sheet, 0, 0);
}

static void fill_drop_downs(ConsoleView *self)
{
    const ThTrace *trace = self->watch->trace;
    g_autoptr(GtkStringList) nodes = gtk_string_list_new((const char *[]){_("All Nodes"), NULL});
    g_autoptr(GtkStringList) hosts = gtk_string_list_new((const char *[]){_("All Hosts"), NULL});

    for (int step = 0; step < (int)trace->steps->len; step++)
        gtk_string_list_append(nodes, th_trace_step(trace, step)->id);
    for (int host = 0; host < (int)trace->hosts->len; host++)
        gtk_string_list_append(hosts, th_host_name(trace, host));
    gtk_drop_down_set_model(GTK_DROP_DOWN(self->nodes), G_LIST_MODEL(nodes));
    gtk_drop_down_set_model(GTK_DROP_DOWN(self->hosts), G_LIST_MODEL(hosts));
    self->is_filled = true;
}

/* One call in focus is marked among its neighbours, so the filter gives way only as far as it hides that. */
static void follow_focus(ConsoleView *self)
{
    ThFocus focus = self->watch->focus;

    if (focus.task != TH_NONE) {
        focus.step = has_step(self, focus.step) ? self->step : TH_NONE;
        focus.host = has_host(self, focus.host) ? self->host : TH_NONE;
    }
    if (focus.step != self->step || focus.host != self->host)
        set_filter(self, focus.step, focus.host);

    self->is_updating = true;
    if (!self->is_filled)
        fill_drop_downs(self);
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->nodes), (guint)(self->step + 1));
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->hosts), (guint)(self->host + 1));
    self->is_updating = false;
}

static void update(void *view, ThWatchChange changes)
{
    ConsoleView *self = view;
    const ThTrace *trace = self->watch->trace;

    if (changes & TH_WATCH_TRACE) {
        self->is_filled = false;
        set_filter(self, TH_NONE, TH_NONE);
    } else if (trace) {
        follow_focus(self);
        sift_new_lines(self);
        follow_cursor(self);
        gtk_widget_queue_draw(GTK_WIDGET(self->sheet));
    }

    if (changes & (TH_WATCH_TRACE | TH_WATCH_GROWN))
        show_failure(self);

    bool has_failure = gtk_widget_get_visible(self->failure);
    bool has_lines = trace && trace->lines->len > 0 &&
                     !(has_failure && th_trace_line(trace, 0)->stream == TH_STREAM_FAILURE);

    gtk_widget_set_visible(self->stack, has_lines || !has_failure);
    gtk_widget_set_visible(gtk_widget_get_parent(self->nodes), has_lines);
    if (!has_lines)
        th_show_notice(self->stack, _("Nothing Printed"),
                       _("What routines print is shown here, with any errors."));
    else
        th_show_notice(self->stack, self->rows->len > 0 ? NULL : _("No Lines Match"),
                       _("Choose another node or host."));
}

static void on_chosen(ConsoleView *self)
{
    if (!self->is_updating)
        th_watch_set_focus(
            self->watch, (ThFocus){(int)gtk_drop_down_get_selected(GTK_DROP_DOWN(self->nodes)) - 1,
                                   (int)gtk_drop_down_get_selected(GTK_DROP_DOWN(self->hosts)) - 1, TH_NONE});
}

static void free_view(void *view)
{
    g_array_unref(((ConsoleView *)view)->rows);
    g_free(view);
}

static GtkWidget *new_failure(ConsoleView *self)
{
    self->failure = th_padded(th_paragraph_new(NULL, "code error"), MARGIN);
    g_object_set(self->failure, "name", "failure", "selectable", TRUE, "ellipsize", PANGO_ELLIPSIZE_END,
                 "lines", FAILURE_LINES, NULL);
    return self->failure;
}

GtkWidget *th_console_view_new(ThWatch *watch)
{
    static const ThSheetModel model = {paint_row, row_text, describe, activate, .sticks_to_end = true};
    ConsoleView *self = g_new0(ConsoleView, 1);
    GtkWidget *copy = th_icon_button_new("edit-copy-symbolic", _("Copy the Selected Lines, or All"));

    self->watch = watch;
    self->rows = g_array_new(FALSE, FALSE, sizeof(int));
    self->sheet = th_sheet_new(watch, "console-lines", _("Console"), &model, self);
    self->stack =
        th_notice_stack_new("console", g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->sheet, NULL));
    self->nodes = th_drop_down_new("console-node", _("Filter by Node"), G_CALLBACK(on_chosen), self);
    self->hosts = th_drop_down_new("console-host", _("Filter by Host"), G_CALLBACK(on_chosen), self);
    g_object_set(copy, "hexpand", TRUE, "halign", GTK_ALIGN_END, NULL);
    g_signal_connect_swapped(copy, "clicked", G_CALLBACK(th_sheet_copy), self->sheet);

    GtkWidget *box =
        th_box_of(GTK_ORIENTATION_VERTICAL, 0, th_toolbar_of(th_row_of(self->nodes, self->hosts, copy)),
                  self->stack, new_failure(self), NULL);
    gtk_widget_set_name(box, "console-view");
    th_follow_watch(box, watch, update, self, free_view);
    return box;
}
