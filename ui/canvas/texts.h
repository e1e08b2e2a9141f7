/* Laid-out text for drawings. A drawing is rebuilt after every edit, and nearly all of its text stays. */
#pragma once

#include <pango/pango.h>

typedef enum {
    TH_FONT_TITLE, /* It keeps to one line. */
    TH_FONT_CODE,
    TH_FONT_SMALL,
    TH_FONT_SMALL_CODE,
    TH_FONT_TEXT,
    TH_FONT_LINE, /* As code, but it never wraps. */
    TH_FONT_MARK,
    TH_FONT_SECTION,
} ThFont;

typedef struct ThTexts ThTexts;

ThTexts *th_texts_new(void);
void th_texts_free(ThTexts *texts);

/* Long text wraps, and is cut after a few lines. The layout lasts until the second th_texts_sweep(). */
PangoLayout *th_texts_get(ThTexts *texts, ThFont font, const char *text);
void th_texts_sweep(ThTexts *texts);

/* Each is 0 for NULL. */
float th_text_width(PangoLayout *layout);
float th_text_height(PangoLayout *layout);
