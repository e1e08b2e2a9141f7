/* Picking out of what a run said the messages that name a file and a line. */
#include "run/child.h"

/* The editor counts lines as it would save them, which is with an XML declaration that the file may lack. */
static int count_added_lines(const ThProject *project)
{
    g_autoptr(ThDocument) saved = th_document_load(project->program->path, NULL);
    return saved ? project->program->root->line - saved->root->line : 0;
}

void th_collect_remarks(ThProject *project, const char *messages)
{
    /* gfortran puts an excerpt between the place and the message. */
    g_autoptr(GRegex) regex = g_regex_new("^(/[^\\n]*?):(\\d+):(?:[\\d-]+:)?(?: |\\n(?:\\n| "
                                          "[^\\n]*\\n|\\.+\\n)*)(?:fatal )?(error|warning): ([^\\n]*)",
                                          G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int added_lines = messages[0] ? count_added_lines(project) : 0;

    g_ptr_array_set_size(project->remarks, 0);
    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        ThRemark remark = {g_canonicalize_filename(fields[1], NULL),
                           (int)g_ascii_strtoll(fields[2], NULL, 10), g_ascii_tolower(fields[3][0]) == 'e',
                           g_strdup(fields[4])};
        bool is_in_program = g_str_equal(remark.path, project->program->path);
        remark.line += is_in_program ? added_lines : 0;
        g_ptr_array_add(project->remarks, g_memdup2(&remark, sizeof remark));
        /* The checker's own warnings are in the list already. */
        if (is_in_program && !remark.is_error)
            g_ptr_array_remove_index(project->remarks, project->remarks->len - 1);
    }
    g_signal_emit_by_name(project, "state-changed");
}
