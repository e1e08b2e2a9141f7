#include "views/parts.h"

GtkWidget *th_live_graph_new(ThWatch *watch)
{
    return th_notice_stack_new("live-graph", th_label_new(NULL, NULL));
}
