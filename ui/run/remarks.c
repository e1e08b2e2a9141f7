/* Picking out of what a run said the messages that name a file and a line. */
#include "run/child.h"

/* The editor counts lines as it would save them, which is with an XML declaration that the file may lack. */
static int count_added_lines(const ThProject *project)
{
    g_autoptr(ThDocument) saved = th_document_load(project->program->path, NULL);
    return saved ? project->program->root->line - saved->root->line : 0;
}

static void add_remark(ThProject *project, ThRemark remark, int added_lines)
{
    remark.line += g_str_equal(remark.path, project->program->path) ? added_lines : 0;
    g_ptr_array_add(project->remarks, g_memdup2(&remark, sizeof remark));
}

/* The user's last frame of a traceback, with the exception; and the command at which a script failed. */
static void collect_failed_lines(ThProject *project, const char *messages, int added_lines)
{
    g_autofree char *directory = g_path_get_dirname(project->program->path);
    g_autoptr(GRegex) regex = g_regex_new(
        "^(?: +)(?|File \"([^\"\\n]*)\", line (\\d+)[^\\n]*\\n(?=(?:[^\\n]*\\n)*? +([\\w.]+(?:: [^\\n]*)?)$)|"
        "([^\\n]*\\.thence):(\\d+): (status[^\\n]*))",
        G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint first = project->remarks->len;

    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        g_autofree char *path = g_canonicalize_filename(fields[1], directory);
        const ThRemark *last =
            project->remarks->len > first ? project->remarks->pdata[project->remarks->len - 1] : NULL;
        if (!g_str_has_prefix(path, directory) || strstr(path, "/site-packages/"))
            continue;
        if (last && g_str_equal(last->message, fields[3]))
            g_ptr_array_remove_index(project->remarks, project->remarks->len - 1);
        add_remark(project,
                   (ThRemark){g_steal_pointer(&path), (int)g_ascii_strtoll(fields[2], NULL, 10), true,
                              g_strdup(fields[3])},
                   added_lines);
    }
}

static char *find_source_named(ThProject *project, const char *name)
{
    g_auto(GStrv) paths = th_project_source_paths(project);

    for (char **path = paths; *path; path++) {
        if (g_str_equal(strrchr(*path, '/') + 1, name))
            return g_strdup(*path);
    }
    return NULL;
}

/* The innermost frame of a backtrace that is in one of the program's sources. */
static void collect_crash(ThProject *project, const char *messages)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(?:\\S[^\\n]*?:\\d+: (?:error: )?([^\\n]*)|  \\S[^\\n]* \\(([^()\\n]+):(\\d+)\\))$",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *cause = NULL;

    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        char *path = fields[2] && cause ? find_source_named(project, fields[2]) : NULL;
        if (path) {
            add_remark(
                project,
                (ThRemark){path, (int)g_ascii_strtoll(fields[3], NULL, 10), true, g_steal_pointer(&cause)},
                0);
        } else if (!fields[2]) {
            g_free(cause);
            cause = g_strdup(fields[1]);
        }
    }
}

/* The build's warnings of static data, which end in the args that would pass them. */
static void collect_offers(ThProject *project, const char *messages, int added_lines)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "^(/[^\\n]*?):(\\d+): \\S+ ([^\\n]*)\\n(?:  \\S[^\\n]*\\n)*((?:    [^\\n]*<arg [^\\n]*\\n)+)",
        G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        add_remark(project,
                   (ThRemark){g_canonicalize_filename(fields[1], NULL),
                              (int)g_ascii_strtoll(fields[2], NULL, 10), false, g_strdup(fields[3]),
                              .offer = g_strdup(fields[4])},
                   added_lines);
    }
}

void th_collect_remarks(ThProject *project, const char *messages)
{
    /* gfortran puts an excerpt between the place and the message. */
    g_autoptr(GRegex) regex = g_regex_new("^(/[^\\n]*?):(\\d+):(?:(\\d+)[\\d-]*:)?(?: |\\n(?:\\n| "
                                          "[^\\n]*\\n|\\.+\\n)*)(?:fatal )?(error|warning): ([^\\n]*)",
                                          G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int added_lines = messages[0] ? count_added_lines(project) : 0;

    g_ptr_array_set_size(project->remarks, 0);
    collect_crash(project, messages);
    collect_failed_lines(project, messages, added_lines);
    collect_offers(project, messages, added_lines);
    for (g_regex_match(regex, messages, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        g_autofree char *path = g_canonicalize_filename(fields[1], NULL);
        bool is_error = g_ascii_tolower(fields[4][0]) == 'e';
        /* The checker's own warnings are in the list already. */
        if (is_error || !g_str_equal(path, project->program->path))
            add_remark(project,
                       (ThRemark){g_steal_pointer(&path), (int)g_ascii_strtoll(fields[2], NULL, 10), is_error,
                                  g_strdup(fields[5]), (int)g_ascii_strtoll(fields[3], NULL, 10)},
                       added_lines);
    }
    th_project_underline_remarks(project);
    g_signal_emit_by_name(project, "state-changed");
}
