/* Ordering the transfers of pieces: between hosts, and to and from the coordinator. */
#pragma once

#include "coordinator/hosts/hosts.h"

/* All that a host has, which must have no tasks. The registry must list its pieces. */
void th_move_pieces(ThHosts *hosts, int from, int to);

/* Returns a copy on the task's host that holds the part, or will. */
const ThPiece *th_transfer_part(ThHosts *hosts, const ThTask *task, const ThPart *part);
/* Moves a known piece to a host for good, so that the others get it from there. */
void th_upload_piece(ThHosts *hosts, ThPiece *piece, int host);
/* Has a box of a piece sent from its host, in TH_REPORT_DATA with that id; or else written to the file. */
void th_order_download(ThHosts *hosts, const ThPiece *piece, const ThSpan *box, bool column_major, int64_t id,
                       const ThArrayFile *file);
/* Returns the tag for the transfer's receipts, or 0 if it needs none. */
int64_t th_count_transfer(ThHosts *hosts, const ThTask *task, const ThPart *part, int from);
