/* Keeping a text buffer and a <script> the same. */
#include "project/script-buffer.h"

#include "editing/skeleton.h"
#include "language/check.h"
#include "panels/fields.h"

struct _ThScriptBuffer {
    GtkSourceBuffer parent;
    ThProject *project;
    ThElement *routine;
    char *stored;  /* As the program last had it, which is without the blank lines that are being typed. */
    guint gesture; /* For the graph's history, all the typing is one step. */
    bool is_busy;
};

G_DEFINE_FINAL_TYPE(ThScriptBuffer, th_script_buffer, GTK_SOURCE_TYPE_BUFFER)

ThElement *th_script_buffer_routine(ThScriptBuffer *self)
{
    TH_FOR_CHILDREN (routine, self->project->program->root) {
        if (routine == self->routine && th_routine_language(routine) == TH_LANGUAGE_SHELL)
            return routine;
    }
    return NULL;
}

/* Returns whether it has changed. */
static bool note_stored(ThScriptBuffer *self)
{
    g_autofree char *old = self->stored;

    self->stored = th_script_text(th_element_child(self->routine, TH_TAG_SCRIPT));
    return g_strcmp0(old, self->stored) != 0;
}

static void load(ThScriptBuffer *self)
{
    if (self->is_busy || !th_script_buffer_routine(self) || !note_stored(self))
        return;
    self->is_busy = true;
    gtk_text_buffer_set_text(GTK_TEXT_BUFFER(self), self->stored, -1);
    self->is_busy = false;
}

static void store(ThScriptBuffer *self)
{
    g_autofree char *text = NULL;

    if (self->is_busy || !th_script_buffer_routine(self))
        return;
    g_object_get(self, "text", &text, NULL);
    th_edit_set_script(self->project->history, self->routine, text);
    note_stored(self);
    th_project_commit(self->project, self->gesture);
}

ThScriptBuffer *th_script_buffer_new(ThProject *project, ThElement *routine)
{
    ThScriptBuffer *self = g_object_new(TH_TYPE_SCRIPT_BUFFER, NULL);
    g_autofree char *script = th_script_text(th_element_child(routine, TH_TAG_SCRIPT));

    if (script[0] == '\0') {
        g_autofree char *skeleton = th_routine_skeleton(routine);
        th_edit_set_script(project->history, routine, skeleton);
        th_project_commit(project, 0);
    }
    self->project = g_object_ref(project);
    self->routine = routine;
    self->gesture = th_new_gesture();
    th_highlight(GTK_SOURCE_BUFFER(self), TH_LANGUAGE_SHELL);
    load(self);
    g_signal_connect(self, "changed", G_CALLBACK(store), NULL);
    g_signal_connect_object(project, "changed", G_CALLBACK(load), self, G_CONNECT_SWAPPED);
    return self;
}

static void th_script_buffer_finalize(GObject *object)
{
    ThScriptBuffer *self = TH_SCRIPT_BUFFER(object);

    g_object_unref(self->project);
    g_free(self->stored);
    G_OBJECT_CLASS(th_script_buffer_parent_class)->finalize(object);
}

static void th_script_buffer_class_init(ThScriptBufferClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_script_buffer_finalize;
}

static void th_script_buffer_init(ThScriptBuffer *self)
{
}
