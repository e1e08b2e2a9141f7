#include "coordinator/recycler.h"

ThRecycled *th_recycler_spares[TH_RECYCLER_CLASSES];
