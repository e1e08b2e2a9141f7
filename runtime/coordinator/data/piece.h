/* A piece is one version of one box of a variable: the dense array that some step wrote, or is yet to write.
 * It never changes. Its elements are on a host, or known to the coordinator, or in a file.
 *
 * A reference keeps the record alive. A claim also keeps the elements on their hosts: variables hold claims,
 * and so do tasks until they are sent. */
#pragma once

#include "base/array.h"
#include "base/box-tree.h"
#include "base/scratch.h"
#include "coordinator/data/registry.h"

/* Results of up to this many elements come back to the coordinator with the news of their call. */
#define TH_SMALL_VOLUME 16

/* From this size up, it matters how long a piece lives. */
#define TH_LARGE_BYTES ((int64_t)64 * 1024)

/* Known elements up to this size travel inside the job; more become a piece that later jobs can share. */
#define TH_INLINE_PART_BYTES 4096

#define TH_NO_HOST (-1)
/* As a host: the coordinator itself. */
#define TH_COORDINATOR TH_NO_HOST

typedef struct ThTask ThTask;
typedef struct ThPages ThPages;

typedef enum {
    TH_PIECE_COLUMN_MAJOR = 1 << 0,
    TH_PIECE_UNIFORM = 1 << 1,  /* One element stands for the whole box. */
    TH_PIECE_REPORTED = 1 << 2, /* The coordinator will know the elements as soon as they are made. */
    TH_PIECE_KNOWN = 1 << 3,
    TH_PIECE_OWNS_STORAGE = 1 << 4,
    TH_PIECE_SUCCEEDED = 1 << 5, /* A call replaces it, probably in place. */
    TH_PIECE_ORPHAN = 1 << 6,
    TH_PIECE_FINAL = 1 << 7, /* It is to go to its `file` as soon as it is made. */
    TH_PIECE_FILED = 1 << 8, /* Its `file` has it. A host may have it too. */
} ThPieceFlags;

typedef struct {
    ThPieceRegistry *registry;
    int references, claims;
    int64_t id;
    int64_t bytes; /* As stored. */
    ThType type;
    unsigned flags;
    int host;     /* Whose store holds it, or will. */
    int origin;   /* Where it was made or, for a copy, where it comes from. */
    int hops;     /* How many transfers a copy is from the original. */
    int64_t turn; /* Its producer's, if it is large, until a task has taken that over. */
    ThTask *producer;
    ThMark maker;
    const char *name; /* Its variable's, or NULL. */
    void *storage;
    ThArrayFile *file;
    int64_t n_mapped; /* How many of its elements are still its variable's current ones. */
    ThPages *awaited_by;
    ThBoxTree copies; /* Of ThCopy. Its rank is the piece's. */
    ThSpan box[];
} ThPiece;

/* Part of a piece, on another host or at the coordinator. */
typedef struct {
    ThBoxNode node;
    ThPiece *piece;
    /* If several hosts have this very box: all their copies, in the order of making, and by host. */
    GPtrArray *alike;
    GHashTable *by_host;
    /* If the original is only in a file: that piece, and the copy's place among its host's. */
    ThPiece *original;
    GList link;
} ThCopy;

/* A section is read as a list of parts, to be laid over each other in order. */
typedef struct ThPart {
    struct ThPart *next;
    ThPiece *piece;
    ThSpan box[];
} ThPart;

typedef struct {
    ThPart *first, *last;
    int count;
} ThParts;

/* The caller gets one claim. */
ThPiece *th_piece_new(ThPieceRegistry *registry, ThType type, const ThSpan *box, int rank, unsigned flags);
ThPiece *th_piece_new_uniform(ThPieceRegistry *registry, ThType type, const ThSpan *box, int rank,
                              const void *element);

static inline ThPiece *th_piece_claim(ThPiece *piece)
{
    piece->references++;
    piece->claims++;
    return piece;
}

void th_piece_release(ThPiece *piece);
/* Turns a claim into a plain reference. */
void th_piece_unclaim(ThPiece *piece);
void th_piece_unref(ThPiece *piece);

static inline int th_piece_rank(const ThPiece *piece)
{
    return piece->copies.rank;
}

static inline bool th_piece_is_known(const ThPiece *piece)
{
    return piece->flags & TH_PIECE_KNOWN;
}

/* Where to put the elements, which count as known from here on. The hosts' copies are dropped. */
void *th_piece_learn(ThPiece *piece);
/* Learns the elements of an array of its size and order, and may take them from it. */
void th_piece_adopt(ThPiece *piece, ThArray *array);
/* From here on it is only in the file, whose order it takes. */
void th_piece_leave_to_file(ThPiece *piece, ThArrayFile *file);

static inline bool th_piece_is_only_filed(const ThPiece *piece)
{
    return piece->flags & TH_PIECE_FILED && piece->host == TH_NO_HOST;
}

/* Its producer has failed, so the host will not make it after all. */
void th_piece_withdraw(ThPiece *piece);

/* How a box within the piece lies in it. Returns the offset of its first element. */
int64_t th_piece_view(const ThPiece *piece, const ThSpan *box, ThView *view);
/* Likewise, but so that row-major order is the one that is asked for, or the piece's own. */
int64_t th_piece_view_in_order(const ThPiece *piece, const ThSpan *box, bool column_major, ThView *view);
int64_t th_piece_view_as_stored(const ThPiece *piece, const ThSpan *box, ThView *view);
int64_t th_piece_offset(const ThPiece *piece, const ThSpan *box);
/* The piece must be known. */
const void *th_piece_element(const ThPiece *piece, const ThSpan *point);

/* Records that `count` elements have been overwritten, or have gone with their variable. */
void th_piece_unmap(ThPiece *piece, int64_t count);

/* A copy that holds `box`: on `host` or, for TH_NO_HOST, reported to the coordinator. */
ThPiece *th_piece_find_copy(const ThPiece *piece, const ThSpan *box, int host);
/* The hosts' copies of exactly this box, or NULL. */
ThCopy *th_piece_find_alike(const ThPiece *piece, const ThSpan *box);
/* Returns a new piece with the layout of the original, which keeps the claim on it. `host` is as above. */
ThPiece *th_piece_add_copy(ThPiece *piece, const ThSpan *box, int host);

/* Those on the host, with any of the same boxes elsewhere. */
void th_piece_drop_copies(ThPiece *piece, int host);
/* References to all that there are, if the registry lists them. */
GPtrArray *th_list_pieces(const ThPieceRegistry *registry);

/* For a piece that is only in a file. The first takes over the claim on a copy; the second lets the oldest
 * such copies on the host go, down to that many bytes. */
void th_piece_keep_file_copy(ThPiece *piece, ThPiece *copy);
void th_trim_file_copies(ThPieceRegistry *registry, int host, int64_t most_bytes);

int64_t th_part_bytes(const ThPart *part);
bool th_part_travels_inline(const ThPart *part);
/* The bytes that would have to travel for the host to have this part. */
int64_t th_part_missing_bytes(const ThPart *part, int host);

/* The part claims the piece. */
void th_parts_add(ThParts *parts, ThScratch *scratch, ThPiece *piece, const ThSpan *box);
void th_parts_append(ThParts *parts, ThParts more);
void th_parts_release(ThParts *parts);
/* Lays parts, all known, into a dense array of `box`. */
void th_parts_assemble(const ThParts *parts, void *to, const ThSpan *box, int rank, bool column_major);
