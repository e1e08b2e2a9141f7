/* Pages, toolbars and notices for the views, and their subscription to a watch. */
#include "views/parts.h"

#include "editing/lines.h"

#define PAGE_WIDTH 900

typedef struct {
    ThWatch *watch;
    ThUpdate update;
    void *view;
    GDestroyNotify free_view;
    guint pending;
} Follower;

static Follower *follower_of(GtkWidget *widget)
{
    return g_object_get_data(G_OBJECT(widget), "follower");
}

static void free_follower(void *data)
{
    Follower *follower = data;

    if (follower->free_view)
        follower->free_view(follower->view);
    g_object_unref(follower->watch);
    g_free(follower);
}

static void catch_up(GtkWidget *widget)
{
    Follower *follower = follower_of(widget);
    guint changes = follower->pending;

    follower->pending = 0;
    if (changes)
        follower->update(follower->view, changes);
}

static void on_changed(GtkWidget *widget, guint changes)
{
    Follower *follower = follower_of(widget);

    if (changes & TH_WATCH_TRACE)
        follower->update(follower->view, TH_WATCH_TRACE);
    follower->pending |= changes & ~(guint)TH_WATCH_TRACE;
    if (gtk_widget_get_mapped(widget))
        catch_up(widget);
}

void th_follow_watch(GtkWidget *widget, ThWatch *watch, ThUpdate update, void *view, GDestroyNotify free_view)
{
    Follower follower = {g_object_ref(watch), update, view, free_view};

    g_object_set_data_full(G_OBJECT(widget), "follower", g_memdup2(&follower, sizeof follower),
                           free_follower);
    g_signal_connect_object(watch, "changed", G_CALLBACK(on_changed), widget, G_CONNECT_SWAPPED);
    g_signal_connect(widget, "map", G_CALLBACK(catch_up), NULL);
    on_changed(widget, ~(guint)TH_WATCH_SOUGHT);
}

GtkWidget *th_notice_stack_new(const char *name, GtkWidget *content)
{
    GtkWidget *stack = g_object_new(GTK_TYPE_STACK, "name", name, "hexpand", TRUE, "vexpand", TRUE, NULL);
    GtkWidget *title = th_paragraph_new(NULL, "title-4"), *description = th_paragraph_new(NULL, "dim-label");
    GtkWidget *notice = th_padded(th_column_of(title, description), 18);

    g_object_set(title, "name", "notice-title", "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, NULL);
    g_object_set(description, "name", "notice", "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, NULL);
    gtk_widget_set_valign(notice, GTK_ALIGN_CENTER);
    gtk_stack_add_named(GTK_STACK(stack), th_scroller_new(notice), "notice");
    gtk_stack_add_named(GTK_STACK(stack), content, "content");
    return stack;
}

void th_show_notice(GtkWidget *stack, const char *title, const char *description)
{
    GtkWidget *notice = gtk_stack_get_child_by_name(GTK_STACK(stack), "notice");

    if (title) {
        th_label_printf(th_find_widget(notice, "notice-title"), "%s", title);
        th_label_printf(th_find_widget(notice, "notice"), "%s", description);
    }
    gtk_stack_set_visible_child_name(GTK_STACK(stack), title ? "notice" : "content");
}

GtkWidget *th_page_of(GtkWidget *content)
{
    return th_scroller_new(g_object_new(ADW_TYPE_CLAMP, "child", th_padded(content, 12), "maximum-size",
                                        PAGE_WIDTH, "tightening-threshold", PAGE_WIDTH, NULL));
}

GtkWidget *th_toolbar_of(GtkWidget *box)
{
    gtk_widget_add_css_class(box, "run-bar");
    return box;
}

static void set_up_choice(GtkListItemFactory *factory, GtkListItem *item)
{
    GtkWidget *label = th_label_new(NULL, NULL);

    g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 32, NULL);
    gtk_list_item_set_child(item, label);
}

static void bind_choice(GtkListItemFactory *factory, GtkListItem *item)
{
    gtk_label_set_label(GTK_LABEL(gtk_list_item_get_child(item)),
                        gtk_string_object_get_string(gtk_list_item_get_item(item)));
}

GtkWidget *th_drop_down_new(const char *name, const char *label, GCallback chosen, void *view)
{
    GtkWidget *drop_down = g_object_new(GTK_TYPE_DROP_DOWN, "name", name, "tooltip-text", label, NULL);
    g_autoptr(GtkListItemFactory) factory = gtk_signal_list_item_factory_new();

    g_signal_connect(factory, "setup", G_CALLBACK(set_up_choice), NULL);
    g_signal_connect(factory, "bind", G_CALLBACK(bind_choice), NULL);
    gtk_drop_down_set_factory(GTK_DROP_DOWN(drop_down), factory);
    th_set_accessible_label(drop_down, label);
    g_signal_connect_swapped(drop_down, "notify::selected", chosen, view);
    return drop_down;
}

void th_label_printf(GtkWidget *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    gtk_label_set_label(GTK_LABEL(label), valid);
}

void th_label_set_time(GtkWidget *label, ThTime time)
{
    g_autofree char *text = th_format_time(time);
    gtk_label_set_label(GTK_LABEL(label), text);
}

char *th_describe_failure(const ThTrace *trace)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int end = (int)trace->lines->len, first = end;

    while (first > 0 && th_trace_line(trace, first - 1)->stream == TH_STREAM_FAILURE)
        first--;
    for (int i = first; i < end; i++)
        g_string_append_printf(text, "%s%s", i > first ? "\n" : "", th_trace_line(trace, i)->text);
    return first < end ? th_reword_places(text->str, trace->program_path, trace->program) : NULL;
}

int th_task_host(const ThTrace *trace, int task)
{
    int lane = th_trace_task(trace, task)->lane;
    return lane == TH_NONE ? TH_NONE : th_trace_lane(trace, lane)->host;
}

const char *th_host_name(const ThTrace *trace, int host)
{
    return host == TH_NONE ? "" : th_trace_host(trace, host)->name;
}
