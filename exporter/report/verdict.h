/* The report in one sentence. */
#pragma once

#include <jansson.h>

/* From the rest of the model. */
json_t *verdict_json(json_t *model);
