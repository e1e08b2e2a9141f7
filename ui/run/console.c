#include "run/run-panel.h"

/* Older text makes way, so that a routine that floods the console cannot bog the window down. */
#define MOST_CHARACTERS 200000

void th_console_append(GtkTextView *console, const char *bytes, gsize length)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(console);
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
    GtkTextIter start, end;

    gtk_text_buffer_get_end_iter(buffer, &end);
    gtk_text_buffer_insert(buffer, &end, text, -1);
    gtk_text_buffer_place_cursor(buffer, &end);
    if (gtk_text_iter_backward_chars(&end, MOST_CHARACTERS)) {
        gtk_text_buffer_get_start_iter(buffer, &start);
        gtk_text_buffer_delete(buffer, &start, &end);
    }
    gtk_text_view_scroll_mark_onscreen(console, gtk_text_buffer_get_insert(buffer));
}

void th_console_collect_remarks(GtkTextView *console, ThProject *project)
{
    /* gfortran puts an excerpt between the place and the message. */
    g_autoptr(GRegex) regex = g_regex_new("^(/[^\\n]*?):(\\d+):(?:[\\d-]+:)?(?: |\\n(?:\\n| "
                                          "[^\\n]*\\n|\\.+\\n)*)(?:fatal )?(error|warning): ([^\\n]*)",
                                          G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *text = NULL;

    g_object_get(gtk_text_view_get_buffer(console), "text", &text, NULL);
    g_ptr_array_set_size(project->remarks, 0);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        ThRemark remark = {g_canonicalize_filename(fields[1], NULL),
                           (int)g_ascii_strtoll(fields[2], NULL, 10), g_ascii_tolower(fields[3][0]) == 'e',
                           g_strdup(fields[4])};
        /* The checker's own warnings are in the list already. */
        bool is_new = remark.is_error || !g_str_equal(remark.path, project->program->path);
        g_ptr_array_add(project->remarks, g_memdup2(&remark, sizeof remark));
        g_ptr_array_set_size(project->remarks, (int)project->remarks->len - !is_new);
    }
    g_signal_emit_by_name(project, "state-changed");
}
