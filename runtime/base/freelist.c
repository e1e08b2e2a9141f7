/* The lists of spare records, one for each size. */
#include "base/freelist.h"

ThFreelistHeader *th_freelist_spares[TH_FREELIST_CLASSES];
