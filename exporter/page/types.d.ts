// What the agent's routes give, as far as the page reads it.

type Health = "ok" | "info" | "unknown" | "warning" | "critical";
type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number>;
type Maker<T> = (tag: string, attributes?: Attributes, ...children: Child[]) => T;

interface Notes {
  cable?: string;
  cause?: string;
  jobs?: string;
}

interface Alert {
  labels: Record<string, string> & { severity: Health };
  annotations: Notes & { summary: string; description: string };
  state: "firing" | "pending";
  activeAt: string;
  silencedBy?: { id: number; reason: string; endsAt: string };
}

interface Silence {
  id: number;
  targets: string[];
  alert?: string;
  reason: string;
  endsAt: string;
}

interface AlertReport {
  alerts: Alert[];
  concerns: Record<string, number[]>;
  silences?: Silence[];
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
  // Absent without Slurm, and null if the jobs could not be searched.
  jobs?: FoundJobs | null;
}

// A row of one of the agent's tables: its labels and values, named as in the metrics.
type Row = Record<string, any>;

interface Status {
  version: string;
  host: string;
  bundle?: { host: string; time: string; notes?: string[] };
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
  stalled_ratio?: number;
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
  congestion?: Congestion;
}

interface Congestion {
  role: "root" | "victim";
  kind: "full_link" | "slow_receiver" | "deadlock";
  summary: string;
  victims?: number;
  root?: Found;
}

