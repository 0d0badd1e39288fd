// What the agent's routes give, as far as the page reads it.

type Health = "ok" | "info" | "unknown" | "warning" | "critical";
type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number>;
type Maker<T> = (tag: string, attributes?: Attributes, ...children: Child[]) => T;

interface Alert {
  labels: Record<string, string> & { severity: Health };
  annotations: { summary: string; description: string };
  state: "firing" | "pending";
  activeAt: string;
}

interface AlertReport {
  alerts: Alert[];
  concerns: Record<string, number[]>;
  unknown?: string;
}

interface Found {
  guid: string;
  node: string;
  port?: number;
}

interface Findings {
  total: number;
  found: Found[];
}

// A row of one of the agent's tables: its labels and values, named as in the metrics.
type Row = Record<string, any>;

interface Status {
  version: string;
  host: string;
  collectors_off: string[];
  collectors: Row[];
  devices: Row[];
  missing_devices: Row[];
  pcie: Row[];
  temperatures: Row[];
  ports: Row[];
  ipoib: Row[];
  sms: Row[];
  bonds: Row[];
  bond_members: Row[];
  subnets: Row[];
  fabric_sms: Row[];
  sweeps: Row[];
}

interface End {
  guid: string;
  node?: string;
  device?: string;
  port: number;
  port_guid?: string;
  lid?: number;
  last_lid?: number;
  per_second?: Record<string, number>;
  counters?: Record<string, number>;
}

interface Link {
  ends: End[];
  cable: string;
  state: string;
  speed?: string;
  lanes?: number;
  rate_bytes_per_second?: number;
  expected_link?: string;
  expected_rate_bytes_per_second?: number;
}

interface NodeFacts {
  guid: string;
  node?: string;
  kind?: string;
  description?: string;
  ports?: number;
  responsive?: boolean;
  lost?: boolean;
  cut_off_by?: string;
}

interface Topology {
  nodes: NodeFacts[];
  links: Link[];
}

// The same, joined with the alerts.

interface Judged {
  alerts: Alert[];
  health: Health;
}

interface FabricNode extends NodeFacts, Judged {
  name: string;
  cables: Cable[];
  hiddenBy?: FabricNode;
}

interface Cable extends Link, Judged {
  nodes: FabricNode[];
}

interface HostPort extends Row, Judged {
  words: string;
  sm?: Row;
  end?: End;
}

interface Fabric {
  nodes: Map<string, FabricNode>;
  cables: Map<string, Cable>;
}

interface Choice {
  node?: FabricNode;
  cable?: Cable;
  port?: HostPort;
  notFound?: string;
}

// What stands out on the map.
interface Emphasis {
  chosen?: FabricNode | Cable;
  found: Set<FabricNode | Cable | undefined>;
}

// A node on the map, with the cables of the hosts that are folded into it.
interface Place {
  node: FabricNode;
  hosts: Cable[];
  neighbours: Set<Place>;
  tier: number;
  order: number;
  x: number;
  y: number;
}

// All cables between two places.
interface Bundle {
  places: Place[];
  cables: Cable[];
}

interface Tier {
  places: Place[];
  top: number;
  pitch: number;
  rows: number;
}

interface Layout {
  tiers: Tier[];
  bundles: Bundle[];
  height: number;
}
