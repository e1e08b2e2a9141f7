/* A C or Fortran file, open for editing. It follows changes on disk unless it has changes of its own. */
#pragma once

#include "project/watched-file.h"
#include "protocol/routines.h"

#include <gtksourceview/gtksource.h>

#define TH_TYPE_SOURCE_BUFFER (th_source_buffer_get_type())
G_DECLARE_FINAL_TYPE(ThSourceBuffer, th_source_buffer, TH, SOURCE_BUFFER, GtkSourceBuffer)

ThSourceBuffer *th_source_buffer_open(const char *path, GError **error);
bool th_source_buffer_reload(ThSourceBuffer *self, GError **error);
bool th_source_buffer_save(ThSourceBuffer *self, GError **error);

const char *th_source_buffer_path(ThSourceBuffer *self);
char *th_source_buffer_text(ThSourceBuffer *self);
ThWatchedFile *th_source_buffer_file(ThSourceBuffer *self);

/* Underlines the word at a column, from 1; or with 0 the whole line. The underline moves with the text. */
void th_source_buffer_underline(ThSourceBuffer *self, int line, int column, bool is_error,
                                const char *remark);
void th_source_buffer_clear_underlines(ThSourceBuffer *self);
/* That of the underline there, or NULL. */
const char *th_remark_at(const GtkTextIter *place);

/* In the colours of the window's style, light or dark. */
void th_highlight(GtkSourceBuffer *buffer, ThLanguage language);
