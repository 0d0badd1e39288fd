/* Inline SVG for the HTML page. No text from the fabric is in a plot. */
#pragma once

#include "exporter/report/page.h"

void plot_outages(struct buf *out, json_t *model);
void plot_flaps(struct buf *out, json_t *model);
void plot_watching(struct buf *out, json_t *model);

/* A small line, on a logarithmic scale. Writes nothing for fewer than two readings. */
void plot_trend(struct buf *out, struct trend_plot trend);
