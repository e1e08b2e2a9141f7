/* Turning the blocks that MD4C finds into labels, grids and pictures. */
#include "manual/markdown.h"

#include "panels/widgets.h"

#include <md4c.h>

#define SPACING 12
#define WIDEST_PICTURE 720
#define LONGEST_UNBROKEN_CELL 26

typedef struct {
    const char *directory;
    GtkWidget *box;  /* The page, or the item of a list that is being filled. */
    GString *markup; /* The text that has no label yet. */
    GArray *numbers; /* For each open list: that of its next item, or 0 for bullets. */
    GtkGrid *table;
    int row, column;
    bool is_in_picture;
} Page;

static gboolean follow_link(GtkWidget *label, const char *target)
{
    return gtk_widget_activate_action(label, "manual.follow", "s", target);
}

static GtkWidget *take_label(Page *page, const char *classes)
{
    GtkWidget *label = th_paragraph_new(NULL, classes);

    gtk_label_set_markup(GTK_LABEL(label), g_strchomp(page->markup->str));
    g_object_set(label, "selectable", TRUE, "yalign", 0.0F, NULL);
    g_signal_connect(label, "activate-link", G_CALLBACK(follow_link), NULL);
    g_string_truncate(page->markup, 0);
    return label;
}

static void end_paragraph(Page *page)
{
    if (page->markup->len > 0)
        gtk_box_append(GTK_BOX(page->box), take_label(page, "body"));
}

static void begin_item(Page *page)
{
    guint *number = &g_array_index(page->numbers, guint, page->numbers->len - 1);
    g_autofree char *bullet = *number > 0 ? g_strdup_printf("%u.", (*number)++) : g_strdup("•");
    GtkWidget *label = th_label_new(bullet, "body"),
              *item = gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING / 2);

    g_object_set(label, "yalign", 0.0F, "xalign", 1.0F, "width-chars", 2, NULL);
    gtk_box_append(GTK_BOX(page->box), th_row_of(label, item));
    page->box = item;
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
    Page *page = data;

    end_paragraph(page);
    if (type == MD_BLOCK_UL || type == MD_BLOCK_OL) {
        guint first = type == MD_BLOCK_OL ? ((MD_BLOCK_OL_DETAIL *)detail)->start : 0;
        g_array_append_val(page->numbers, first);
    } else if (type == MD_BLOCK_LI) {
        begin_item(page);
    } else if (type == MD_BLOCK_TABLE) {
        page->table = g_object_new(GTK_TYPE_GRID, "css-classes", (const char *[]){"table", NULL}, NULL);
        page->row = 0;
        gtk_box_append(GTK_BOX(page->box), GTK_WIDGET(page->table));
    }
    return 0;
}

static char *anchor_of(const char *heading)
{
    GString *anchor = g_string_new(NULL);

    for (; *heading; heading++) {
        if (g_ascii_isalnum(*heading) || strchr(" -_", *heading))
            g_string_append_c(anchor, *heading == ' ' ? '-' : g_ascii_tolower(*heading));
    }
    return g_string_free(anchor, FALSE);
}

static void add_heading(Page *page, unsigned level)
{
    GtkWidget *label = take_label(page, level == 1 ? "title-1" : level == 2 ? "title-3" : "heading");
    g_autofree char *anchor = anchor_of(gtk_label_get_text(GTK_LABEL(label)));

    g_object_set(label, "name", anchor, "margin-top", level > 1 ? SPACING : 0, NULL);
    gtk_box_append(GTK_BOX(page->box), label);
}

static void add_code(Page *page)
{
    GtkWidget *label = th_padded(take_label(page, "code"), SPACING);

    gtk_label_set_wrap(GTK_LABEL(label), FALSE);
    gtk_box_append(GTK_BOX(page->box),
                   g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", label, "vscrollbar-policy",
                                GTK_POLICY_NEVER, "css-classes", (const char *[]){"listing", NULL}, NULL));
}

