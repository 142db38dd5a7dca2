/* The example plugin without some entries; see omit.h. */
#define ORIGINAL "../../example/plugin.c"
#include "spoil.h"

/* After the original, which asks for the GNU extensions. */
#include "omit.h"

static void spoil(XcclInterface *table) { omit_named_entries(table); }
