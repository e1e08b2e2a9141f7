/* Writing and finding the notes of left runs. */
#include "run/left-run.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <unistd.h>

#define GROUP "run"

/* Machines may share a home, and a path may have any bytes. */
static char *name_program(const char *path)
{
    g_autofree char *name = g_strconcat(g_get_host_name(), ":", path, NULL);

    return g_uri_escape_string(name, ":/", FALSE);
}

bool th_note_left_run(const ThWorkDir *work_dir, const char *program_path, const char *program_text,
                      const char *process_id, GError **error)
{
    g_autoptr(GKeyFile) note = g_key_file_new();
    g_autofree char *path = g_build_filename(work_dir->path, TH_LEFT_RUN_NOTE, NULL);
    g_autofree char *program = name_program(program_path);

    g_key_file_set_string(note, GROUP, "program", program);
    g_key_file_set_string(note, GROUP, "text", program_text);
    g_key_file_set_string(note, GROUP, "process", process_id);
    return g_key_file_save_to_file(note, path, error);
}

static bool take(const char *directory, const char *program, ThLeftRun *run)
{
    g_autoptr(GKeyFile) note = g_key_file_new();
    g_autofree char *path = g_build_filename(directory, TH_LEFT_RUN_NOTE, NULL);
    g_autofree char *noted = g_key_file_load_from_file(note, path, G_KEY_FILE_NONE, NULL)
                                 ? g_key_file_get_string(note, GROUP, "program", NULL)
                                 : NULL;

    if (g_strcmp0(noted, program) != 0 || !g_key_file_has_key(note, GROUP, "text", NULL) ||
        (run->note = open(path, O_RDWR | O_CLOEXEC)) < 0)
        return false;
    if (flock(run->note, LOCK_EX | LOCK_NB) != 0) {
        close(run->note);
        return false;
    }
    run->program_text = g_key_file_get_string(note, GROUP, "text", NULL);
    run->work_dir = th_work_dir_open(directory);
    run->process = pidfd_open(g_key_file_get_integer(note, GROUP, "process", NULL), 0);
    /* Once the run has let go of its lock, its id may be another process's. */
    if (th_work_dir_lock(run->work_dir) && run->process >= 0) {
        close(run->process);
        run->process = -1;
    }
    return true;
}

bool th_take_left_run(const char *program_path, ThLeftRun *run)
{
    g_auto(GStrv) directories = th_work_dir_paths();
    g_autofree char *program = name_program(program_path);

    for (char **directory = directories; *directory; directory++) {
        if (take(*directory, program, run))
            return true;
    }
    return false;
}
