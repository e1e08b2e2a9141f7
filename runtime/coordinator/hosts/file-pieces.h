/* Pieces on their way between the coordinator's files and the hosts. */
#pragma once

#include "coordinator/hosts/hosts.h"

/* Fills a piece on a host with its box of the file. */
void th_send_from_file(ThHosts *hosts, const ThArrayFile *file, const ThPiece *piece, int64_t tag);

/* For a part that is only in a file: returns a new copy on the task's host, which lasts at least until the
 * second is called, after the task's job has been ordered. */
const ThPiece *th_copy_from_file(ThHosts *hosts, const ThTask *task, const ThPart *part);
void th_release_file_copies(ThHosts *hosts, int host);

/* Writes a final piece to its file, and then leaves it only there. */
void th_write_final_piece(ThHosts *hosts, ThPiece *piece);