interface Root extends Found {
  congestion: Congestion;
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

// A trace.

type Direction = "forward" | "back";

interface TraceTargets {
  from: string;
  to: string;
}

interface Hop extends Found, Judged {
  peer?: Found;
  cable: string;
  state: string;
  link?: string;
  errors?: number;
  errors_per_second?: number;
  stalled_ratio?: number;
  transmit_wait_ticks_per_second?: number;
}

interface Trace extends Record<Direction, Hop[]> {
  verdict: Health;
  summary: string;
  outcomes: Record<Direction, { kind: string; summary: string; at?: Found }>;
  notes: string[];
}

// The agent's answer for an address, and what the fabric was joined from at the time.
// What the agent said about an address, while the fabric was so joined.
interface Answer<Body> {
  hash: string;
  joined: string;
  body?: Body;
  refusal?: string;
}

interface Job {
  id: number;
  /** Of an array's task, as squeue shows it. */
  task?: string;
  end_estimated?: boolean;
  name?: string;
  user?: string;
  start: string;
  end?: string;
}

interface FoundJobs {
  jobs: Job[];
  more: boolean;
}

interface JobFinding {
  severity: Health;
  kind: string;
  summary: string;
  time: string;
  earlier?: boolean;
  ongoing?: boolean;
  use: string;
  places: EventPlace[];
  shared_with?: Job[];
}

interface Explanation {
  verdict: Health;
  summary: string;
  job: Job;
  hosts: string;
  unmatched?: string;
  adapters: { guid: string }[];
  links: { guid: string; port: number; use: string }[];
  findings: JobFinding[];
  omitted: number;
  unknowns: string[];
  notes: string[];
}

// The journal. Times that are numbers are in milliseconds.

type Ask = (route: string) => Promise<any>;

interface EventPlace extends Site {
  node?: string;
  peer_guid?: string;
  peer_node?: string;
  peer_port?: number;
  count?: number;
}

interface JournalEvent extends Notes {
  id: number;
  time: string;
  end?: string;
  ongoing?: boolean;
  kind: string;
  summary: string;
  places: EventPlace[];
  severity?: Health;
  lost?: number;
  blind?: boolean;
}

interface EventPage {
  events: JournalEvent[];
  next: number | null;
  unmatched: string[];
}

interface Filter {
  range: string;
  from?: number;
  until?: number;
  kind: string;
  target: string;
}

interface Period {
  from: number;
  until: number;
}

// A time in which the absence of events says nothing.
interface Blank extends Period {
  cause: "stopped" | "lost" | "before" | "unread";
}

// The inventory of the phy collector. It leaves out whatever has not been read.

// A node or a port. Without the fabric collector, it has a device instead of a GUID.
interface Site {
  guid?: string;
  device?: string;
  port?: number;
}

type Support = "supported" | "unsupported" | "unknown";

type Quantity =
  | "temperature_celsius"
  | "voltage_volts"
  | "receive_power_watts"
  | "transmit_power_watts"
  | "bias_amperes";

interface Lane extends Partial<Record<Quantity, number>> {
  lane?: number;
}

interface ModuleIdentity {
  vendor?: string;
  part?: string;
  serial?: string;
  revision?: string;
  type?: string;
  length_meters?: number;
}

interface Module extends ModuleIdentity, Partial<Record<Quantity, number>> {
  age_seconds?: number;
  limits?: Partial<Record<Quantity, Required<Limits>>>;
  lanes?: Lane[];
}

interface BitErrors {
  age_seconds?: number;
  bits_total?: number;
  raw_errors_total?: number;
  effective_errors_total?: number;
  symbol_errors_total?: number;
  retransmissions_total?: number;
  raw_bit_error_ratio?: number;
  normal_raw_bit_error_ratio?: number;
}

interface Histogram {
  correctable_errors: number;
  worst_bin?: number;
  bins: { errors: number; codewords: number }[];
}

interface PhyEnd extends Site {
  label?: string;
  plugged?: boolean;
  module?: Module;
  last_module?: ModuleIdentity;
  cable_speeds?: string[];
  fec?: string;
  status?: { code: number; message?: string };
  down_reason?: string;
  errors?: BitErrors;
  histogram?: Histogram;
  // The page adds this from the end's node.
  support?: Support;
}

interface Sensor {
  sensor: string;
  celsius?: number;
  max_celsius?: number;
}

interface Fan {
  fan: number;
  up: boolean;
  speed_rpm: number;
  speed_min_rpm?: number;
}

interface Supply {
  supply: number;
  up: boolean;
  watts?: number;
  part?: string;
  serial?: string;
}

interface Chassis extends Site {
  phy?: Support;
  firmware?: string;
  psid?: string;
  part?: string;
  serial?: string;
  revision?: string;
  product?: string;
  uptime_seconds?: number;
  age_seconds?: number;
  temperatures?: Sensor[];
  fans?: Fan[];
  power_supplies?: Supply[];
}

interface InventoryReport {
  cables: { ends: PhyEnd[] }[];
  switches: Chassis[];
  adapters: Chassis[];
}

// What the inventory has on the chosen thing.
interface Inventory {
  ends: PhyEnd[];
  chassis: Chassis[];
  // The inventory's names for the chosen port of this host, and for that port's far end.
  sites?: Site[];
}

// A row's title, and what fills its cell for one end of a cable.
type EndRow = [string, (end: PhyEnd) => Child];

interface Limits {
  min?: number;
  max: number;
}

interface GaugeReading {
  value: number;
  name?: string;
  // It stands in the place of the figure.
  text?: string;
}

// The topology and the ports, joined with the alerts.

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
  trace?: TraceTargets;
  job?: string;
  notFound?: string;
  // What the address names, if that is not found.
  formerSite?: Site;
}

// Each is a style of glow in style.css. A second glow still shows on top of a first.
type Tone = "first" | "second" | "hot" | "fault";

// A set of nodes and cables to light on the map, with its name in the legend.
interface MapHighlight {
  tone: Tone;
  label: string;
  sites: { guid: string; port?: number }[];
  dimsOthers?: boolean;
}

interface Light extends MapHighlight {
  things: Set<FabricNode | Cable>;
}

// What stands out on the map.
interface Emphasis {
  chosen?: FabricNode | Cable;
  found: Set<FabricNode | Cable | undefined>;
  lights: Light[];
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