static void add_cell(Page *page, bool is_heading)
{
    GtkWidget *label = take_label(page, is_heading ? "heading" : NULL);
    glong length = g_utf8_strlen(gtk_label_get_text(GTK_LABEL(label)), -1);

    gtk_label_set_width_chars(GTK_LABEL(label), (int)MIN(length, LONGEST_UNBROKEN_CELL) / 2);
    gtk_grid_attach(page->table, label, page->column++, page->row, 1, 1);
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
    Page *page = data;

    if (type == MD_BLOCK_H)
        add_heading(page, ((MD_BLOCK_H_DETAIL *)detail)->level);
    else if (type == MD_BLOCK_CODE)
        add_code(page);
    else if (type == MD_BLOCK_TH || type == MD_BLOCK_TD)
        add_cell(page, type == MD_BLOCK_TH);
    end_paragraph(page);
    if (type == MD_BLOCK_UL || type == MD_BLOCK_OL) {
        g_array_set_size(page->numbers, page->numbers->len - 1);
    } else if (type == MD_BLOCK_LI) {
        page->box = gtk_widget_get_parent(gtk_widget_get_parent(page->box));
    } else if (type == MD_BLOCK_TR) {
        page->row++;
        page->column = 0;
    }
    return 0;
}

static void append_escaped(Page *page, const char *text, MD_SIZE size)
{
    g_autofree char *escaped = g_markup_escape_text(text, size);
    g_string_append(page->markup, escaped);
}

static void add_picture(Page *page, const MD_ATTRIBUTE *source)
{
    g_autofree char *name = g_strndup(source->text, source->size);
    g_autofree char *path = g_build_filename(page->directory, name, NULL);
    GtkWidget *picture = gtk_picture_new_for_filename(path);
    GdkPaintable *image = gtk_picture_get_paintable(GTK_PICTURE(picture));
    int width = image ? MIN(gdk_paintable_get_intrinsic_width(image), WIDEST_PICTURE) : 0;

    end_paragraph(page);
    if (width > 0)
        gtk_widget_set_size_request(picture, -1,
                                    (int)(width / gdk_paintable_get_intrinsic_aspect_ratio(image)));
    gtk_box_append(GTK_BOX(page->box), picture);
}

static const char *tag_of(MD_SPANTYPE type)
{
    return type == MD_SPAN_EM ? "i" : type == MD_SPAN_STRONG ? "b" : type == MD_SPAN_A ? "a" : "span";
}

static int enter_span(MD_SPANTYPE type, void *detail, void *data)
{
    Page *page = data;

    if (type == MD_SPAN_IMG) {
        add_picture(page, &((MD_SPAN_IMG_DETAIL *)detail)->src);
    } else if (type == MD_SPAN_A) {
        g_string_append(page->markup, "<a href=\"");
        append_escaped(page, ((MD_SPAN_A_DETAIL *)detail)->href.text,
                       ((MD_SPAN_A_DETAIL *)detail)->href.size);
        g_string_append(page->markup, "\">");
    } else {
        g_string_append_printf(page->markup, "<%s%s>", tag_of(type),
                               type == MD_SPAN_CODE ? " face=\"monospace\" size=\"90%\"" : "");
    }
    return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail, void *data)
{
    Page *page = data;

    if (type != MD_SPAN_IMG) {
        g_string_append_printf(page->markup, "</%s>", tag_of(type));
        return 0;
    }
    g_autoptr(GtkWidget) description = g_object_ref_sink(take_label(page, NULL));
    gtk_picture_set_alternative_text(GTK_PICTURE(gtk_widget_get_last_child(page->box)),
                                     gtk_label_get_text(GTK_LABEL(description)));
    return 0;
}

static int add_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data)
{
    if (type == MD_TEXT_SOFTBR)
        append_escaped(data, " ", 1);
    else if (type != MD_TEXT_HTML)
        append_escaped(data, text, size);
    return 0;
}

GtkWidget *th_markdown_new(const char *text, const char *directory)
{
    static const MD_PARSER parser = {0,          MD_FLAG_TABLES, enter_block, leave_block,
                                     enter_span, leave_span,     add_text};
    g_autoptr(GString) markup = g_string_new(NULL);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint));
    Page page = {directory, gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING), markup, numbers};

    gtk_widget_add_css_class(page.box, "markdown");
    md_parse(text, (MD_SIZE)strlen(text), &parser, &page);
    return page.box;
}
