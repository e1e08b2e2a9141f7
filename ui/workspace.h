/* All the views of one project, side by side. */
#pragma once

#include "canvas/canvas.h"
#include "panels/code-view.h"
#include "panels/panel.h"
#include "pool/pool-page.h"
#include "run/run-page.h"

#define TH_TYPE_WORKSPACE (th_workspace_get_type())
G_DECLARE_FINAL_TYPE(ThWorkspace, th_workspace, TH, WORKSPACE, GtkBox)

struct _ThWorkspace {
    GtkBox parent;
    ThProject *project;
    ThCanvas *canvas;
    ThCodeView *code, *code_beside; /* The second is on the Graph page, when it is visible. */
    ThPoolPage *pool;
    ThRunPage *run;
    ThPanel *inspector;
    GtkWidget *problems;
    bool has_had_problems;
    /* The Pool, Run and What If pages take all the room, as does any that is presented. These are the panels
     * to bring back after them. */
    bool is_on_wide_page, is_presenting, had_outline, had_bottom;

    GtkStack *pages;
    GtkWidget *outline_box, *bottom, *find_entry;
    GtkBox *inspector_box, *toolbar, *graph_page;
    GtkSearchBar *find_bar;
    GtkLabel *find_count, *problems_title;
};

ThWorkspace *th_workspace_new(ThProject *project);

/* Opens a node's routine, writing a skeleton if there is none, or a source; anything else is edited. */
void th_workspace_open_selection(ThWorkspace *self, bool write_anyway);
/* Shows the selection, and puts the cursor in its main field. */
void th_workspace_edit_selection(ThWorkspace *self);
void th_workspace_go_to(ThWorkspace *self, const char *path, int line);
void th_workspace_show_graph(ThWorkspace *self);
void th_workspace_show_run(ThWorkspace *self);
/* Above 1 it is being presented. */
void th_workspace_set_text_scale(ThWorkspace *self, double scale);
void th_workspace_find(ThWorkspace *self);
