/* Files that another program changes while the editor has unsaved changes to them. */
#include "screen.h"

#include <sys/file.h>

static ThWindow *window;
static ThProject *project;

static void open_with_edits(void)
{
    test_write("s.c", "int x;\n");
    window = screen_open_program("<source file='s.c'/>", "");
    project = window->workspace->project;
    click_text(window, "Group");
}

static void assert_file(const char *path, const char *pattern)
{
    g_autofree char *text = test_read(path);
    assert_matches(text, pattern);
}

static void await_bar(const char *name)
{
    g_autofree char *start = g_strdup_printf("“%s” has changed on disk", name);

    AWAIT(find_text_starting(window, start));
    g_assert_false(th_project_save(project, NULL));
}

static void test_keep_mine(void)
{
    open_with_edits();
    test_write_program("", "<group id='theirs'/>");
    await_bar("p.thence");
    screenshot("conflict-in-program");
    assert_file("p.thence", "theirs");

    press("ctrl+w");
    click_text(await_dialog(), "Cancel");
    screen_focus(window);
    click_text(window, "Keep Mine");
    press("ctrl+s");
    assert_file("p.thence", "id=\"group\"");
    g_assert_false(th_project_is_modified(project));
    screen_close_all();
}

static void test_reload(void)
{
    open_with_edits();
    test_write("p.thence", "<program");
    await_bar("p.thence");
    click_text(window, "Reload");
    click_text(await_dialog(), "Close");
    screen_focus(window);

    test_write_program("", "<group id='theirs'/>");
    click_text(window, "Reload");
    assert_matches(project->program_text, "theirs");
    g_assert_false(th_project_is_modified(project));
    th_project_undo(project);
    assert_matches(project->program_text, "id=\"group\"");
    screen_close_all();
}

/* A file system such as NFS tells of no change. */
static void test_change_found_when_saving(void)
{
    open_with_edits();
    th_edit_set(project->history, th_element_child(project->pool->root, TH_TAG_HOST), "slots", "7");
    th_project_commit(project, 0);
    g_file_monitor_cancel(project->pool_file->monitor);
    test_write("p.pool", "<pool version='1'><host name='theirs'/></pool>");
    press("ctrl+s");
    click_text(await_dialog(), "Close");
    await_bar("p.pool");
    assert_file("p.pool", "theirs");
    screen_close_all();
}

/* Letting go of the lock is all that a crash does to the work directory. */
static void crash(void)
{
    AWAIT(project->recovery_timeout == 0);
    flock(project->work_dir->lock, LOCK_UN);
}

static void recover(void)
{
    g_autoptr(GPtrArray) recovered = th_projects_recover();

    g_assert_cmpuint(recovered->len, ==, 1);
    screen_close_all();
    window = screen_open(NULL);
    th_window_show_project(window, project = recovered->pdata[0]);
    screen_settle();
}

static void test_changed_since_a_crash(void)
{
    open_with_edits();
    press("ctrl+s");
    click_text(window, "s.c");
    type("long ");
    crash();
    test_write("s.c", "int theirs;\n");
    test_write_program("<source file='s.c'/>", "<group id='theirs'/>");
    recover();

    assert_matches(project->program_text, "theirs");
    await_bar("s.c");
    assert_file("s.c", "theirs");
    click_text(window, "Keep Mine");
    press("ctrl+s");
    assert_file("s.c", "^long int x;\n$");
    screen_close_all();
}

/* It does not say what the edits were based on. */
static void test_recovery_file_of_version_1(void)
{
    open_with_edits();
    crash();
    g_autofree char *path = g_build_filename(project->work_dir->path, "recovery", NULL);
    g_autoptr(GVariant) state = g_variant_ref_sink(
        g_variant_new("(u^aybs^aysa(ays))", 1, project->program->path, FALSE, project->program_text,
                      project->pool->path, project->pool_text, NULL));
    g_assert_true(
        g_file_set_contents(path, g_variant_get_data(state), (gssize)g_variant_get_size(state), NULL));
    recover();

    assert_matches(project->program_text, "id=\"group\"");
    await_bar("p.thence");
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/conflicts/keep-mine", test_keep_mine);
    test_add("/conflicts/reload", test_reload);
    test_add("/conflicts/change-found-when-saving", test_change_found_when_saving);
    test_add("/conflicts/changed-since-a-crash", test_changed_since_a_crash);
    test_add("/conflicts/recovery-file-of-version-1", test_recovery_file_of_version_1);
    return g_test_run();
}
