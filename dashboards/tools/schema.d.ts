// The types that validate.js turns into JSON Schema, as Grafana publishes none itself.

import type * as core from "@grafana/schema";
import type * as nodeGraph from "@grafana/schema/dist/esm/raw/composable/nodegraph/panelcfg/x/NodeGraphPanelCfg_types.gen";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as timeline from "@grafana/schema/dist/esm/raw/composable/statetimeline/panelcfg/x/StateTimelinePanelCfg_types.gen";
import type * as table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as graph from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

// The Prometheus data source adds fields of its own, and publishes no type for them.
interface Mark extends core.AnnotationQuery {
  expr: string;
  titleFormat: string;
  tagKeys: string;
}

export interface Schemas {
  dashboard: Omit<core.Dashboard, "annotations"> & { annotations?: { list?: Mark[] } };
  field: core.FieldConfig;
  nodeGraph: { options: nodeGraph.Options; custom: Record<string, never> };
  stat: { options: stat.Options; custom: Record<string, never> };
  "state-timeline": { options: timeline.Options; custom: timeline.FieldConfig };
  table: { options: table.Options; custom: table.FieldConfig };
  timeseries: { options: graph.Options; custom: graph.FieldConfig };
}
