/* Bringing a box of a piece from its host, a chunk at a time, to whoever keeps it. */
#pragma once

#include "coordinator/hosts/hosts.h"

typedef struct {
    /* The chunks come in order, and in this machine's byte order. */
    void (*take)(const void *chunk, size_t bytes, int64_t offset, void *data);
    /* `cause` is 0, an errno of the host's, or ECANCELED if it was abandoned. */
    void (*end)(int cause, void *data);
    void *data;
} ThReceiver;

/* The piece is made, and is on a host. Its elements come in the order that is asked for. */
void th_download(ThHosts *hosts, const ThPiece *piece, const ThSpan *box, bool column_major,
                 ThReceiver receiver);
/* Likewise, but a host that sees the coordinator's files writes it to a plain one, and no chunks come. */
void th_download_to_file(ThHosts *hosts, const ThPiece *piece, const ThArrayFile *file, ThReceiver receiver);

/* They take in the rest of a TH_REPORT_DATA, and of a TH_REPORT_WRITTEN. */
void th_take_download(ThHosts *hosts, int host, ThReader *message);
void th_take_written(ThHosts *hosts, int host, ThReader *message);

/* Those whose receivers end so; or all, for NULL. */
void th_abandon_downloads(ThHosts *hosts, void (*end)(int cause, void *data));
