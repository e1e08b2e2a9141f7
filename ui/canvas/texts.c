/* A cache of Pango layouts, from which those that go unused are swept. */
#include "canvas/texts.h"

#include <pango/pangocairo.h>

#define WRAP_WIDTH 300
#define MOST_LINES 5

struct ThTexts {
    PangoContext *context;
    GHashTable *current, *previous;
};

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
}

ThTexts *th_texts_new(void)
{
    ThTexts *texts = g_new(ThTexts, 1);
    cairo_font_options_t *options = cairo_font_options_create();

    *texts = (ThTexts){pango_font_map_create_context(pango_cairo_font_map_get_default()), new_table(),
                       new_table()};
    /* Hinted text would not keep its width when zoomed. */
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(texts->context, options);
    pango_context_set_round_glyph_positions(texts->context, FALSE);
    cairo_font_options_destroy(options);
    return texts;
}

void th_texts_free(ThTexts *texts)
{
    g_hash_table_unref(texts->current);
    g_hash_table_unref(texts->previous);
    g_object_unref(texts->context);
    g_free(texts);
}

static PangoLayout *lay_out(ThTexts *texts, ThFont font, const char *text)
{
    static const char *const fonts[] = {
        "Cantarell, Sans Bold 14px", "Monospace 12px", "Cantarell, Sans 11px", "Monospace 11px",
        "Cantarell, Sans 13px",      "Monospace 12px", "Monospace Bold 10px",  "Monospace 14px"};
    PangoFontDescription *description = pango_font_description_from_string(fonts[font]);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    PangoLayout *layout = pango_layout_new(texts->context);

    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    pango_layout_set_attributes(layout, attributes);
    pango_layout_set_font_description(layout, description);
    pango_layout_set_width(layout, font == TH_FONT_LINE ? -1 : WRAP_WIDTH * PANGO_SCALE);
    pango_layout_set_single_paragraph_mode(layout, font == TH_FONT_LINE);
    pango_layout_set_height(layout, font == TH_FONT_TITLE ? -1 : -MOST_LINES);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_ellipsize(layout, font == TH_FONT_TITLE ? PANGO_ELLIPSIZE_MIDDLE : PANGO_ELLIPSIZE_END);
    pango_layout_set_auto_dir(layout, FALSE);
    pango_layout_set_text(layout, text, -1);
    pango_font_description_free(description);
    return layout;
}

PangoLayout *th_texts_get(ThTexts *texts, ThFont font, const char *text)
{
    g_autofree char *key = g_strdup_printf("%d%s", font, text);
    PangoLayout *layout = g_hash_table_lookup(texts->current, key);

    if (layout)
        return layout;
    layout = g_hash_table_lookup(texts->previous, key);
    layout = layout ? g_object_ref(layout) : lay_out(texts, font, text);
    g_hash_table_insert(texts->current, g_steal_pointer(&key), layout);
    return layout;
}

void th_texts_sweep(ThTexts *texts)
{
    g_hash_table_unref(texts->previous);
    texts->previous = texts->current;
    texts->current = new_table();
}

float th_text_width(PangoLayout *layout)
{
    int width = 0;

    if (layout)
        pango_layout_get_pixel_size(layout, &width, NULL);
    return (float)width;
}

float th_text_height(PangoLayout *layout)
{
    int height = 0;

    if (layout)
        pango_layout_get_pixel_size(layout, NULL, &height);
    return (float)height;
}
