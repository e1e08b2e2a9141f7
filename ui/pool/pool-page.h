/* The page on which the pool's hosts are added, edited, checked and probed, and given costs. */
#pragma once

#include "pool/pool-command.h"

#include <adwaita.h>

#define TH_TYPE_POOL_PAGE (th_pool_page_get_type())
G_DECLARE_FINAL_TYPE(ThPoolPage, th_pool_page, TH, POOL_PAGE, AdwBin)

GtkWidget *th_pool_page_new(ThProject *project);

/* Takes the place of any pool command that is going on. */
void th_pool_page_inquire(ThPoolPage *self, ThQuestion question);
/* Shows what is on that line of the pool's file. */
void th_pool_page_go_to(ThPoolPage *self, int line);
