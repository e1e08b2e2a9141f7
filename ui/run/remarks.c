#include "run/child.h"

void th_collect_remarks(ThProject *project, const char *messages)
{
    /* gfortran puts an excerpt between the place and the message. */
    g_autoptr(GRegex) regex = g_regex_new("^(/[^\\n]*?):(\\d+):(?:[\\d-]+:)?(?: |\\n(?:\\n| "
                                          "[^\\n]*\\n|\\.+\\n)*)(?:fatal )?(error|warning): ([^\\n]*)",
                                          G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    g_ptr_array_set_size(project->remarks, 0);
    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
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
